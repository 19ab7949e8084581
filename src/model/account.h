/* account.h: defines accounts, their users and QOS, and what each has used, as they are stored and listed. */
#pragma once

#include "model/gres.h"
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
    const char *partition; /* If this is set, the user's association holds only for jobs in this partition. */
    /* This is Fairshare=parent. A user then has the account's fair share, and the children of an account
     * compete as children of its parent. */
    bool shares_parent;
    struct maybe priority;   /* Every association below inherits this, unless it sets its own. */
    u32_vector coordinators; /* The users who may manage what lies below this account. */
};

struct qos {
    const char *name, *description;
    uint32_t priority;
    const char *preempts;           /* The QOS whose jobs this QOS may preempt, separated by commas. */
    enum preempt_mode preempt_mode; /* What happens to this QOS's jobs when they are preempted. */
    uint32_t grace_s;
    quota_vector quotas;
    struct maybe
        usage_factor_millionths; /* The use of the QOS's jobs is multiplied by this. Unset means 1. */
    const char *flags; /* The flags that were given, separated by commas. Each names what rota does anyway. */
};

/* A past run records how long an ended job took, for predictions. */
struct past_run {
    uint32_t cpus;
    int64_t limit_s, took_s;
};

struct spending {
    uint64_t cpu_ms, gpu_ms;
    uint64_t memory_mb_ms;
    uint64_t node_ms;
    uint64_t billing_ms;
    uint64_t wall_ms;
    gres_vector typed_gpu_ms; /* The part of `gpu_ms` that each type of GPU has, as the entry's count. */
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
    const char *partition; /* This is set only if the jobs ran under an association for one partition. */
};

/* An association with its fair share. */
struct association_usage {
    struct association association;
    bool implied; /* Nobody defined the association; it exists because a user has had jobs there. */
    uint64_t usage_s;
    /* A user's fair-share factor. It is a million for the user who goes first. */
    uint32_t fair_share_millionths;
    struct spending spent;
    struct spending ahead; /* What the running jobs would still use if they ran to their time limits. */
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
    /* Each replaces the past use of its user, account, QOS and partition. Its `runs` are ignored. */
    VECTOR(struct usage_record) put_usage;
};

extern const struct record_type association_type, qos_type, past_run_type, spending_type, usage_record_type,
    association_usage_type, account_command_type;

uint64_t spending_ms(const struct spending *spending, enum tres_kind kind);
uint64_t qos_usage_factor_millionths(const struct qos *qos);
/* Returns whether the two have the same account, user and partition. */
bool association_is_same(const struct association *one, const struct association *other);

/* Checks the name of an account, a QOS or a reservation. `what` names the kind in the error message, as in
 * "an account". */
bool policy_name_check(const char *what, const char *name, struct error *err);
