/* machine_list.h: reads the machines that a provider has listed. docs/pools.md gives the format. */
#pragma once

#include "core/pools.h"

enum {
    MACHINE_LIST_TEXT_BYTES = 200 /* A pilot's id and state are each read up to this length. */
};

/* Adds to `answer->listed` each machine whose name is `tag`, a dash and a number. Other words are ignored, so
 * a provider may list more than it must. */
void machine_list_read(struct arena *arena, const char *tag, const char *text,
                       struct provider_answer *answer);
