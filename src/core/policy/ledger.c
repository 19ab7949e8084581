#include "core/policy/ledger.h"

#include <math.h>
#include <string.h>

static const struct qos default_qos = { .name = DEFAULT_QOS, .description = "Normal QOS default" };

char *ledger_association_key(const struct association *association)
{
    const char *partition = association->partition;
    return association->uid.set
               ? xasprintf("%s %" PRId64 "%s%s", association->account, association->uid.value,
                           partition ? " " : "", text_or(partition, ""))
               : xstrdup(association->account);
}

/* A label may hold any character, so the key includes lengths to stay unambiguous. */
char *ledger_user_usage_key(const struct usage_record *record)
{
    const char *account = text_or(record->account, ""), *qos = text_or(record->qos, "");
    if (!record->partition)
        return xasprintf("%u %zu %s %s", record->uid, strlen(account), account, qos);
    return xasprintf("in %zu %s %u %zu %s %s", strlen(record->partition), record->partition, record->uid,
                     strlen(account), account, qos);
}

struct live_association *ledger_find_record(const struct ledger *ledger, const struct association *record)
{
    if (!record->account || strchr(record->account, ' '))
        return NULL;
    AUTO_FREE char *key = ledger_association_key(record);
    return map_get_text(&ledger->assocs, key);
}

struct live_association *ledger_find_association(const struct ledger *ledger, const char *account,
                                                 struct maybe uid)
{
    return ledger_find_record(ledger, &(struct association){ account, uid });
}

struct live_qos *ledger_find_qos(const struct ledger *ledger, const char *name)
{
    return name ? map_get_text(&ledger->qos_by_name, name) : NULL;
}

static struct live_association *put_assoc(struct ledger *ledger, const struct association *record,
                                          bool implied)
{
    AUTO_FREE char *key = ledger_association_key(record);
    struct live_association *assoc = map_get_text(&ledger->assocs, key);
    if (!assoc)
        map_put_text(&ledger->assocs, key, assoc = xcalloc(1, sizeof *assoc));
    AUTO_FREE struct association *earlier = assoc->record;
    assoc->record = record_clone(&association_type, record);
    assoc->implied = implied;
    return assoc;
}

static void live_association_free(void *pointer)
{
    struct live_association *assoc = pointer;
    vector_free(&assoc->children);
    vector_free(&assoc->rivals);
    usage_sum_clear(&assoc->sum);
    free(assoc->record);
    free(assoc);
}

/* Counting nodes costs time at each start, so a sum does it only if a quota needs that. */
static bool limits_nodes(const quota_vector *quotas, enum quota_scope scope)
{
    return quota_find(quotas, (struct quota){ scope, MEASURE_NODES }).set;
}

static void usage_sum_free(void *sum)
{
    usage_sum_clear(sum);
    free(sum);
}

static void live_qos_clear(struct live_qos *live_qos)
{
    usage_sum_clear(&live_qos->sum);
    live_qos->sum.counts_nodes = limits_nodes(&live_qos->record->quotas, SCOPE_GROUP);
    map_free(&live_qos->by_user, usage_sum_free);
    map_free(&live_qos->by_account, usage_sum_free);
}

static void live_qos_free(void *pointer)
{
    struct live_qos *live_qos = pointer;
    live_qos_clear(live_qos);
    free(live_qos->record);
    free(live_qos);
}

static void user_usage_free(void *pointer)
{
    struct user_usage *user_usage = pointer;
    free_const(user_usage->record.account);
    free_const(user_usage->record.qos);
    free_const(user_usage->record.partition);
    vector_free(&user_usage->record.runs);
    usage_sum_clear(&user_usage->for_account);
    usage_sum_clear(&user_usage->for_qos);
    free(user_usage);
}

void ledger_init(struct ledger *ledger, uint64_t revision)
{
    const struct association root = {
        .account = ROOT_ACCOUNT, .description = "default root account", .organization = "root", .shares = 1
    };
    *ledger = (struct ledger){ .revision = revision };
    ledger->root = put_assoc(ledger, &root, true);
    ledger_put_qos(ledger, &default_qos);
    ledger_link(ledger);
}

void ledger_free(struct ledger *ledger)
{
    map_free(&ledger->assocs, live_association_free);
    map_free(&ledger->qos_by_name, live_qos_free);
    map_free(&ledger->user_usages, user_usage_free);
    map_free(&ledger->default_accounts, NULL);
    vector_free(&ledger->unsaved);
}

void ledger_put_association(struct ledger *ledger, const struct association *association)
{
    put_assoc(ledger, association, false);
    ledger->unlinked = true;
}

void ledger_drop_association(struct ledger *ledger, const struct association *association)
{
    AUTO_FREE char *key = ledger_association_key(association);
    struct live_association *assoc = map_get_text(&ledger->assocs, key);
    map_put_text(&ledger->assocs, key, NULL);
    if (assoc)
        live_association_free(assoc);
    ledger->unlinked = true;
}

void ledger_put_qos(struct ledger *ledger, const struct qos *qos)
{
    struct live_qos *live_qos = ledger_find_qos(ledger, qos->name);
    if (!live_qos)
        map_put_text(&ledger->qos_by_name, qos->name, live_qos = xcalloc(1, sizeof *live_qos));
    AUTO_FREE struct qos *earlier = live_qos->record;
    live_qos->record = record_clone(&qos_type, qos);
    ledger->unlinked = true;
}

void ledger_drop_qos(struct ledger *ledger, const char *name)
{
    struct live_qos *live_qos = ledger_find_qos(ledger, name);
    map_put_text(&ledger->qos_by_name, name, NULL);
    if (live_qos)
        live_qos_free(live_qos);
    ledger->unlinked = true;
}

static void attach(struct live_association *assoc, struct live_association *parent)
{
    assoc->parent = parent;
    vector_push(&parent->children, assoc);
}

/* Needs the whole chain of the association's parents. */
static void inherit(struct live_association *assoc)
{
    const struct live_association *setter = assoc;
    while (setter->parent && !setter->record->priority.set)
        setter = setter->parent;
    assoc->priority = maybe_or(setter->record->priority, 0);
    struct live_association *above = assoc->parent;
    while (above && above->parent && above->record->shares_parent)
        above = above->parent;
    if (above && (assoc->record->uid.set || !assoc->record->shares_parent))
        vector_push(&above->rivals, assoc);
}

static struct usage_sum *usage_sum_in(struct map *sums, const void *key, size_t key_size)
{
    struct usage_sum *sum = map_get(sums, key, key_size);
    if (!sum)
        map_put(sums, key, key_size, sum = xcalloc(1, sizeof *sum));
    return sum;
}

static void add_to_associations(struct user_usage *user_usage, const struct usage_sum *change, int sign)
{
    for (struct live_association *assoc = user_usage->member; assoc; assoc = assoc->parent)
        usage_sum_add(&assoc->sum, change, sign);
}

static void add_to_qos(struct user_usage *user_usage, const struct usage_sum *change, int sign)
{
    usage_sum_add(&user_usage->live_qos->sum, change, sign);
    usage_sum_add(user_usage->qos_user_sum, change, sign);
    usage_sum_add(user_usage->qos_account_sum, change, sign);
}

static void add_nodes(struct user_usage *user_usage, const struct held_nodes *held, int sign)
{
    for (struct live_association *assoc = user_usage->member; held->for_account && assoc;
         assoc = assoc->parent)
        usage_sum_add_nodes(&assoc->sum, held->names, sign);
    usage_sum_add_nodes(&user_usage->live_qos->sum, held->names, sign);
    usage_sum_add_nodes(user_usage->qos_user_sum, held->names, sign);
    usage_sum_add_nodes(user_usage->qos_account_sum, held->names, sign);
}

static void link_user_usage(struct ledger *ledger, struct user_usage *user_usage)
{
    const struct usage_record *record = &user_usage->record;
    struct live_association *account = ledger_find_association(ledger, record->account, (struct maybe){ 0 });
    account = account ? account : ledger->root;
    struct association member = { account->record->account, maybe_of(record->uid), .shares = 1 };
    user_usage->member = ledger_find_record(
        ledger, &(struct association){ member.account, member.uid, .partition = record->partition });
    if (!user_usage->member)
        user_usage->member = ledger_find_record(ledger, &member);
    if (!user_usage->member) {
        attach(user_usage->member = put_assoc(ledger, &member, true), account);
        inherit(user_usage->member);
    }

    struct live_qos *live_qos = ledger_find_qos(ledger, record->qos);
    user_usage->live_qos = live_qos = live_qos ? live_qos : ledger_find_qos(ledger, DEFAULT_QOS);
    user_usage->qos_user_sum = usage_sum_in(&live_qos->by_user, &record->uid, sizeof record->uid);
    user_usage->qos_account_sum = usage_sum_in(&live_qos->by_account, member.account, strlen(member.account));
    user_usage->qos_user_sum->counts_nodes = limits_nodes(&live_qos->record->quotas, SCOPE_USER);
    user_usage->qos_account_sum->counts_nodes = limits_nodes(&live_qos->record->quotas, SCOPE_ACCOUNT);
    add_to_associations(user_usage, &user_usage->for_account, 1);
    add_to_qos(user_usage, &user_usage->for_qos, 1);
    list_each (link, &user_usage->held_nodes)
        add_nodes(user_usage, CONTAINER_OF(link, struct held_nodes, link), 1);
}

/* If a user's default account was removed, the first of the user's other accounts by name becomes the
 * default. The user never falls back to the root account, which would escape the accounts' quotas. */
static void offer_as_default(struct ledger *ledger, struct live_association *member)
{
    const struct association *record = member->record;
    const struct live_association *present =
        map_get_id(&ledger->default_accounts, (uint64_t)record->uid.value);
    if (!present || record->is_default ||
        (!present->record->is_default && strcmp(record->account, present->record->account) < 0))
        map_put_id(&ledger->default_accounts, (uint64_t)record->uid.value, member);
}

static void link_associations(struct ledger *ledger)
{
    VECTOR(struct live_association *) orphans = { 0 };
    map_each (entry, &ledger->assocs) {
        struct live_association *assoc = entry->value;
        assoc->children.count = assoc->rivals.count = 0;
        usage_sum_clear(&assoc->sum);
        assoc->sum.counts_nodes = limits_nodes(&assoc->record->quotas, SCOPE_GROUP);
    }
    map_each (entry, &ledger->assocs) {
        struct live_association *assoc = entry->value;
        const struct association *record = assoc->record;
        struct live_association *parent = ledger_find_association(
            ledger, record->uid.set ? record->account : record->parent, (struct maybe){ 0 });
        if (assoc == ledger->root)
            continue;
        /* link_user_usage makes the association again if it is still needed. */
        if (assoc->implied)
            vector_push(&orphans, assoc);
        else
            attach(assoc, parent ? parent : ledger->root);
        ledger->has_partition_members |= record->partition != NULL;
        ledger->account_count += !record->uid.set;
        if (record->uid.set && !assoc->implied)
            offer_as_default(ledger, assoc);
    }
    vector_each (orphan, &orphans)
        ledger_drop_association(ledger, (*orphan)->record);
    vector_free(&orphans);
    map_each (entry, &ledger->assocs)
        inherit(entry->value);
}

void ledger_link(struct ledger *ledger)
{
    if (!ledger->unlinked)
        return;
    ledger->account_count = 0;
    ledger->has_partition_members = false;
    ledger->qos_count = ledger->qos_by_name.count - 1;
    map_free(&ledger->default_accounts, NULL);
    link_associations(ledger);
    map_each (entry, &ledger->qos_by_name)
        live_qos_clear(entry->value);
    map_each (entry, &ledger->user_usages)
        link_user_usage(ledger, entry->value);
    ledger->unlinked = false;
}

static void set_past_use(struct user_usage *user_usage, const struct usage_record *record)
{
    user_usage->record.as_of_ms = record->as_of_ms;
    user_usage->for_account.ended_usage_ms = (double)record->usage_ms;
    usage_sum_set_spent(&user_usage->for_account, &record->of_account);
    usage_sum_set_spent(&user_usage->for_qos, &record->of_qos);
}

static struct user_usage *add_user_usage(struct ledger *ledger, const struct usage_record *record)
{
    AUTO_FREE char *key = ledger_user_usage_key(record);
    struct user_usage *user_usage = xmalloc(sizeof *user_usage);
    *user_usage = (struct user_usage){
        .record = { record->uid, xstrdup(record->account), xstrdup(record->qos),
                    .partition = xstrdup(record->partition) },
    };
    set_past_use(user_usage, record);
    vector_each (run, &record->runs)
        vector_push(&user_usage->record.runs, *run);
    map_put_text(&ledger->user_usages, key, user_usage);
    return user_usage;
}

void ledger_restore_usage_record(struct ledger *ledger, const struct usage_record *record)
{
    add_user_usage(ledger, record);
    ledger->unlinked = true;
}

static struct user_usage *find_user_usage(const struct ledger *ledger, const struct usage_record *record)
{
    AUTO_FREE char *key = ledger_user_usage_key(record);
    return map_get_text(&ledger->user_usages, key);
}

void ledger_replace_usage(struct ledger *ledger, const struct usage_record *record)
{
    struct user_usage *user_usage = find_user_usage(ledger, record);
    if (!user_usage)
        user_usage = add_user_usage(ledger, &(struct usage_record){ record->uid, record->account, record->qos,
                                                                    .partition = record->partition });
    set_past_use(user_usage, record);
    ledger_touch(ledger, user_usage);
    ledger->unlinked = true;
}

static struct user_usage *ensure_user_usage(struct ledger *ledger, uint32_t uid, const char *account,
                                            const char *qos, const char *partition)
{
    ledger_link(ledger);
    const struct usage_record blank = { uid, account, qos, .as_of_ms = ledger->decayed_ms,
                                        .partition = partition };
    struct user_usage *user_usage = find_user_usage(ledger, &blank);
    if (!user_usage)
        link_user_usage(ledger, user_usage = add_user_usage(ledger, &blank));
    return user_usage;
}

struct user_usage *ledger_user_usage(struct ledger *ledger, uint32_t uid, const char *account,
                                     const char *qos)
{
    return ensure_user_usage(ledger, uid, account, qos, NULL);
}

struct user_usage *ledger_job_usage(struct ledger *ledger, const struct job_spec *spec)
{
    return ensure_user_usage(ledger, spec->uid, spec->account, spec->qos, spec->member_partition);
}

void user_usage_charge_account(struct user_usage *user_usage, const struct usage_sum *change, int sign)
{
    usage_sum_add(&user_usage->for_account, change, sign);
    add_to_associations(user_usage, change, sign);
}

void user_usage_charge_qos(struct user_usage *user_usage, const struct usage_sum *change, int sign)
{
    usage_sum_add(&user_usage->for_qos, change, sign);
    add_to_qos(user_usage, change, sign);
}

void user_usage_count_submitted(struct user_usage *user_usage, int64_t change)
{
    struct usage_sum *sums[] = { &user_usage->for_account, &user_usage->for_qos, &user_usage->live_qos->sum,
                                 user_usage->qos_user_sum, user_usage->qos_account_sum };
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        sums[i]->taken[MEASURE_SUBMITTED_JOBS] += (uint64_t)change;
    for (struct live_association *assoc = user_usage->member; assoc; assoc = assoc->parent)
        assoc->sum.taken[MEASURE_SUBMITTED_JOBS] += (uint64_t)change;
}

void user_usage_hold_nodes(struct user_usage *user_usage, struct held_nodes *held)
{
    list_append(&user_usage->held_nodes, &held->link);
    add_nodes(user_usage, held, 1);
}

void user_usage_release_nodes(struct user_usage *user_usage, struct held_nodes *held)
{
    list_remove(&user_usage->held_nodes, &held->link);
    add_nodes(user_usage, held, -1);
}

void ledger_touch(struct ledger *ledger, struct user_usage *user_usage)
{
    if (!user_usage->unsaved)
        vector_push(&ledger->unsaved, user_usage);
    user_usage->unsaved = true;
}

struct usage_record user_usage_export(struct arena *arena, const struct user_usage *user_usage)
{
    struct usage_record record = user_usage->record;
    record.usage_ms = (uint64_t)user_usage->for_account.ended_usage_ms;
    record.of_account = usage_sum_spending(arena, &user_usage->for_account, SPENT_BY_ENDED_JOBS, 0);
    record.of_qos = usage_sum_spending(arena, &user_usage->for_qos, SPENT_BY_ENDED_JOBS, 0);
    return record;
}

static void forget_spending(struct usage_sum *sum)
{
    usage_sum_set_spent(sum, &(struct spending){ 0 });
    sum->ended_usage_ms = 0;
}

void ledger_reset_usage(struct ledger *ledger, const struct live_association *assoc,
                        const struct live_qos *live_qos)
{
    map_each (entry, &ledger->user_usages) {
        struct user_usage *user_usage = entry->value;
        const struct live_association *above = user_usage->member;
        while (above && above != assoc)
            above = above->parent;
        if (above)
            forget_spending(&user_usage->for_account);
        else if (user_usage->live_qos == live_qos)
            forget_spending(&user_usage->for_qos);
        else
            continue;
        ledger_touch(ledger, user_usage);
    }
    ledger->unlinked = true;
}

void ledger_decay(struct ledger *ledger, int64_t now_ms, int64_t half_life_s)
{
    ledger_link(ledger);
    map_each (entry, &ledger->user_usages) {
        struct user_usage *user_usage = entry->value;
        double passed_s = (double)MAX(now_ms - user_usage->record.as_of_ms, 0) / 1000;
        double left = half_life_s ? exp2(-passed_s / (double)half_life_s) : 1;
        struct usage_sum decayed = { .ended_usage_ms = user_usage->for_account.ended_usage_ms * (1 - left) };
        user_usage_charge_account(user_usage, &decayed, -1);
        user_usage->record.as_of_ms = now_ms;
    }
    ledger->decayed_ms = now_ms;
}

static bool account_is_label(const struct ledger *ledger, const char *account)
{
    return *text_or(account, "") && !ledger_find_association(ledger, account, (struct maybe){ 0 });
}

static bool qos_is_label(const struct ledger *ledger, const char *qos)
{
    return *text_or(qos, "") && !ledger_find_qos(ledger, qos);
}

/* Merges the usage into the same user's usage without the labels, and returns the key of the removed record.
 * Both belong to the same association and QOS, so the sums of those do not change. */
static const char *merge_into_unlabelled(struct ledger *ledger, struct user_usage *user_usage,
                                         struct arena *arena)
{
    const struct usage_record *record = &user_usage->record;
    struct user_usage *target = ensure_user_usage(
        ledger, record->uid, account_is_label(ledger, record->account) ? NULL : record->account,
        qos_is_label(ledger, record->qos) ? NULL : record->qos, record->partition);
    usage_sum_add(&target->for_account, &user_usage->for_account, 1);
    usage_sum_add(&target->for_qos, &user_usage->for_qos, 1);
    ledger_touch(ledger, target);
    AUTO_FREE char *key = ledger_user_usage_key(record);
    map_put_text(&ledger->user_usages, key, NULL);
    user_usage_free(user_usage);
    return arena_strdup(arena, key);
}

static int compare_user_then_most_used(const void *a, const void *b)
{
    const struct user_usage *left = *(struct user_usage *const *)a, *right = *(struct user_usage *const *)b;
    int comparison = COMPARE(left->record.uid, right->record.uid);
    return comparison ? comparison
                      : COMPARE(right->for_account.ended_usage_ms, left->for_account.ended_usage_ms);
}

string_vector ledger_fold_labels(struct ledger *ledger, struct arena *arena)
{
    enum {
        IDLE_LABELS_PER_USER = 100
    };
    VECTOR(struct user_usage *) idle = { 0 };
    ledger_link(ledger);
    map_each (entry, &ledger->user_usages) {
        struct user_usage *user_usage = entry->value;
        if (!user_usage->users && !user_usage->unsaved &&
            (account_is_label(ledger, user_usage->record.account) ||
             qos_is_label(ledger, user_usage->record.qos)))
            arena_push(arena, &idle, user_usage);
    }
    vector_sort(&idle, compare_user_then_most_used);
    string_vector gone = { 0 };
    for (size_t i = idle.count; i-- > IDLE_LABELS_PER_USER;) {
        if (idle.items[i]->record.uid == idle.items[i - IDLE_LABELS_PER_USER]->record.uid)
            arena_push(arena, &gone, merge_into_unlabelled(ledger, idle.items[i], arena));
    }
    return gone;
}
