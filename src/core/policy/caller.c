#include "core/policy/caller.h"

#include "base/text.h"
#include "model/account.h"

bool caller_check_operator(const struct caller *caller, const char *action, struct error *err)
{
    return caller->is_operator || error_set(err, ERR_PERMISSION, "only an operator may %s; ask one", action);
}

bool caller_may_act_for(const struct caller *caller, uint32_t owner)
{
    return caller->is_operator || caller->uid == owner;
}

bool caller_has_group(const struct caller *caller, uint32_t gid)
{
    return caller->gid == gid || u32s_contain(&caller->groups, gid);
}

struct maybe caller_find_group(const struct caller *caller, const u32_vector *gids)
{
    vector_each (gid, gids) {
        if (caller_has_group(caller, *gid))
            return maybe_of(*gid);
    }
    return (struct maybe){ 0 };
}

static bool check_label(const struct partition *partition, const char *kind, const char *label,
                        const char *allowed, const char *denied, struct error *err)
{
    if (allowed && !text_list_has(allowed, label))
        return error_set(err, ERR_ACCESS, "partition %s takes only jobs with --%s one of %s", partition->name,
                         kind, allowed);
    if (text_list_has(denied, label))
        return error_set(err, ERR_ACCESS, "partition %s takes no jobs with --%s=%.60s; use another partition",
                         partition->name, kind, label);
    return true;
}

bool caller_check_partition(const struct caller *caller, const struct job_spec *spec,
                            const struct partition *partition, struct error *err)
{
    if (partition->state == PARTITION_DRAIN || partition->state == PARTITION_INACTIVE)
        return error_set(err, ERR_PARTITION_CLOSED,
                         "partition %s takes no jobs while its state is %s; use another", partition->name,
                         partition_state_name(partition->state));
    if (partition->root_only && !caller->is_operator)
        return error_set(err, ERR_PERMISSION, "partition %s is for operators; use another", partition->name);
    if (partition->allow_groups && !caller->is_operator &&
        !caller_find_group(caller, &partition->allow_gids).set)
        return error_set(err, ERR_PERMISSION, "partition %s is for the groups %s; use another",
                         partition->name, partition->allow_groups);
    return check_label(partition, "account", text_or(spec->account, ROOT_ACCOUNT), partition->allow_accounts,
                       partition->deny_accounts, err) &&
           check_label(partition, "qos", text_or(spec->qos, DEFAULT_QOS), partition->allow_qos,
                       partition->deny_qos, err);
}
