/* runs.h: the end of a run, which is an attempt on one node.
 *
 * An attempt holds each node allocation until the node reports that the processes there have gone, or the
 * node is given up. The attempt ends when its last node allocation is released. core_run_exited, in
 * core/core.h, takes the nodes' reports. */
#pragma once

#include "core/lifecycle/state.h"
#include "model/kept_report.h"

/* Releases a node allocation whose processes have gone without a report. The job may end and be freed. */
void runs_lose_alloc(struct core *core, struct live_job *job, size_t alloc);
/* Releases a node allocation that was never launched, because the script ended without needing it. The job
 * may end and be freed. */
void runs_release_unused_alloc(struct core *core, struct live_job *job, size_t alloc);
/* Returns what a job that has started holds on the host, or NULL. */
struct node_use *runs_find_use(const struct live_job *job, const struct host *host);
/* Takes a report that an earlier core has stored. See kept_reports.h. */
void runs_retake_report(struct core *core, const struct kept_report *kept);
