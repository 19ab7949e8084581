/* quota.h: defines the limits that an account, a user or a QOS puts on jobs. The enums are stored, so their
 * numbers must never change. */
#pragma once

#include "base/record.h"
#include "base/text.h"

/* A quota's scope says whose jobs are added up. */
enum quota_scope {
    SCOPE_GROUP = 0, /* All the jobs under the account or QOS count together. */
    SCOPE_USER = 1,
    SCOPE_ACCOUNT = 2, /* Only a QOS can have a quota of this scope. */
    SCOPE_JOB = 3,
    SCOPE_NODE = 4,    /* One job's amount is divided by its number of nodes. */
    SCOPE_MINIMUM = 5, /* The quota's `max` is the least that a job must ask for. */
    SCOPE_RUNNING = 6, /* The group's running jobs count for the time that is left of their limits. */
};

enum measure {
    MEASURE_RUNNING_JOBS = 0,
    MEASURE_SUBMITTED_JOBS = 1, /* This counts pending and running jobs, and every task of an array. */
    MEASURE_CPUS = 2,
    MEASURE_GPUS = 3,
    MEASURE_MEMORY_MB = 4,
    MEASURE_NODES = 5,
    /* With SCOPE_GROUP, each measure in minutes is a budget that lasts until the group's usage is reset. */
    MEASURE_CPU_MINUTES = 6,
    MEASURE_GPU_MINUTES = 7,
    MEASURE_WALL_MINUTES = 8,
    MEASURE_BILLING = 9,
    MEASURE_BILLING_MINUTES = 10,
    MEASURE_MEMORY_MB_MINUTES = 11,
    MEASURE_NODE_MINUTES = 12,
};

/* What a measure counts, whether or not it multiplies that by time. Slurm calls these trackable resources. */
enum tres_kind {
    TRES_BILLING,
    TRES_CPU,
    TRES_GPU,
    TRES_MEMORY,
    TRES_NODE,
    TRES_JOB,
};

#define SCOPE_COUNT (SCOPE_RUNNING + 1)
#define MEASURE_COUNT (MEASURE_NODE_MINUTES + 1)
#define TRES_COUNT (TRES_JOB + 1)

struct quota {
    enum quota_scope scope;
    enum measure measure;
    uint64_t max;
    const char *gpu_type; /* A quota on GPUs counts only those of this type, unless it is NULL. */
};

typedef VECTOR(struct quota) quota_vector;

/* A breach is a quota that a job would exceed. */
struct breach {
    struct quota quota;
    bool of_qos;
    const char *owner;    /* The name of the QOS or the account. */
    bool of_member;       /* The quota is set on the job's user, or counts that user's jobs alone. */
    uint64_t used, asked; /* GPUs are counted in thousandths. */
    /* The job might stay within the quota on the right nodes: on those that the group already holds, or on
     * those with another type of GPU. */
    bool is_avoidable;
    const struct usage_sum *sum; /* The jobs that the quota counts. May be NULL. */
};

typedef VECTOR(struct breach) breach_vector;

extern const struct record_type quota_type;

enum tres_kind measure_tres(enum measure measure);
bool measure_is_minutes(enum measure measure);
/* Returns the measure of a resource other than TRES_JOB, alone or multiplied by minutes. */
enum measure measure_of(enum tres_kind kind, bool in_minutes);
/* Returns a name such as "cpu" or "gres/gpu", or NULL for TRES_JOB. */
const char *tres_name(enum tres_kind kind);

/* Returns whether the two limit the same thing, whatever their `max`. */
bool quota_is_like(const struct quota *one, const struct quota *other);
/* Returns the `max` of the quota that is like `wanted`. */
struct maybe quota_find(const quota_vector *quotas, struct quota wanted);
/* Replaces the quota that is like `which`. An unset `max` removes that quota. */
void quota_set(struct arena *arena, quota_vector *quotas, struct quota which, struct maybe max);
/* A budget limits a group's minutes until the group's usage is reset. */
bool quota_is_budget(const struct quota *quota);
/* Returns whether the quota adds up a whole group. Any other quota of an account is inherited. */
bool quota_is_for_group(const struct quota *quota);
/* Returns the key as sacctmgr spells it, such as "MaxJobsPU", or "GrpTRES" for the quota written
 * GrpTRES=cpu=N. Returns NULL if there is no such quota. */
const char *quota_key(bool of_qos, enum quota_scope scope, enum measure measure);

/* Returns the enum job_reason of a job that waits for this quota. */
uint32_t breach_reason(const struct breach *breach);
/* Returns a name such as "AssocGrpCpuLimit", or NULL if the reason does not stand for a quota. */
const char *quota_reason_name(uint32_t reason);
/* Returns a sentence with the quota, its owner and the numbers. */
const char *breach_text(struct arena *arena, const struct breach *breach);
/* Returns the quota's maximum in the unit of `used` and `asked`. */
uint64_t breach_max(const struct breach *breach);
