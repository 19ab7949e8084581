#include "core/policy/quotas.h"

#include "base/size.h"
#include "base/text.h"
#include "model/memory_use.h"

/* A check visits every quota that applies to a job. Each visitor uses the members that it needs. */
struct check {
    const struct quota_question *question;
    struct arena *arena;
    void (*visit)(struct check *check, struct breach breach);
    breach_vector *breaches;
    breach_vector
        *shared; /* For jobs that run together, what they ask of each quota that counts several jobs. */
    memory_quota_vector *memory_quotas;
    struct maybe longest_minutes;
    bool has_budget, eases_with_time;
};

/* Returns the job's size, with the UsageFactor of its QOS. */
static struct job_size factored_size(const struct quota_question *question)
{
    struct job_size size = question->size;
    size.usage_factor_millionths = qos_usage_factor_millionths(question->user_usage->live_qos->record);
    return size;
}

static uint64_t new_nodes(const struct job_size *size, const struct usage_sum *sum)
{
    uint64_t count = 0;
    vector_each (name, &size->node_names)
        count += !map_get_text(&sum->nodes, *name);
    return count;
}

/* Adds the other jobs under the quota to a breach that so far has one job's need. */
static void count_others(const struct quota_question *question, struct breach *breach)
{
    const struct quota *quota = &breach->quota;
    if (quota->measure == MEASURE_MEMORY_MB && !breach->asked)
        breach->asked = MIN(MIN_STARTING_MEMORY_BYTES / MIB, quota->max);
    breach->used = usage_sum_measure(breach->sum, quota, question->now_ms);
    if (quota->measure == MEASURE_NODES && question->size.is_placed)
        breach->asked = new_nodes(&question->size, breach->sum);
    else if (quota->measure == MEASURE_NODES)
        breach->is_avoidable = breach->asked <= MAX(quota->max, breach->used);
    breach->asked = number_multiply(breach->asked, question->jobs);
}

static void add_to_shared(struct check *check, const struct breach *breach)
{
    const struct quota *quota = &breach->quota;
    vector_each (shared, check->shared) {
        if (shared->sum == breach->sum && shared->quota.scope == quota->scope &&
            shared->quota.measure == quota->measure && shared->quota.max == quota->max &&
            text_equal(shared->quota.gpu_type, quota->gpu_type)) {
            shared->asked += MIN(breach->asked, UINT64_MAX - shared->asked);
            return;
        }
    }
    arena_push(check->arena, check->shared, *breach);
}

static void note_if_exceeded(struct check *check, const struct breach *breach)
{
    uint64_t max = breach_max(breach);
    if (breach->asked > max - MIN(breach->used, max))
        arena_push(check->arena, check->breaches, *breach);
}

static void check_quota(struct check *check, struct breach breach)
{
    const struct quota_question *question = check->question;
    const struct quota *quota = &breach.quota;
    bool of_submissions = quota->measure == MEASURE_SUBMITTED_JOBS;
    if (of_submissions && (question->occasion == ON_START || !question->jobs))
        return;
    struct job_size size = factored_size(question);
    uint64_t max = breach_max(&breach);
    breach.asked = job_size_measure(&size, quota);
    breach.is_avoidable = job_size_may_shrink(&size, measure_tres(quota->measure), quota->gpu_type);
    if (quota->scope == SCOPE_MINIMUM) {
        breach.asked = breach.is_avoidable && quota->gpu_type ? 0 : breach.asked;
        breach.is_avoidable = false;
        if (breach.asked < max)
            arena_push(check->arena, check->breaches, breach);
        return;
    }
    bool of_one_job = quota->scope == SCOPE_JOB || quota->scope == SCOPE_NODE;
    if (!of_one_job && (question->occasion == ON_START || of_submissions))
        count_others(question, &breach);
    /* Operators pause a user's jobs with a quota of 0 running jobs, so that quota refuses no submission. */
    else if ((quota->measure == MEASURE_RUNNING_JOBS && !(check->shared && max)) ||
             (breach.is_avoidable && question->occasion == ON_SUBMISSION))
        return;
    if (check->shared && !of_one_job)
        add_to_shared(check, &breach);
    else
        note_if_exceeded(check, &breach);
}

static void check_qos(struct check *check, const struct user_usage *user_usage)
{
    const struct qos *qos = user_usage->live_qos->record;
    vector_each (quota, &qos->quotas) {
        const struct usage_sum *sum = quota->scope == SCOPE_USER      ? user_usage->qos_user_sum
                                      : quota->scope == SCOPE_ACCOUNT ? user_usage->qos_account_sum
                                                                      : &user_usage->live_qos->sum;
        check->visit(check,
                     (struct breach){ *quota, true, qos->name, quota->scope == SCOPE_USER, .sum = sum });
    }
}

/* Returns the nearest association up the tree that sets this quota. Its quota overrides those above it. */
static const struct live_association *setter_of(const struct live_association *assoc,
                                                const struct quota *quota)
{
    while (assoc && !quota_find(&assoc->record->quotas, *quota).set)
        assoc = assoc->parent;
    return assoc;
}

static void check_associations(struct check *check, const struct live_association *member)
{
    for (const struct live_association *assoc = member; assoc; assoc = assoc->parent) {
        vector_each (quota, &assoc->record->quotas) {
            bool for_group = quota_is_for_group(quota);
            struct breach breach = { *quota, false, assoc->record->account, !for_group || assoc == member,
                                     .sum = &(for_group ? assoc : member)->sum };
            if (for_group || setter_of(member, quota) == assoc)
                check->visit(check, breach);
        }
    }
}

static void check_all(struct check *check)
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

void quotas_check_together(const quota_question_vector *questions, struct arena *arena,
                           breach_vector *breaches)
{
    breach_vector shared = { 0 };
    struct check check = { NULL, arena, check_quota, breaches, &shared };
    vector_each (question, questions) {
        check.question = question;
        check_all(&check);
    }
    vector_each (breach, &shared)
        note_if_exceeded(&check, breach);
}

static void list_if_on_memory(struct check *check, struct breach breach)
{
    const struct quota *quota = &breach.quota;
    if (quota->measure == MEASURE_MEMORY_MB && quota->scope != SCOPE_MINIMUM)
        arena_push(check->arena, check->memory_quotas,
                   (struct memory_quota){
                       quota->max,
                       quota->scope == SCOPE_JOB || quota->scope == SCOPE_NODE ? NULL : breach.sum,
                       quota->scope == SCOPE_NODE });
}

memory_quota_vector quotas_on_memory(const struct user_usage *user_usage,
                                     const struct user_usage *in_partition, struct arena *arena)
{
    memory_quota_vector quotas = { 0 };
    const struct quota_question question = { .user_usage = user_usage, .in_partition = in_partition };
    check_all(&(struct check){ &question, arena, list_if_on_memory, .memory_quotas = &quotas });
    return quotas;
}

static void shorten(struct check *check, struct breach breach)
{
    struct job_size size = factored_size(check->question);
    if (measure_is_minutes(breach.quota.measure) && !quota_is_budget(&breach.quota))
        check->longest_minutes =
            maybe_min(check->longest_minutes, job_size_longest_minutes(&size, &breach.quota));
}

struct maybe quotas_longest_s(const struct quota_question *question)
{
    struct check check = { question, .visit = shorten };
    check_all(&check);
    return (struct maybe){ check.longest_minutes.set, 60 * check.longest_minutes.value };
}

static void note_kind(struct check *check, struct breach breach)
{
    check->has_budget |= quota_is_budget(&breach.quota);
    check->eases_with_time |= breach.quota.scope == SCOPE_RUNNING;
}

static struct check survey(const struct user_usage *user_usage, const struct user_usage *in_partition)
{
    const struct quota_question question = { .user_usage = user_usage, .in_partition = in_partition };
    struct check check = { &question, .visit = note_kind };
    check_all(&check);
    check.question = NULL;
    return check;
}

bool quotas_have_budget(const struct user_usage *user_usage, const struct user_usage *in_partition)
{
    return survey(user_usage, in_partition).has_budget;
}

bool quotas_ease_with_time(const struct user_usage *user_usage, const struct user_usage *in_partition)
{
    return survey(user_usage, in_partition).eases_with_time;
}
