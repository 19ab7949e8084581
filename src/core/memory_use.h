/* memory_use.h: nodes' reports of the memory that is used by jobs that reserve none. */
#pragma once

#include "core/core.h"
#include "model/memory_use.h"

/* The reported use counts against the node and against quotas until the node's next report. It is not
 * stored. */
void core_note_memory_use(struct core *core, int64_t now_ms, const char *node,
                          const struct memory_report *report);
