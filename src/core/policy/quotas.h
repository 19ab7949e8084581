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

struct memory_quota {
    uint64_t max_mb;
    /* The sum that the quota limits, or NULL if the quota applies to each job by itself. */
    const struct usage_sum *sum;
};

typedef VECTOR(struct memory_quota) memory_quota_vector;

/* Returns every memory quota that applies to the user's jobs. The results borrow from the ledger. */
memory_quota_vector quotas_on_memory(const struct user_usage *user_usage,
                                     const struct user_usage *in_partition, struct arena *arena);
/* Returns the lowest MaxWall that applies to the user's jobs, in seconds. */
struct maybe quotas_longest_s(const struct user_usage *user_usage, const struct user_usage *in_partition);
/* A budget limits a group's CPU-minutes or GPU-minutes until the group's usage is reset. */
bool quota_is_budget(const struct quota *quota);
/* Returns whether any budget applies to the user's jobs. `in_partition` may be NULL. */
bool quotas_have_budget(const struct user_usage *user_usage, const struct user_usage *in_partition);
