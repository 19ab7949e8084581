/* caller.h: describes who is making a request, as the kernel or a certificate attests, and checks what that
 * person may do. */
#pragma once

#include "model/job_spec.h"
#include "model/partition.h"

struct caller {
    uint32_t uid, gid;
    u32_vector groups;
    bool is_operator; /* An operator may act on every job, node and partition. */
    /* The caller is root or an operator, but calls from a node that is not trusted with those powers. */
    bool is_operator_elsewhere;
    u32_vector unlisted_groups; /* See the member of this name in struct job_spec. */
};

/* `action` completes the error message "only an operator may ...". */
bool caller_check_operator(const struct caller *caller, const char *action, struct error *err);
bool caller_may_act_for(const struct caller *caller, uint32_t owner);
bool caller_has_group(const struct caller *caller, uint32_t gid);
/* Returns the first of `gids` that is one of the caller's groups. */
struct maybe caller_find_group(const struct caller *caller, const u32_vector *gids);
/* Checks that the partition accepts this job from this caller. Whether the owner may use the job's account is
 * checked elsewhere. */
bool caller_check_partition(const struct caller *caller, const struct job_spec *spec,
                            const struct partition *partition, struct error *err);
