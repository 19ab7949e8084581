/* site_scripts.h: what the site's scripts on the controller's host need from the core, and report to it. */
#pragma once

#include "core/core.h"

/* Lists the jobs whose nodes hold them back until the PrologSlurmctld has succeeded. */
u64_vector core_list_awaiting_prolog(const struct core *core, struct arena *arena);
bool core_awaits_prolog(const struct job *job);
/* Lets the attempt start. After a failure, the job is requeued and held, or else cancelled. */
void core_controller_prolog_ended(struct core *core, int64_t now_ms, const struct run_id *run,
                                  bool has_succeeded);

/* What job_submit.lua is told of a submitter. Like a view, it is valid only until the next event. */
struct submitter_view {
    partition_vector partitions;
    const char *default_account, *default_qos;
};

/* `caller` gives the groups, and `spec` gives the owner and the account. */
struct submitter_view core_view_submitter(const struct core *core, const struct caller *caller,
                                          const struct job_spec *spec, struct arena *arena);
