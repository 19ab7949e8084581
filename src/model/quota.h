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
};

enum measure {
    MEASURE_RUNNING_JOBS = 0,
    MEASURE_SUBMITTED_JOBS = 1, /* This counts pending and running jobs, and every task of an array. */
    MEASURE_CPUS = 2,
    MEASURE_GPUS = 3,
    MEASURE_MEMORY_MB = 4,
    MEASURE_NODES = 5,
    /* With SCOPE_GROUP, this is a budget that lasts until the group's usage is reset. */
    MEASURE_CPU_MINUTES = 6,
    MEASURE_GPU_MINUTES = 7,
    MEASURE_WALL_MINUTES = 8,
};

#define SCOPE_COUNT (SCOPE_JOB + 1)
#define MEASURE_COUNT (MEASURE_WALL_MINUTES + 1)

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
};

typedef VECTOR(struct breach) breach_vector;

extern const struct record_type quota_type;

struct maybe quota_find(const quota_vector *quotas, enum quota_scope scope, enum measure measure);
/* An unset `max` removes the quota. */
void quota_set(struct arena *arena, quota_vector *quotas, enum quota_scope scope, enum measure measure,
               struct maybe max);
/* Returns the key as sacctmgr spells it, such as "MaxJobsPU", or "GrpTRES" for the quota written
 * GrpTRES=cpu=N. Returns NULL if there is no such quota. */
const char *quota_key(bool of_qos, enum quota_scope scope, enum measure measure);
/* Returns a name such as "cpu" or "gres/gpu" if the quota's key takes a list of resources, and otherwise
 * NULL. */
const char *quota_resource(enum measure measure);

/* Returns the enum job_reason of a job that waits for this quota. */
uint32_t breach_reason(const struct breach *breach);
/* Returns a name such as "AssocGrpCpuLimit", or NULL if the reason does not stand for a quota. */
const char *quota_reason_name(uint32_t reason);
/* Returns a sentence with the quota, its owner and the numbers. */
const char *breach_text(struct arena *arena, const struct breach *breach);
/* Returns the quota's maximum in the unit of `used` and `asked`. */
uint64_t breach_max(const struct breach *breach);
