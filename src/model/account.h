/* account.h: accounts, their users, QOS, and what each has used, as they are stored and listed. */
#pragma once

#include "model/preempt_mode.h"
#include "model/quota.h"

/* These two exist on every cluster. */
#define ROOT_ACCOUNT "root"
#define DEFAULT_QOS "normal"

/* An account, or a user's place in one. Quotas for a user or a job, and the QOS, pass down the tree to
 * whatever does not set its own. */
struct association {
    const char *account;
    struct maybe uid;   /* Unset: the account itself. */
    const char *parent; /* Of an account, but for the root. */
    const char *description, *organization;
    uint32_t shares;
    bool is_default; /* The user's jobs go here when they name no account. */
    const char *qos; /* Those that jobs may use, with commas. NULL all the way up: any. */
    const char *default_qos;
    quota_vector quotas;
};

struct qos {
    const char *name, *description;
    uint32_t priority;
    const char *preempts;           /* The QOS whose jobs make way for this one's, with commas. */
    enum preempt_mode preempt_mode; /* For this one's jobs, when they make way. */
    uint32_t grace_s;
    quota_vector quotas;
};

/* How long a job really took. */
struct past_run {
    uint32_t cpus;
    int64_t limit_s, took_s;
};

struct spending {
    uint64_t cpu_ms, gpu_ms;
};

/* What one user's ended jobs of one account and QOS have used. */
struct usage_record {
    uint32_t uid;
    const char *account, *qos; /* As the jobs name them. May be NULL. */
    uint64_t usage_ms;         /* For fair share: it fades from `as_of_ms` on. */
    int64_t as_of_ms;
    struct spending of_account, of_qos; /* Against budgets, which are reset apart. */
    VECTOR(struct past_run) runs;       /* The last few, oldest first. */
};

/* An association with its fair share. */
struct association_usage {
    struct association association;
    bool implied; /* Nobody defined it: a user has had jobs here. */
    uint64_t usage_s;
    uint32_t fair_share_millionths; /* For a user: a million for the one who goes first. */
    struct spending spent;
};

typedef VECTOR(struct association) association_vector;
typedef VECTOR(struct qos) qos_vector;
typedef VECTOR(struct association_usage) association_usage_vector;

/* Changes that are made all together, or not at all. */
struct account_command {
    uint64_t revision; /* Of the listing that they were worked out from. */
    association_vector put, drop, reset;
    qos_vector put_qos;
    string_vector drop_qos, reset_qos;
};

extern const struct record_type association_type, qos_type, past_run_type, spending_type, usage_record_type,
    association_usage_type, account_command_type;

/* For an account, a QOS or a reservation. `what` is "an account". */
bool policy_name_check(const char *what, const char *name, struct error *err);
