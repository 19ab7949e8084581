#include "core/policy/coordinators.h"

static const struct live_association *account_named(const struct ledger *ledger, const char *name)
{
    return ledger_find_association(ledger, name, (struct maybe){ 0 });
}

/* Returns the highest account, at or above `assoc`, that the user coordinates. */
static const struct live_association *domain_of(const struct live_association *assoc, uint32_t uid)
{
    const struct live_association *highest = NULL;
    for (; assoc; assoc = assoc->parent)
        highest = u32s_contain(&assoc->record->coordinators, uid) ? assoc : highest;
    return highest;
}

bool coordinators_include(const struct ledger *ledger, const char *account, uint32_t uid)
{
    return domain_of(account_named(ledger, account), uid);
}

static bool refuse(const struct association *record, const char *what, struct error *err)
{
    return error_set(err, ERR_PERMISSION, "a coordinator may not %s (account %.60s); ask an operator", what,
                     record->account);
}

/* The nearest setting at or above the coordinator's account is the most that the coordinator may hand out. */
static bool check_within(const struct association *record, const struct live_association *domain,
                         struct error *err)
{
    vector_each (quota, &record->quotas) {
        struct maybe max = { 0 };
        for (const struct live_association *above = domain; above && !max.set; above = above->parent)
            max = quota_find(&above->record->quotas, *quota);
        if (max.set && quota->max > (uint64_t)max.value)
            return refuse(record, "set a limit above that of their own account", err);
    }
    if (maybe_or(record->priority, 0) > domain->priority)
        return refuse(record, "set a priority above that of their own account", err);
    const char *allowed = NULL;
    for (const struct live_association *above = domain; above; above = above->parent)
        allowed = text_or(allowed, above->record->qos);
    AUTO_ARENA struct arena scratch = { 0 };
    string_vector names = text_split(&scratch, record->qos, ",");
    vector_each (name, &names) {
        if (!text_list_has(text_or(allowed, DEFAULT_QOS), *name))
            return refuse(record, "hand out a QOS that their own account does not list", err);
    }
    return true;
}

/* Leaves out the settings that the record already had, because an operator may have made them. */
static struct association news_in(struct arena *arena, struct association record,
                                  const struct association *earlier)
{
    quota_vector changed = { 0 };
    vector_each (quota, &record.quotas) {
        if (maybe_or(quota_find(&earlier->quotas, *quota), -1) != (int64_t)quota->max)
            arena_push(arena, &changed, *quota);
    }
    record.quotas = changed;
    record.priority.set &= maybe_or(record.priority, 0) != maybe_or(earlier->priority, 0);
    record.qos = text_equal(record.qos, earlier->qos) ? NULL : record.qos;
    return record;
}

/* Returns whether the member's jobs would by default leave an account that the coordinator does not manage.
 * Root needs no association to have the root account as its default. */
static bool takes_default(const struct ledger *before, const struct ledger *after,
                          const struct association *member, uint32_t coordinator)
{
    uint64_t uid = (uint64_t)member->uid.value;
    const struct live_association *earlier = map_get_id(&before->default_accounts, uid),
                                  *later = map_get_id(&after->default_accounts, uid);
    if (!earlier && uid == 0)
        earlier = before->root;
    return earlier && !domain_of(earlier, coordinator) &&
           (member->is_default || !text_equal(earlier->record->account, later->record->account));
}

static bool check_put(const struct ledger *before, const struct ledger *after,
                      const struct association *record, uint32_t uid, struct error *err)
{
    const struct live_association *earlier = ledger_find_record(before, record);
    const struct live_association *domain = domain_of(ledger_find_record(after, record)->parent, uid);
    /* The right must come from the present definitions, and not from the command itself. */
    if (!domain || !coordinators_include(before, domain->record->account, uid) ||
        (earlier && !domain_of(earlier->parent, uid)))
        return error_set(err, ERR_PERMISSION,
                         "only an operator, or a coordinator of an account above, may change %s %.60s",
                         record->uid.set ? "the users of account" : "account", record->account);
    if (earlier && !text_equal(domain_of(earlier->parent, uid)->record->account, domain->record->account))
        return refuse(record, "move an account out from under their own", err);
    if (record->uid.set && takes_default(before, after, record, uid))
        return refuse(record, "take a user from a default account elsewhere", err);
    AUTO_ARENA struct arena scratch = { 0 };
    struct association news = earlier ? news_in(&scratch, *record, earlier->record) : *record;
    return check_within(&news, domain, err);
}

static bool is_under_budget(const struct live_association *assoc)
{
    for (; assoc; assoc = assoc->parent) {
        vector_each (quota, &assoc->record->quotas) {
            if (quota_is_budget(quota))
                return true;
        }
    }
    return false;
}

static bool check_drop(const struct ledger *before, const struct association *record, uint32_t uid,
                       struct error *err)
{
    const struct live_association *assoc = ledger_find_record(before, record);
    const struct live_association *domain = domain_of(assoc->parent, uid);
    if (!domain)
        return error_set(err, ERR_PERMISSION,
                         "only an operator, or a coordinator of an account above, may delete from %.60s",
                         record->account);
    /* A deleted account's use moves to the root account, which would refill the budget. */
    return record->uid.set || !is_under_budget(domain) || !assoc->sum.readings[TRES_JOB].spent ||
           refuse(record, "delete an account that has spent from a budget", err);
}

bool coordinators_check(const struct ledger *before, const struct ledger *after,
                        const struct account_command *command, uint32_t uid, struct error *err)
{
    if (command->put_qos.count || command->drop_qos.count || command->reset_qos.count ||
        command->reset.count || command->put_usage.count)
        return error_set(err, ERR_PERMISSION, "only an operator may change a QOS, or past usage");
    vector_each (record, &command->put) {
        if (!check_put(before, after, record, uid, err))
            return false;
    }
    vector_each (record, &command->drop) {
        if (!check_drop(before, record, uid, err))
            return false;
    }
    return true;
}
