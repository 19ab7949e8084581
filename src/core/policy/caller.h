/* caller.h: who is asking, as the kernel or a certificate says, and what that entitles them to. */
#pragma once

#include "model/job_spec.h"
#include "model/partition.h"

struct caller {
    uint32_t uid, gid;
    u32_vector groups;
    bool is_operator; /* May act on every job, node and partition. */
    /* Root or an operator, on a node that is not trusted with their powers. */
    bool is_operator_elsewhere;
    u32_vector unlisted_groups; /* As in a job_spec. */
};

/* `action` finishes "only an operator may ...". */
bool caller_check_operator(const struct caller *caller, const char *action, struct error *err);
bool caller_may_act_for(const struct caller *caller, uint32_t owner);
bool caller_has_group(const struct caller *caller, uint32_t gid);
/* The first of `gids` that the caller has. */
struct maybe caller_find_group(const struct caller *caller, const u32_vector *gids);
/* Whether the partition takes this job from this caller, if its account is the owner's to use. */
bool caller_check_partition(const struct caller *caller, const struct job_spec *spec,
                            const struct partition *partition, struct error *err);
