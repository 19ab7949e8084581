#include "core/policy/quotas.h"

#include "base/size.h"
#include "model/memory_use.h"

struct check {
    const struct quota_question *question;
    struct arena *arena;
    void (*visit)(const struct check *check, struct breach breach, const struct usage_sum *sum);
    breach_vector *breaches;
    memory_quota_vector *memory_quotas;
};

static void check_quota(const struct check *check, struct breach breach, const struct usage_sum *sum)
{
    const struct quota_question *question = check->question;
    enum measure measure = breach.quota.measure;
    bool of_submissions = measure == MEASURE_SUBMITTED_JOBS;
    if (of_submissions && (question->occasion == ON_START || !question->jobs))
        return;
    breach.asked = job_size_measure(&question->size, measure);
    if (breach.quota.scope != SCOPE_JOB && (question->occasion == ON_START || of_submissions)) {
        if (measure == MEASURE_MEMORY_MB && !breach.asked)
            breach.asked = MIN(MIN_STARTING_MEMORY_BYTES / MIB, breach.quota.max);
        breach.asked = number_multiply(breach.asked, question->jobs);
        breach.used = usage_sum_measure(sum, measure, question->now_ms);
    } else if (measure == MEASURE_RUNNING_JOBS) {
        /* Operators pause a user's jobs with a quota of 0 running jobs, so that quota refuses no
         * submission. */
        return;
    }
    uint64_t max = breach_max(&breach);
    if (breach.asked > max - MIN(breach.used, max))
        arena_push(check->arena, check->breaches, breach);
}

static void check_qos(const struct check *check, const struct user_usage *user_usage)
{
    const struct qos *qos = user_usage->live_qos->record;
    vector_each (quota, &qos->quotas) {
        const struct usage_sum *sum = quota->scope == SCOPE_USER      ? user_usage->qos_user_sum
                                      : quota->scope == SCOPE_ACCOUNT ? user_usage->qos_account_sum
                                                                      : &user_usage->live_qos->sum;
        check->visit(check, (struct breach){ *quota, true, qos->name, quota->scope == SCOPE_USER }, sum);
    }
}

/* Returns the nearest association up the tree that sets this quota. Its quota overrides those above it. */
static const struct live_association *setter_of(const struct live_association *assoc, enum quota_scope scope,
                                                enum measure measure)
{
    while (assoc && !quota_find(&assoc->record->quotas, scope, measure).set)
        assoc = assoc->parent;
    return assoc;
}

static void check_associations(const struct check *check, const struct live_association *member)
{
    for (const struct live_association *assoc = member; assoc; assoc = assoc->parent) {
        vector_each (quota, &assoc->record->quotas) {
            bool for_group = quota->scope == SCOPE_GROUP;
            struct breach breach = { *quota, false, assoc->record->account, !for_group || assoc == member };
            if (for_group || setter_of(member, quota->scope, quota->measure) == assoc)
                check->visit(check, breach, &(for_group ? assoc : member)->sum);
        }
    }
}

static void check_all(const struct check *check)
{
    const struct quota_question *question = check->question;
    if (question->in_partition)
        check_qos(check, question->in_partition);
    check_qos(check, question->user_usage);
    check_associations(check, question->user_usage->member);
}

void quotas_check(const struct quota_question *question, struct arena *arena, breach_vector *breaches)
{
    check_all(&(struct check){ question, arena, check_quota, breaches });
}

static void list_if_on_memory(const struct check *check, struct breach breach, const struct usage_sum *sum)
{
    if (breach.quota.measure == MEASURE_MEMORY_MB)
        arena_push(check->arena, check->memory_quotas,
                   (struct memory_quota){ breach.quota.max, breach.quota.scope == SCOPE_JOB ? NULL : sum });
}

memory_quota_vector quotas_on_memory(const struct user_usage *user_usage,
                                     const struct user_usage *in_partition, struct arena *arena)
{
    memory_quota_vector quotas = { 0 };
    const struct quota_question question = { .user_usage = user_usage, .in_partition = in_partition };
    check_all(&(struct check){ &question, arena, list_if_on_memory, .memory_quotas = &quotas });
    return quotas;
}

struct maybe quotas_longest_s(const struct user_usage *user_usage, const struct user_usage *in_partition)
{
    const struct live_association *setter = setter_of(user_usage->member, SCOPE_JOB, MEASURE_WALL_MINUTES);
    const quota_vector *lists[] = { &user_usage->live_qos->record->quotas,
                                    setter ? &setter->record->quotas : NULL,
                                    in_partition ? &in_partition->live_qos->record->quotas : NULL };
    struct maybe longest_s = { 0 };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        struct maybe minutes =
            lists[i] ? quota_find(lists[i], SCOPE_JOB, MEASURE_WALL_MINUTES) : (struct maybe){ 0 };
        if (minutes.set)
            longest_s = maybe_of(MIN(60 * minutes.value, maybe_or(longest_s, INT64_MAX)));
    }
    return longest_s;
}

bool quota_is_budget(const struct quota *quota)
{
    return quota->scope == SCOPE_GROUP &&
           (quota->measure == MEASURE_CPU_MINUTES || quota->measure == MEASURE_GPU_MINUTES);
}

static bool has_budget(const quota_vector *quotas)
{
    vector_each (quota, quotas) {
        if (quota_is_budget(quota))
            return true;
    }
    return false;
}

bool quotas_have_budget(const struct user_usage *user_usage, const struct user_usage *in_partition)
{
    bool found = has_budget(&user_usage->live_qos->record->quotas) ||
                 (in_partition && has_budget(&in_partition->live_qos->record->quotas));
    for (const struct live_association *assoc = user_usage->member; assoc; assoc = assoc->parent)
        found |= has_budget(&assoc->record->quotas);
    return found;
}
