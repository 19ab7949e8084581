#include "core/policy/ledger.h"

#include <math.h>
#include <string.h>

static const struct qos usual_qos = { .name = USUAL_QOS, .description = "Normal QOS default" };

char *ledger_branch_key(const char *account, struct maybe uid)
{
    return uid.set ? xasprintf("%s %" PRId64, account, uid.value) : xstrdup(account);
}

/* A label may hold any character, so the first one's length goes before it. */
char *ledger_claimant_key(uint32_t uid, const char *account, const char *qos)
{
    account = text_or(account, "");
    return xasprintf("%u %zu %s %s", uid, strlen(account), account, text_or(qos, ""));
}

struct branch *ledger_find_branch(const struct ledger *ledger, const char *account, struct maybe uid)
{
    if (!account || strchr(account, ' '))
        return NULL;
    AUTO_FREE char *key = ledger_branch_key(account, uid);
    return map_get_text(&ledger->branches, key);
}

struct grade *ledger_find_grade(const struct ledger *ledger, const char *name)
{
    return name ? map_get_text(&ledger->grades, name) : NULL;
}

static struct branch *put_branch(struct ledger *ledger, const struct association *record, bool implied)
{
    AUTO_FREE char *key = ledger_branch_key(record->account, record->uid);
    struct branch *branch = map_get_text(&ledger->branches, key);
    if (!branch)
        map_put_text(&ledger->branches, key, branch = xcalloc(1, sizeof *branch));
    AUTO_FREE struct association *earlier = branch->record;
    branch->record = record_clone(&association_type, record);
    branch->implied = implied;
    return branch;
}

static void branch_free(void *pointer)
{
    struct branch *branch = pointer;
    vector_free(&branch->children);
    free(branch->record);
    free(branch);
}

static void grade_clear(struct grade *grade)
{
    grade->sum = (struct usage_sum){ 0 };
    map_free(&grade->by_user, free);
    map_free(&grade->by_account, free);
}

static void grade_free(void *pointer)
{
    struct grade *grade = pointer;
    grade_clear(grade);
    free(grade->record);
    free(grade);
}

static void claimant_free(void *pointer)
{
    struct claimant *claimant = pointer;
    free_const(claimant->record.account);
    free_const(claimant->record.qos);
    vector_free(&claimant->record.runs);
    free(claimant);
}

void ledger_init(struct ledger *ledger, uint64_t revision)
{
    const struct association root = {
        .account = ROOT_ACCOUNT, .description = "default root account", .organization = "root", .shares = 1
    };
    *ledger = (struct ledger){ .revision = revision };
    ledger->root = put_branch(ledger, &root, true);
    ledger_put_qos(ledger, &usual_qos);
    ledger_link(ledger);
}

void ledger_free(struct ledger *ledger)
{
    map_free(&ledger->branches, branch_free);
    map_free(&ledger->grades, grade_free);
    map_free(&ledger->claimants, claimant_free);
    map_free(&ledger->default_accounts, NULL);
    vector_free(&ledger->unsaved);
}

void ledger_put_association(struct ledger *ledger, const struct association *association)
{
    put_branch(ledger, association, false);
    ledger->unlinked = true;
}

void ledger_drop_association(struct ledger *ledger, const struct association *association)
{
    AUTO_FREE char *key = ledger_branch_key(association->account, association->uid);
    struct branch *branch = map_get_text(&ledger->branches, key);
    map_put_text(&ledger->branches, key, NULL);
    if (branch)
        branch_free(branch);
    ledger->unlinked = true;
}

void ledger_put_qos(struct ledger *ledger, const struct qos *qos)
{
    struct grade *grade = ledger_find_grade(ledger, qos->name);
    if (!grade)
        map_put_text(&ledger->grades, qos->name, grade = xcalloc(1, sizeof *grade));
    AUTO_FREE struct qos *earlier = grade->record;
    grade->record = record_clone(&qos_type, qos);
    ledger->unlinked = true;
}

void ledger_drop_qos(struct ledger *ledger, const char *name)
{
    struct grade *grade = ledger_find_grade(ledger, name);
    map_put_text(&ledger->grades, name, NULL);
    if (grade)
        grade_free(grade);
    ledger->unlinked = true;
}

static void attach(struct branch *branch, struct branch *parent)
{
    branch->parent = parent;
    vector_push(&parent->children, branch);
}

static struct usage_sum *usage_sum_in(struct map *tallies, const void *key, size_t key_size)
{
    struct usage_sum *sum = map_get(tallies, key, key_size);
    if (!sum)
        map_put(tallies, key, key_size, sum = xcalloc(1, sizeof *sum));
    return sum;
}

static void add_to_branches(struct claimant *claimant, const struct usage_sum *change, int sign)
{
    for (struct branch *branch = claimant->member; branch; branch = branch->parent)
        usage_sum_add(&branch->sum, change, sign);
}

static void add_to_grade(struct claimant *claimant, const struct usage_sum *change, int sign)
{
    usage_sum_add(&claimant->grade->sum, change, sign);
    usage_sum_add(claimant->of_user_in_grade, change, sign);
    usage_sum_add(claimant->of_account_in_grade, change, sign);
}

static void link_claimant(struct ledger *ledger, struct claimant *claimant)
{
    const struct track_record *record = &claimant->record;
    struct branch *account = ledger_find_branch(ledger, record->account, (struct maybe){ 0 });
    account = account ? account : ledger->root;
    struct association member = { account->record->account, maybe_of(record->uid), .shares = 1 };
    claimant->member = ledger_find_branch(ledger, member.account, member.uid);
    if (!claimant->member)
        attach(claimant->member = put_branch(ledger, &member, true), account);

    struct grade *grade = ledger_find_grade(ledger, record->qos);
    claimant->grade = grade = grade ? grade : ledger_find_grade(ledger, USUAL_QOS);
    claimant->of_user_in_grade = usage_sum_in(&grade->by_user, &record->uid, sizeof record->uid);
    claimant->of_account_in_grade = usage_sum_in(&grade->by_account, member.account, strlen(member.account));
    add_to_branches(claimant, &claimant->for_account, 1);
    add_to_grade(claimant, &claimant->for_qos, 1);
}

/* A user whose default was removed gets the first of the others by name, and never the root's freedom. */
static void offer_as_default(struct ledger *ledger, struct branch *member)
{
    const struct association *record = member->record;
    const struct branch *present = map_get_id(&ledger->default_accounts, (uint64_t)record->uid.value);
    if (!present || record->is_default ||
        (!present->record->is_default && strcmp(record->account, present->record->account) < 0))
        map_put_id(&ledger->default_accounts, (uint64_t)record->uid.value, member);
}

static void link_branches(struct ledger *ledger)
{
    VECTOR(struct branch *) orphans = { 0 };
    map_each (entry, &ledger->branches) {
        struct branch *branch = entry->value;
        branch->children.count = 0;
        branch->sum = (struct usage_sum){ 0 };
    }
    map_each (entry, &ledger->branches) {
        struct branch *branch = entry->value;
        const struct association *record = branch->record;
        struct branch *parent = ledger_find_branch(ledger, record->uid.set ? record->account : record->parent,
                                                   (struct maybe){ 0 });
        if (branch == ledger->root)
            continue;
        if (branch->implied)
            vector_push(&orphans, branch); /* Its claimants make it again, if it is still theirs. */
        else
            attach(branch, parent ? parent : ledger->root);
        ledger->account_count += !record->uid.set;
        if (record->uid.set && !branch->implied)
            offer_as_default(ledger, branch);
    }
    vector_each (orphan, &orphans)
        ledger_drop_association(ledger, (*orphan)->record);
    vector_free(&orphans);
}

void ledger_link(struct ledger *ledger)
{
    if (!ledger->unlinked)
        return;
    ledger->account_count = 0;
    ledger->qos_count = ledger->grades.count - 1;
    map_free(&ledger->default_accounts, NULL);
    link_branches(ledger);
    map_each (entry, &ledger->grades)
        grade_clear(entry->value);
    map_each (entry, &ledger->claimants)
        link_claimant(ledger, entry->value);
    ledger->unlinked = false;
}

static struct claimant *add_claimant(struct ledger *ledger, const struct track_record *record)
{
    AUTO_FREE char *key = ledger_claimant_key(record->uid, record->account, record->qos);
    struct claimant *claimant = xmalloc(sizeof *claimant);
    *claimant = (struct claimant){
        .record = { record->uid, xstrdup(record->account), xstrdup(record->qos),
                    .as_of_ms = record->as_of_ms },
        .for_account = { .cpu_ms.base = record->of_account.cpu_ms,
                         .gpu_ms.base = record->of_account.gpu_ms,
                         .ended_usage_ms = (double)record->usage_ms },
        .for_qos = { .cpu_ms.base = record->of_qos.cpu_ms, .gpu_ms.base = record->of_qos.gpu_ms },
    };
    claimant->record.of_account = record->of_account;
    claimant->record.of_qos = record->of_qos;
    vector_each (run, &record->runs)
        vector_push(&claimant->record.runs, *run);
    map_put_text(&ledger->claimants, key, claimant);
    return claimant;
}

void ledger_restore_track_record(struct ledger *ledger, const struct track_record *record)
{
    add_claimant(ledger, record);
    ledger->unlinked = true;
}

struct claimant *ledger_claimant(struct ledger *ledger, uint32_t uid, const char *account, const char *qos)
{
    ledger_link(ledger);
    AUTO_FREE char *key = ledger_claimant_key(uid, account, qos);
    struct claimant *claimant = map_get_text(&ledger->claimants, key);
    if (!claimant) {
        claimant =
            add_claimant(ledger, &(struct track_record){ uid, account, qos, .as_of_ms = ledger->faded_ms });
        link_claimant(ledger, claimant);
    }
    return claimant;
}

void claimant_charge_account(struct claimant *claimant, const struct usage_sum *change, int sign)
{
    usage_sum_add(&claimant->for_account, change, sign);
    add_to_branches(claimant, change, sign);
}

void claimant_charge_qos(struct claimant *claimant, const struct usage_sum *change, int sign)
{
    usage_sum_add(&claimant->for_qos, change, sign);
    add_to_grade(claimant, change, sign);
}

void ledger_touch(struct ledger *ledger, struct claimant *claimant)
{
    if (!claimant->unsaved)
        vector_push(&ledger->unsaved, claimant);
    claimant->unsaved = true;
}

struct track_record claimant_export(const struct claimant *claimant)
{
    struct track_record record = claimant->record;
    record.usage_ms = (uint64_t)claimant->for_account.ended_usage_ms;
    return record;
}

static void forget_spending(struct usage_sum *sum, struct spending *spent)
{
    sum->cpu_ms.base -= spent->cpu_ms;
    sum->gpu_ms.base -= spent->gpu_ms;
    sum->ended_usage_ms = 0;
    *spent = (struct spending){ 0 };
}

void ledger_reset_usage(struct ledger *ledger, const struct branch *branch, const struct grade *grade)
{
    map_each (entry, &ledger->claimants) {
        struct claimant *claimant = entry->value;
        const struct branch *above = claimant->member;
        while (above && above != branch)
            above = above->parent;
        if (above)
            forget_spending(&claimant->for_account, &claimant->record.of_account);
        else if (claimant->grade == grade)
            forget_spending(&claimant->for_qos, &claimant->record.of_qos);
        else
            continue;
        ledger_touch(ledger, claimant);
    }
    ledger->unlinked = true;
}

void ledger_fade(struct ledger *ledger, int64_t now_ms, int64_t half_life_s)
{
    ledger_link(ledger);
    map_each (entry, &ledger->claimants) {
        struct claimant *claimant = entry->value;
        double passed_s = (double)MAX(now_ms - claimant->record.as_of_ms, 0) / 1000;
        double left = half_life_s ? exp2(-passed_s / (double)half_life_s) : 1;
        struct usage_sum faded = { .ended_usage_ms = claimant->for_account.ended_usage_ms * (1 - left) };
        claimant_charge_account(claimant, &faded, -1);
        claimant->record.as_of_ms = now_ms;
    }
    ledger->faded_ms = now_ms;
}

static bool account_is_label(const struct ledger *ledger, const char *account)
{
    return *text_or(account, "") && !ledger_find_branch(ledger, account, (struct maybe){ 0 });
}

static bool qos_is_label(const struct ledger *ledger, const char *qos)
{
    return *text_or(qos, "") && !ledger_find_grade(ledger, qos);
}

static void add_spending(struct spending *sum, struct spending part)
{
    sum->cpu_ms += part.cpu_ms;
    sum->gpu_ms += part.gpu_ms;
}

/* Gives the claimant's key. The heir is in the same branch and grade, so their tallies stay as they are. */
static const char *fold(struct ledger *ledger, struct claimant *claimant, struct arena *arena)
{
    const struct track_record *record = &claimant->record;
    struct claimant *heir = ledger_claimant(
        ledger, record->uid, account_is_label(ledger, record->account) ? NULL : record->account,
        qos_is_label(ledger, record->qos) ? NULL : record->qos);
    usage_sum_add(&heir->for_account, &claimant->for_account, 1);
    usage_sum_add(&heir->for_qos, &claimant->for_qos, 1);
    add_spending(&heir->record.of_account, record->of_account);
    add_spending(&heir->record.of_qos, record->of_qos);
    ledger_touch(ledger, heir);
    AUTO_FREE char *key = ledger_claimant_key(record->uid, record->account, record->qos);
    map_put_text(&ledger->claimants, key, NULL);
    claimant_free(claimant);
    return arena_strdup(arena, key);
}

static int compare_user_then_most_used(const void *a, const void *b)
{
    const struct claimant *left = *(struct claimant *const *)a, *right = *(struct claimant *const *)b;
    int order = COMPARE(left->record.uid, right->record.uid);
    return order ? order : COMPARE(right->for_account.ended_usage_ms, left->for_account.ended_usage_ms);
}

string_vector ledger_fold_labels(struct ledger *ledger, struct arena *arena)
{
    enum {
        IDLE_LABELS_PER_USER = 100
    };
    VECTOR(struct claimant *) idle = { 0 };
    ledger_link(ledger);
    map_each (entry, &ledger->claimants) {
        struct claimant *claimant = entry->value;
        if (!claimant->users && !claimant->unsaved &&
            (account_is_label(ledger, claimant->record.account) ||
             qos_is_label(ledger, claimant->record.qos)))
            arena_push(arena, &idle, claimant);
    }
    vector_sort(&idle, compare_user_then_most_used);
    string_vector gone = { 0 };
    for (size_t i = idle.count; i-- > IDLE_LABELS_PER_USER;) {
        if (idle.items[i]->record.uid == idle.items[i - IDLE_LABELS_PER_USER]->record.uid)
            arena_push(arena, &gone, fold(ledger, idle.items[i], arena));
    }
    return gone;
}
