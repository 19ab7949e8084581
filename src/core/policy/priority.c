#include "core/policy/priority.h"

/* The ordinary priority is so high that even the largest --nice values still give different priorities. */
#define ORDINARY_PRIORITY INT64_C(2147483648)
#define POINT_MS INT64_C(60000)

enum {
    POINTS_PER_QOS_PRIORITY = 10000, /* This is about a week, so the QOS outweighs the other factors. */
    POINTS_PER_ASSOCIATION_PRIORITY =
        1440, /* This is a day, which is longer than the default FairShareDelay. */
    MAX_ASSOCIATION_PRIORITY = 1000000,
    /* With PriorityWeightAge=0, a user's factors count this many times over, so that no wait outweighs them.
     */
    AGELESS_FACTOR = 1000,
    /* A job's delay is so many times its length, plus so many times as long as its work would keep the whole
     * partition busy. */
    LENGTH_FACTOR = 10,
    WORK_FACTOR = 200,
    /* Jobs shorter than this gain too little from being reordered, and keep their order of arrival. */
    SHORT_JOB_S = 60,
};

static uint32_t clamp(int64_t priority)
{
    return (uint32_t)MIN(MAX(priority, 1), UINT32_MAX);
}

uint32_t priority_of(const struct job_spec *spec)
{
    return clamp(maybe_or(spec->priority, ORDINARY_PRIORITY - spec->nice));
}

int64_t priority_length_s(struct maybe predicted_s)
{
    return MAX(maybe_or(predicted_s, 0) - SHORT_JOB_S, 0);
}

int64_t priority_size_delay_ms(const struct policy_config *policy, int64_t length_s, double part)
{
    if (policy->by_arrival)
        return 0;
    double delay_s = (LENGTH_FACTOR + WORK_FACTOR * part) * (double)length_s;
    return (int64_t)(1000 * MIN(delay_s, (double)policy->size_delay_s));
}

static int64_t fair_share_delay_ms(const struct policy_config *policy, const struct user_usage *user_usage)
{
    return policy->by_arrival
               ? 0
               : (int64_t)(1000 * (double)policy->fair_share_delay_s * user_usage->member->waiting_rank);
}

static int64_t qos_points(const struct policy_config *policy, const struct user_usage *user_usage)
{
    return policy->ignores_qos ? 0
                               : (int64_t)user_usage->live_qos->record->priority * POINTS_PER_QOS_PRIORITY;
}

static int64_t association_points(const struct policy_config *policy, const struct user_usage *user_usage)
{
    return policy->ignores_association || policy->by_arrival
               ? 0
               : MIN(user_usage->member->priority, MAX_ASSOCIATION_PRIORITY) *
                     POINTS_PER_ASSOCIATION_PRIORITY;
}

int64_t priority_user_delay_ms(const struct policy_config *policy, const struct user_usage *user_usage)
{
    int64_t points = qos_points(policy, user_usage) + association_points(policy, user_usage);
    return (fair_share_delay_ms(policy, user_usage) - points * POINT_MS) *
           (policy->ignores_age ? AGELESS_FACTOR : 1);
}

int64_t priority_lead_ms(uint32_t own)
{
    return (own - ORDINARY_PRIORITY) * POINT_MS;
}

uint32_t priority_shown(const struct policy_config *policy, uint32_t own, const struct user_usage *user_usage,
                        int64_t age_ms, int64_t size_delay_ms, struct start_estimate *estimate)
{
    estimate->age = policy->ignores_age ? 0 : (uint32_t)(MAX(age_ms, 0) / POINT_MS);
    estimate->qos = (uint32_t)MIN(qos_points(policy, user_usage), UINT32_MAX);
    estimate->association = (uint32_t)association_points(policy, user_usage);
    if (!policy->by_arrival) {
        int64_t usage_delay_ms = fair_share_delay_ms(policy, user_usage);
        estimate->fair_share = (uint32_t)((1000 * policy->fair_share_delay_s - usage_delay_ms) / POINT_MS);
        estimate->size = (uint32_t)(MAX(1000 * policy->size_delay_s - size_delay_ms, 0) / POINT_MS);
    }
    return clamp((int64_t)own + estimate->age + estimate->fair_share + estimate->size + estimate->qos +
                 estimate->association);
}
