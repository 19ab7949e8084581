/* idle_gpus.h: nodes' reports of jobs that have been warned under IdleGpuTime, and whose GPUs are still idle.
 */
#pragma once

#include "core/core.h"
#include "model/idle_gpus.h"

/* Cancels the job if all of its nodes with GPUs report the same, and another job is waiting for those GPUs.
 */
void core_note_idle_gpus(struct core *core, int64_t now_ms, const char *node, const struct idle_gpus *report);
