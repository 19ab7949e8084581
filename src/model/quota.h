/* quota.h: the limits that an account, a user or a QOS puts on jobs. Enums are stored, so their numbers never
 * change. */
#pragma once

#include "base/record.h"
#include "base/text.h"

/* Whose jobs are added up. */
enum quota_scope {
    SCOPE_GROUP = 0, /* All that fall under the account or QOS. */
    SCOPE_USER = 1,
    SCOPE_ACCOUNT = 2, /* For a QOS alone. */
    SCOPE_JOB = 3,
};

enum measure {
    MEASURE_RUNNING_JOBS = 0,
    MEASURE_SUBMITTED_JOBS = 1, /* Waiting or running. Every task of an array counts. */
    MEASURE_CPUS = 2,
    MEASURE_GPUS = 3,
    MEASURE_MEMORY_MB = 4,
    MEASURE_NODES = 5,
    MEASURE_CPU_MINUTES = 6, /* For a group, a budget that lasts until its usage is reset. */
    MEASURE_GPU_MINUTES = 7,
    MEASURE_WALL_MINUTES = 8,
};

#define SCOPE_COUNT (SCOPE_JOB + 1)
#define MEASURE_COUNT (MEASURE_WALL_MINUTES + 1)

struct quota {
    enum quota_scope scope;
    enum measure measure;
    uint64_t most;
};

typedef VECTOR(struct quota) quota_vector;

/* A quota that stands in a job's way. */
struct breach {
    struct quota quota;
    bool of_qos;
    const char *owner; /* The name of the QOS or the account. */
    bool of_member;    /* It is set on, or counted for, the job's user alone. */
    uint64_t used, asked;
};

typedef VECTOR(struct breach) breach_vector;

extern const struct record_type quota_type;

struct maybe quota_find(const quota_vector *quotas, enum quota_scope scope, enum measure measure);
/* An unset `most` removes the quota. */
void quota_set(struct arena *arena, quota_vector *quotas, enum quota_scope scope, enum measure measure,
               struct maybe most);
/* As sacctmgr spells it: "MaxJobsPU", or "GrpTRES" for the quota written GrpTRES=cpu=N. NULL if there is no
 * such quota. */
const char *quota_key(bool of_qos, enum quota_scope scope, enum measure measure);
/* "cpu" or "gres/gpu" where the key takes a list of resources, and otherwise NULL. */
const char *quota_resource(enum measure measure);

/* The job_reason of a job that waits for this quota, and its name: "AssocGrpCpuLimit". */
uint32_t breach_reason(const struct breach *breach);
const char *quota_reason_name(uint32_t reason); /* NULL for a reason that is no quota's. */
/* A sentence with the quota, its owner and the numbers. */
const char *breach_text(struct arena *arena, const struct breach *breach);
