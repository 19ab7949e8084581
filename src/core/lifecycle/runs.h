/* runs.h: the functions of runs.c. */
#pragma once

#include "core/lifecycle/state.h"

/* The node allocation's processes are gone with no report. The job may end, and be freed. */
void runs_lose_alloc(struct core *core, struct live_job *job, size_t alloc);
/* The script has ended before the node allocation was launched, and never needed it. The job may end, and be
 * freed. */
void runs_release_unused_alloc(struct core *core, struct live_job *job, size_t alloc);
