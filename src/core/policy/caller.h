/* caller.h: who is asking, as the kernel or a certificate says, and what that entitles them to. */
#pragma once

#include "model/job_spec.h"
#include "model/partition.h"

struct caller {
    uint32_t uid, gid;
    u32_vector groups;
    bool is_operator; /* May act on every job, node and partition. */
};

/* `deed` finishes "only an operator may ...". */
bool caller_check_operator(const struct caller *caller, const char *deed, struct error *err);
bool caller_may_act_for(const struct caller *caller, uint32_t owner);
/* Whether the partition takes this job from this caller. */
bool caller_check_partition(const struct caller *caller, const struct job_spec *spec,
                            const struct partition *partition, struct error *err);
