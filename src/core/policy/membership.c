#include "core/policy/membership.h"

static const struct live_association *find_member(const struct ledger *ledger, const char *account,
                                                  uint32_t uid, const char *partition)
{
    const struct live_association *member =
        ledger_find_record(ledger, &(struct association){ account, maybe_of(uid), .partition = partition });
    return member && !member->implied ? member : NULL;
}

bool membership_holds(const struct ledger *ledger, const struct job_spec *spec)
{
    return spec->uid == 0 ||
           find_member(ledger, text_or(spec->account, ROOT_ACCOUNT), spec->uid, spec->member_partition);
}

/* Sets the job's `member_partition`. A job that may run in several partitions could not be charged to one
 * association while it waits. */
static bool settle_partition(const struct ledger *ledger, const char *account, const char *default_partition,
                             struct job_spec *spec, struct arena *arena, struct error *err)
{
    spec->member_partition = NULL;
    if (!ledger->has_partition_members)
        return true;
    string_vector names =
        text_split(arena, *text_or(spec->partition, "") ? spec->partition : default_partition, ",");
    vector_each (name, &names) {
        if (find_member(ledger, account, spec->uid, *name))
            spec->member_partition = *name;
    }
    return !spec->member_partition || names.count == 1 ||
           error_set(err, ERR_ACCOUNT,
                     "the job's owner has an association for partition %.60s in account %.60s; name only one "
                     "partition",
                     spec->member_partition, account);
}

/* Returns the user's association with the job's account, or the account itself if the job may use it without
 * being a member. */
static const struct live_association *settle_account(const struct ledger *ledger, bool members_only,
                                                     const char *default_partition, struct job_spec *spec,
                                                     struct arena *arena, struct error *err)
{
    const struct live_association *default_member = map_get_id(&ledger->default_accounts, spec->uid);
    if (!spec->account && default_member)
        spec->account = arena_strdup(arena, default_member->record->account);
    const char *name = ledger->account_count ? text_or(spec->account, ROOT_ACCOUNT) : ROOT_ACCOUNT;
    if (!settle_partition(ledger, name, default_partition, spec, arena, err))
        return NULL;
    const struct live_association *account = ledger_find_association(ledger, name, (struct maybe){ 0 }),
                                  *member = find_member(ledger, name, spec->uid, spec->member_partition);
    if (!account) {
        error_fill(err, ERR_ACCOUNT, "there is no account \"%.60s\"; `sacctmgr show account` lists them",
                   name);
        return NULL;
    }
    if (member)
        return member;
    /* The root account accepts only users who are in no account. Any other user could escape their quotas
     * there. */
    bool is_open = account == ledger->root && !default_member && !members_only;
    if (!ledger->account_count || spec->uid == 0 || is_open)
        return account;
    error_fill(
        err, ERR_ACCOUNT,
        "the job's owner is not a user of account %s%s; name another with --account, or ask an operator "
        "to run `sacctmgr add user NAME account=%s`",
        name, ledger->has_partition_members ? " in this partition" : "", name);
    return NULL;
}

bool membership_settle(const struct ledger *ledger, bool members_only, const char *default_partition,
                       struct job_spec *spec, struct arena *arena, struct error *err)
{
    const struct live_association *assoc =
        settle_account(ledger, members_only, default_partition, spec, arena, err);
    if (!assoc)
        return false;
    const char *allowed = NULL, *default_qos = NULL;
    for (; assoc; assoc = assoc->parent) {
        allowed = text_or(allowed, assoc->record->qos);
        default_qos = text_or(default_qos, assoc->record->default_qos);
    }
    if (!ledger->qos_count)
        return true;
    allowed = members_only ? text_or(allowed, DEFAULT_QOS) : allowed;
    string_vector choices = text_split(arena, allowed, ",");
    if (!default_qos && choices.count && !strings_contain(&choices, DEFAULT_QOS))
        default_qos = choices.items[0];
    spec->qos = spec->qos ? spec->qos : arena_strdup(arena, default_qos);
    const char *name = text_or(spec->qos, DEFAULT_QOS);
    if (!ledger_find_qos(ledger, name))
        return error_set(err, ERR_QOS, "there is no QOS \"%.60s\"; `sacctmgr show qos` lists them", name);
    return !allowed || strings_contain(&choices, name) ||
           error_set(err, ERR_QOS,
                     "QOS %s is not open to this user in this account; use --qos with one of %s", name,
                     allowed);
}
