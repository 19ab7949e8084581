/* launch_folder.h: shortens the launches of a job's later nodes, so that a launch does not grow with the
 * job's width. */
#pragma once

#include "wire/agent_messages.h"

/* The launches of one job follow each other, so the last job's folded allocations are kept. A zeroed folder
 * is ready for use. */
struct launch_folder {
    const struct allocation *allocation; /* This is only compared, never followed. */
    struct folded_allocs folded;
    struct arena arena;
};

/* The launch then borrows from the folder and the arena. */
void launch_folder_fold(struct launch_folder *folder, struct launch *launch, struct arena *arena);
/* Call this before the allocations of the folded launches are freed. */
void launch_folder_clear(struct launch_folder *folder);
