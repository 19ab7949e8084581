/* memory_use.h: telling the core what the jobs that reserve no memory use. */
#pragma once

#include "core/core.h"
#include "model/memory_use.h"

/* The figures count on the node and against quotas until its next report. They are not stored. */
void core_note_memory_use(struct core *core, int64_t now_ms, const char *node,
                          const struct memory_report *report);
