/* admission.h: the checks that a job must pass when it is submitted, changed or brought back after its
 * end. */
#pragma once

#include "core/lifecycle/state.h"

/* Checks the things that are the same on every cluster, such as ranges and lengths. */
bool admission_check_values(const struct job_spec *spec, struct error *err);
/* Checks that the partition takes this job from this caller. */
bool admission_check_partition(const struct core *core, const struct caller *caller,
                               const struct job_spec *spec, const struct partition *partition,
                               struct error *err);
/* Does as admission_check, and on success sets *queue to the queue in which the job would wait. The caller
 * releases the queue. Until then, the planner keeps what it has computed for the job's shape. */
bool admission_check_and_acquire(struct core *core, const struct caller *caller, struct job_spec *spec,
                                 uint64_t new_tasks, struct arena *arena, struct queue **held,
                                 struct error *err);
/* Makes every check of the spec. This may narrow the spec's partitions and add to its warnings. `new_tasks`
 * is how many tasks the job would add to the counts of submitted jobs. */
bool admission_check(struct core *core, const struct caller *caller, struct job_spec *spec,
                     uint64_t new_tasks, struct arena *arena, struct error *err);
/* Checks that the cluster takes new jobs, and that neither the cluster nor the user has too many. */
bool admission_check_job_count(const struct core *core, uint32_t uid, size_t count, struct error *err);
/* Checks an ended job that is to be requeued, as if it were a new job. The job's spec is replaced by a copy
 * in `arena`. */
bool admission_readmit(struct core *core, const struct caller *caller, struct job *ended, struct arena *arena,
                       struct error *err);
/* Fills in the owner's default account and QOS, and checks that the job may use both. */
bool admission_settle_membership(const struct core *core, struct job_spec *spec, struct arena *arena,
                                 struct error *err);
