/* groups.h: the Unix groups and operator's rights that let a job into a restricted partition, which is one
 * with AllowGroups or RootOnly. The owner may lose either while the job waits, so the job's spec records
 * them. */
#pragma once

#include "core/lifecycle/state.h"

/* Sets the spec's `required_groups` and `needs_operator`, for partitions that have just admitted the job. */
void groups_record(const struct core *core, const struct caller *caller, struct job_spec *spec,
                   struct arena *arena);
/* Adds to `required_groups` the caller's group that the job's reservation is for, if there is one. */
void groups_record_for_reservation(const struct core *core, const struct caller *caller,
                                   struct job_spec *spec, struct arena *arena);
/* Fails if the job was let into the partition as an operator's, and the configuration has since dropped that
 * operator. The loss of a group is found later, by the node, because the core cannot look groups up. */
bool groups_check_operator(const struct core *core, const struct job_spec *spec,
                           const struct partition *partition, struct error *err);
/* Returns the job as its nodes should see it: requiring only the groups for the partition that it runs in. */
const struct job *groups_narrow_for_launch(const struct core *core, const struct job *job,
                                           struct arena *arena);
