/* admission.h: the functions of admission.c. */
#pragma once

#include "core/lifecycle/state.h"

/* What holds on any cluster. */
bool admission_check_values(const struct job_spec *spec, struct error *err);
bool admission_check_partition(const struct core *core, const struct caller *caller,
                               const struct job_spec *spec, const struct partition *partition,
                               struct error *err);
bool admission_check_and_acquire(struct core *core, const struct caller *caller, struct job_spec *spec,
                                 uint64_t new_tasks, struct arena *arena, struct queue **held,
                                 struct error *err);
/* All of it. May narrow the spec's partitions, and add to its warnings. `new_tasks` is how many it would
 * add to the counts of submitted jobs. */
bool admission_check(struct core *core, const struct caller *caller, struct job_spec *spec,
                     uint64_t new_tasks, struct arena *arena, struct error *err);
bool admission_check_job_count(const struct core *core, uint32_t uid, struct error *err);
/* What a new job must pass, for an ended one that is to come back. Its spec is replaced by one in `arena`. */
bool admission_readmit(struct core *core, const struct caller *caller, struct job *ended, struct arena *arena,
                       struct error *err);
/* Fills in the owner's default account and QOS, and checks that the job may use both. */
bool admission_settle_membership(const struct core *core, struct job_spec *spec, struct arena *arena,
                                 struct error *err);
