/* quotas.h: which quotas stand in a job's way. */
#pragma once

#include "core/policy/ledger.h"

enum occasion {
    ON_SUBMISSION, /* What it could never meet, and the quotas of submitted jobs. */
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

/* Appends the quotas that would be exceeded. They borrow from the ledger. */
void quotas_check(const struct quota_question *question, struct arena *arena, breach_vector *breaches);

struct memory_quota {
    uint64_t most_mb;
    const struct usage_sum *sum; /* Of the jobs that it adds up. NULL for a quota on each job. */
};

typedef VECTOR(struct memory_quota) memory_quota_vector;

/* Every quota on the memory of the user's usage's jobs. They borrow from the ledger. */
memory_quota_vector quotas_on_memory(const struct user_usage *user_usage,
                                     const struct user_usage *in_partition, struct arena *arena);
/* The tightest MaxWall, in seconds. */
struct maybe quotas_longest_s(const struct user_usage *user_usage, const struct user_usage *in_partition);
bool quota_is_budget(const struct quota *quota);
/* `in_partition` may be NULL. */
bool quotas_have_budget(const struct user_usage *user_usage, const struct user_usage *in_partition);
