/* broadcast.h: copying a file to a job's nodes, as the input of a step that is neither listed nor kept. */
#pragma once

#include "cli/slurm/interactive/held_job.h"

struct broadcast {
    uint64_t job;
    const char *nodes; /* NULL: all of the job's. */
    const char *source;
    const char *destination; /* Absolute. */
    bool replace, keep_times;
};

/* Reports its own failure, and returns the status to exit with. On each node the copy appears whole or not at
 * all. */
int broadcast_file(const struct held_job *held_job, const struct broadcast *broadcast);
