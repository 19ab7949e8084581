/* account.h: defines accounts, their users and QOS, and what each has used, as they are stored and listed. */
#pragma once

#include "model/preempt_mode.h"
#include "model/quota.h"

/* These two exist on every cluster. */
#define ROOT_ACCOUNT "root"
#define DEFAULT_QOS "normal"

/* An association is an account, or one user's membership of an account. The QOS settings, and the quotas for
 * a user or a job, are inherited by every association below that does not set its own. */
struct association {
    const char *account;
    struct maybe uid;   /* Unset if the association is the account itself. */
    const char *parent; /* The parent account. Every account has one, except the root. */
    const char *description, *organization;
    uint32_t shares;
    bool is_default; /* The user's jobs go here when they name no account. */
    /* The QOS that jobs may use, separated by commas. If this is NULL all the way up to the root, jobs may
     * use any. */
    const char *qos;
    const char *default_qos;
    quota_vector quotas;
};

struct qos {
    const char *name, *description;
    uint32_t priority;
    const char *preempts;           /* The QOS whose jobs this QOS may preempt, separated by commas. */
    enum preempt_mode preempt_mode; /* What happens to this QOS's jobs when they are preempted. */
    uint32_t grace_s;
    quota_vector quotas;
};

/* A past run records how long an ended job took, for predictions. */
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
    const char *account, *qos; /* These are as the jobs named them. Either may be NULL. */
    uint64_t usage_ms;         /* The usage for fair share, which decays from `as_of_ms` on. */
    int64_t as_of_ms;
    /* The spending against the account's and the QOS's budgets, which are reset separately. */
    struct spending of_account, of_qos;
    VECTOR(struct past_run) runs; /* The last few runs, oldest first. */
};

/* An association with its fair share. */
struct association_usage {
    struct association association;
    bool implied; /* Nobody defined the association; it exists because a user has had jobs there. */
    uint64_t usage_s;
    /* A user's fair-share factor. It is a million for the user who goes first. */
    uint32_t fair_share_millionths;
    struct spending spent;
};

typedef VECTOR(struct association) association_vector;
typedef VECTOR(struct qos) qos_vector;
typedef VECTOR(struct association_usage) association_usage_vector;

/* A set of changes that are made all together, or not at all. */
struct account_command {
    uint64_t revision; /* The revision of the listing from which the changes were worked out. */
    association_vector put, drop, reset;
    qos_vector put_qos;
    string_vector drop_qos, reset_qos;
};

extern const struct record_type association_type, qos_type, past_run_type, spending_type, usage_record_type,
    association_usage_type, account_command_type;

/* Checks the name of an account, a QOS or a reservation. `what` names the kind in the error message, as in
 * "an account". */
bool policy_name_check(const char *what, const char *name, struct error *err);
