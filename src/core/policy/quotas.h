/* quotas.h: finds the quotas that a job would exceed. */
#pragma once

#include "core/policy/ledger.h"

enum occasion {
    ON_SUBMISSION, /* Checks the quotas that the job alone exceeds, and those on submitted jobs. */
    ON_START,
};

struct quota_question {
    enum occasion occasion;
    const struct user_usage *user_usage;
    const struct user_usage *in_partition; /* The same user and account under the partition's QOS, or NULL. */
    struct job_size size;
    uint64_t jobs; /* How many such jobs would be added. */
    int64_t now_ms;
};

/* Appends the quotas that the jobs would exceed. The breaches borrow from the ledger. */
void quotas_check(const struct quota_question *question, struct arena *arena, breach_vector *breaches);

typedef VECTOR(struct quota_question) quota_question_vector;

/* Does the same for jobs that only run together, so that they add up under each quota that they share. */
void quotas_check_together(const quota_question_vector *questions, struct arena *arena,
                           breach_vector *breaches);

struct memory_quota {
    uint64_t max_mb;
    /* The sum that the quota limits, or NULL if the quota applies to each job by itself. */
    const struct usage_sum *sum;
    bool is_per_node;
};

typedef VECTOR(struct memory_quota) memory_quota_vector;

/* Returns every memory quota that applies to the user's jobs. The results borrow from the ledger. */
memory_quota_vector quotas_on_memory(const struct user_usage *user_usage,
                                     const struct user_usage *in_partition, struct arena *arena);
/* Returns the longest time limit that MaxWall, MaxTRESMins and GrpTRESRunMins allow the job, in seconds. */
struct maybe quotas_longest_s(const struct quota_question *question);
/* These return whether a budget, or a GrpTRESRunMins, applies to the user's jobs. `in_partition` may be NULL.
 */
bool quotas_have_budget(const struct user_usage *user_usage, const struct user_usage *in_partition);
bool quotas_ease_with_time(const struct user_usage *user_usage, const struct user_usage *in_partition);
