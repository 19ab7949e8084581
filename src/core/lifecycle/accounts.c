/* accounts.c: changing and listing accounts and QOS, as core/accounting.h declares. Each command is first
 * tried on a copy of the definitions, so that a refused command changes nothing. */
#include "core/accounting.h"
#include "core/lifecycle/tables.h"
#include "core/policy/coordinators.h"
#include "core/policy/fair_share.h"

#include <string.h>

enum {
    MAX_TREE_DEPTH = 32,
    MAX_QOS_PRIORITY = 100000,
    MAX_TEXT_BYTES = 1024,
    MAX_USAGE_FACTOR = 10000,
    MAX_LIST_LENGTH = 1000,
};

static bool check_quotas(const quota_vector *quotas, bool of_qos, struct error *err)
{
    vector_each (quota, quotas) {
        if (!quota_key(of_qos, quota->scope, quota->measure) || quotas->count > MAX_LIST_LENGTH ||
            quota->max >
                (quota->measure == MEASURE_WALL_MINUTES ? DURATION_UNLIMITED / 60 : INT64_MAX / WHOLE_GPU) ||
            (quota->gpu_type && measure_tres(quota->measure) != TRES_GPU))
            return error_set(err, ERR_INVALID, "a limit is unknown or out of range; -1 removes one");
        if (quota->gpu_type && !policy_name_check("a type of GPU", quota->gpu_type, err))
            return false;
    }
    return true;
}

static bool check_text(const char *text, struct error *err)
{
    return !text || strlen(text) <= MAX_TEXT_BYTES ||
           error_set(err, ERR_TOO_LARGE, "a description is longer than %d bytes; shorten it", MAX_TEXT_BYTES);
}

static bool check_records(const struct account_command *command, struct error *err)
{
    vector_each (put, &command->put) {
        if (!policy_name_check("an account", put->account, err) || !check_quotas(&put->quotas, false, err) ||
            !check_text(put->description, err) || !check_text(put->organization, err))
            return false;
        if (put->is_default && !put->uid.set)
            return error_set(err, ERR_INVALID, "only a user can have a default account");
        if (put->partition && !put->uid.set)
            return error_set(err, ERR_INVALID, "only a user can have an association for a partition");
        if (put->partition && !policy_name_check("a partition", put->partition, err))
            return false;
        if (put->coordinators.count > (put->uid.set ? 0 : MAX_LIST_LENGTH))
            return error_set(err, ERR_INVALID, "only an account has coordinators, and at most %d",
                             MAX_LIST_LENGTH);
        if ((uint64_t)maybe_or(put->priority, 0) > UINT32_MAX)
            return error_set(err, ERR_INVALID, "the priority of account %s is out of range", put->account);
    }
    vector_each (qos, &command->put_qos) {
        if (!policy_name_check("a QOS", qos->name, err) || !check_quotas(&qos->quotas, true, err) ||
            !check_text(qos->description, err) || !check_text(qos->flags, err))
            return false;
        if (qos->priority > MAX_QOS_PRIORITY || qos->preempt_mode > PREEMPT_SUSPEND)
            return error_set(err, ERR_INVALID, "a QOS's priority is at most %d; lower that of %s",
                             MAX_QOS_PRIORITY, qos->name);
        if (qos_usage_factor_millionths(qos) > MAX_USAGE_FACTOR * UINT64_C(1000000))
            return error_set(err, ERR_INVALID, "a UsageFactor is at most %d; lower that of %s",
                             MAX_USAGE_FACTOR, qos->name);
    }
    return true;
}

static bool check_drops(const struct core *core, const struct account_command *command, struct error *err)
{
    const struct ledger *ledger = &core->policy->ledger;
    vector_each (drop, &command->drop) {
        const struct live_association *assoc = ledger_find_record(ledger, drop);
        if (!assoc || assoc == ledger->root)
            return error_set(err, ERR_ACCOUNT,
                             assoc ? "the account %.60s cannot be deleted" : "there is no account \"%.60s\"",
                             text_or(drop->account, ""));
        if (assoc->sum.taken[MEASURE_SUBMITTED_JOBS])
            return error_set(err, ERR_ACCOUNT, "account %s has jobs; cancel them first, or let them end",
                             drop->account);
    }
    vector_each (name, &command->drop_qos) {
        const struct live_qos *live_qos = ledger_find_qos(ledger, *name);
        if (!live_qos || text_equal(*name, DEFAULT_QOS))
            return error_set(err, ERR_QOS,
                             live_qos ? "the QOS %.60s cannot be deleted" : "there is no QOS \"%.60s\"",
                             *name);
        if (live_qos->sum.taken[MEASURE_SUBMITTED_JOBS])
            return error_set(err, ERR_QOS, "QOS %s has jobs; cancel them first, or let them end", *name);
        vector_each (partition, &core->inventory.partitions) {
            if (text_equal(partition->settings.qos, *name))
                return error_set(err, ERR_QOS, "partition %s uses QOS %s; change that first",
                                 partition->settings.name, *name);
        }
    }
    return true;
}

static void apply(struct ledger *ledger, const struct account_command *command)
{
    vector_each (drop, &command->drop)
        ledger_drop_association(ledger, drop);
    vector_each (name, &command->drop_qos)
        ledger_drop_qos(ledger, *name);
    vector_each (put, &command->put)
        ledger_put_association(ledger, put);
    vector_each (qos, &command->put_qos)
        ledger_put_qos(ledger, qos);
}

static bool check_qos_names(const struct ledger *ledger, const char *list, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    string_vector names = text_split(&scratch, list, ",");
    vector_each (name, &names) {
        if (!ledger_find_qos(ledger, *name))
            return error_set(err, ERR_QOS,
                             "QOS \"%.60s\" would be named, but not exist; `sacctmgr add qos` makes one",
                             *name);
    }
    return true;
}

static bool check_ancestry(const struct ledger *ledger, const struct association *record, struct error *err)
{
    const char *name = record->account;
    for (int depth = 0; !text_equal(name, ROOT_ACCOUNT); depth++) {
        const struct live_association *account = ledger_find_association(ledger, name, (struct maybe){ 0 });
        if (!account)
            return error_set(err, ERR_ACCOUNT,
                             "account \"%.60s\" would have %s, but not exist; add it, or move or delete them",
                             name, depth ? "accounts under it" : "users");
        if (depth == MAX_TREE_DEPTH)
            return error_set(err, ERR_ACCOUNT,
                             "account %s would lie under itself, or over %d deep; give it another parent",
                             record->account, MAX_TREE_DEPTH);
        name = text_or(account->record->parent, ROOT_ACCOUNT);
    }
    return true;
}

static bool check_preempts(const struct ledger *ledger, const struct qos *qos, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    string_vector reached = text_split(&scratch, qos->preempts, ",");
    for (size_t i = 0; i < reached.count; i++) {
        const struct live_qos *live_qos = ledger_find_qos(ledger, reached.items[i]);
        string_vector further = text_split(&scratch, live_qos ? live_qos->record->preempts : NULL, ",");
        vector_each (name, &further) {
            if (!strings_contain(&reached, *name))
                arena_push(&scratch, &reached, *name);
        }
    }
    return !strings_contain(&reached, qos->name) ||
           error_set(err, ERR_QOS, "QOS %s would preempt itself, at first or second hand; break the loop",
                     qos->name);
}

static bool check_consistency(const struct ledger *ledger, struct error *err)
{
    map_each (entry, &ledger->assocs) {
        const struct association *record = ((const struct live_association *)entry->value)->record;
        if (!check_ancestry(ledger, record, err) || !check_qos_names(ledger, record->qos, err) ||
            !check_qos_names(ledger, record->default_qos, err))
            return false;
    }
    map_each (entry, &ledger->qos_by_name) {
        const struct qos *qos = ((const struct live_qos *)entry->value)->record;
        if (!check_qos_names(ledger, qos->preempts, err) || !check_preempts(ledger, qos, err))
            return false;
    }
    return true;
}

static bool check_default_qos(const struct ledger *ledger, const association_vector *records,
                              struct error *err)
{
    vector_each (record, records) {
        const char *allowed = NULL;
        for (const struct live_association *assoc = ledger_find_record(ledger, record); assoc;
             assoc = assoc->parent)
            allowed = text_or(allowed, assoc->record->qos);
        if (allowed && record->default_qos && !text_list_has(allowed, record->default_qos))
            return error_set(err, ERR_QOS,
                             "the default QOS %s is not among those allowed (%s); add it with QOS+=%s",
                             record->default_qos, allowed, record->default_qos);
    }
    return true;
}

static bool check_on_a_copy(const struct ledger *ledger, const struct caller *caller,
                            const struct account_command *command, struct error *err)
{
    struct ledger trial;
    ledger_init(&trial, 0);
    map_each (entry, &ledger->assocs) {
        const struct live_association *assoc = entry->value;
        if (!assoc->implied)
            ledger_put_association(&trial, assoc->record);
    }
    map_each (entry, &ledger->qos_by_name)
        ledger_put_qos(&trial, ((const struct live_qos *)entry->value)->record);
    apply(&trial, command);
    bool is_valid = check_consistency(&trial, err);
    if (is_valid) {
        ledger_link(&trial);
        is_valid = check_default_qos(&trial, &command->put, err) &&
                   (caller->is_operator || coordinators_check(ledger, &trial, command, caller->uid, err));
    }
    ledger_free(&trial);
    return is_valid;
}

static void save_association(struct core *core, const struct association *association, bool kept)
{
    AUTO_FREE char *key = ledger_association_key(association);
    tables_save_entry(core, &association_type, key, kept ? association : NULL);
}

static void save(struct core *core, const struct account_command *command)
{
    vector_each (drop, &command->drop)
        save_association(core, drop, false);
    vector_each (name, &command->drop_qos)
        tables_save_entry(core, &qos_type, *name, NULL);
    vector_each (put, &command->put)
        save_association(core, put, true);
    vector_each (qos, &command->put_qos)
        tables_save_entry(core, &qos_type, qos->name, qos);
}

static bool is_coordinator(const struct ledger *ledger, uint32_t uid)
{
    map_each (entry, &ledger->assocs) {
        if (u32s_contain(&((const struct live_association *)entry->value)->record->coordinators, uid))
            return true;
    }
    return false;
}

bool core_change_accounts(struct core *core, int64_t now_ms, const struct caller *caller,
                          const struct account_command *command, struct error *err)
{
    struct ledger *ledger = &core->policy->ledger;
    tables_begin_event(core, now_ms);
    inventory_lay_out(&core->inventory);
    ledger_link(ledger);
    if (!is_coordinator(ledger, caller->uid) &&
        !caller_check_operator(caller, "change accounts and QOS", err))
        return false;
    if (command->revision != ledger->revision)
        return error_set(err, ERR_BUSY, "the accounts were changed meanwhile; give the command again");
    if (!check_records(command, err) || !check_drops(core, command, err) ||
        !check_on_a_copy(ledger, caller, command, err))
        return false;
    vector_each (reset, &command->reset)
        ledger_reset_usage(ledger, ledger_find_record(ledger, reset), NULL);
    vector_each (name, &command->reset_qos)
        ledger_reset_usage(ledger, NULL, ledger_find_qos(ledger, *name));
    apply(ledger, command);
    save(core, command);
    vector_each (record, &command->put_usage)
        ledger_replace_usage(ledger, record);
    if (command->put_usage.count)
        ledger_decay(ledger, now_ms, core->config->policy.half_life_s);
    ledger_link(ledger);
    ledger->revision++;
    core->policy->budget_check_ms = maybe_of(now_ms);
    core->plan_due = core->access_rules_changed = true;
    return true;
}

static int compare_associations(const void *a, const void *b)
{
    const struct association *left = (*(const struct live_association *const *)a)->record,
                             *right = (*(const struct live_association *const *)b)->record;
    if (left->uid.set != right->uid.set)
        return left->uid.set ? -1 : 1;
    int order =
        left->uid.set ? COMPARE(left->uid.value, right->uid.value) : strcmp(left->account, right->account);
    return order ? order : strcmp(text_or(left->partition, ""), text_or(right->partition, ""));
}

static void list_assoc(const struct live_association *assoc, int64_t now_ms, struct arena *arena,
                       association_usage_vector *associations)
{
    const struct usage_sum *sum = &assoc->sum;
    arena_push(arena, associations,
               (struct association_usage){ *assoc->record, assoc->implied,
                                           (uint64_t)(MAX(usage_sum_usage_ms(sum, now_ms), 0) / 1000),
                                           (uint32_t)((1 - assoc->rank) * 1e6 + 0.5),
                                           usage_sum_spending(arena, sum, SPENT_SO_FAR, now_ms),
                                           usage_sum_spending(arena, sum, STILL_TO_SPEND, now_ms) });
    VECTOR(const struct live_association *) children = { 0 };
    vector_each (child, &assoc->children)
        arena_push(arena, &children, *child);
    vector_sort(&children, compare_associations);
    vector_each (child, &children)
        list_assoc(*child, now_ms, arena, associations);
}

static int compare_qos(const void *a, const void *b)
{
    const char *left = ((const struct qos *)a)->name, *right = ((const struct qos *)b)->name;
    int by_default = COMPARE(text_equal(right, DEFAULT_QOS), text_equal(left, DEFAULT_QOS));
    return by_default ? by_default : strcmp(left, right);
}

uint64_t core_list_accounts(struct core *core, int64_t now_ms, struct arena *arena,
                            association_usage_vector *associations, qos_vector *qos)
{
    struct ledger *ledger = &core->policy->ledger;
    fair_share_rank(ledger, now_ms);
    list_assoc(ledger->root, now_ms, arena, associations);
    map_each (entry, &ledger->qos_by_name)
        arena_push(arena, qos, *((const struct live_qos *)entry->value)->record);
    vector_sort(qos, compare_qos);
    return ledger->revision;
}
