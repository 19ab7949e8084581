#include "model/quota.h"

#include "model/gres.h"

RECORD_TYPE(quota, FIELD(quota, scope), FIELD(quota, measure), FIELD(quota, max), FIELD(quota, gpu_type));

enum {
    FIRST_REASON = 128,
    MEASURES_PER_SCOPE = 16,
};

struct spelling {
    const char *key, *reason;
};

/* clang-format off */
static const struct spelling spellings[2 * SCOPE_COUNT][MEASURES_PER_SCOPE] = {
    [SCOPE_GROUP] = {
        { "GrpJobs", "AssocGrpJobsLimit" }, { "GrpSubmit", "AssocGrpSubmitJobsLimit" },
        { "GrpTRES", "AssocGrpCpuLimit" }, { "GrpTRES", "AssocGrpGRES" },
        { "GrpTRES", "AssocGrpMemLimit" }, { "GrpTRES", "AssocGrpNodeLimit" },
        { "GrpTRESMins", "AssocGrpCPUMinutesLimit" }, { "GrpTRESMins", "AssocGrpGRESMinutes" } },
    [SCOPE_USER] = {
        { "MaxJobs", "AssocMaxJobsLimit" }, { "MaxSubmit", "AssocMaxSubmitJobLimit" } },
    [SCOPE_JOB] = {
        [MEASURE_CPUS] = { "MaxTRES", "AssocMaxCpuPerJobLimit" }, { "MaxTRES", "AssocMaxGRESPerJob" },
        { "MaxTRES", "AssocMaxMemPerJob" }, { "MaxTRES", "AssocMaxNodePerJobLimit" },
        { "MaxTRESMins", "AssocMaxCpuMinutesPerJobLimit" }, { "MaxTRESMins", "AssocMaxGRESMinutesPerJob" },
        { "MaxWall", "AssocMaxWallDurationPerJobLimit" } },
    [SCOPE_COUNT + SCOPE_GROUP] = {
        { "GrpJobs", "QOSGrpJobsLimit" }, { "GrpSubmit", "QOSGrpSubmitJobsLimit" },
        { "GrpTRES", "QOSGrpCpuLimit" }, { "GrpTRES", "QOSGrpGRES" },
        { "GrpTRES", "QOSGrpMemLimit" }, { "GrpTRES", "QOSGrpNodeLimit" },
        { "GrpTRESMins", "QOSGrpCPUMinutesLimit" }, { "GrpTRESMins", "QOSGrpGRESMinutes" } },
    [SCOPE_COUNT + SCOPE_USER] = {
        { "MaxJobsPU", "QOSMaxJobsPerUserLimit" }, { "MaxSubmitPU", "QOSMaxSubmitJobPerUserLimit" },
        { "MaxTRESPU", "QOSMaxCpuPerUserLimit" }, { "MaxTRESPU", "QOSMaxGRESPerUser" },
        { "MaxTRESPU", "QOSMaxMemoryPerUser" }, { "MaxTRESPU", "QOSMaxNodePerUserLimit" } },
    [SCOPE_COUNT + SCOPE_ACCOUNT] = {
        { "MaxJobsPA", "MaxJobsPerAccount" }, { "MaxSubmitPA", "MaxSubmitJobsPerAccount" },
        { "MaxTRESPA", "MaxCpuPerAccount" }, { "MaxTRESPA", "MaxGRESPerAccount" },
        { "MaxTRESPA", "MaxMemoryPerAccount" }, { "MaxTRESPA", "MaxNodePerAccount" } },
    [SCOPE_COUNT + SCOPE_JOB] = {
        [MEASURE_CPUS] = { "MaxTRES", "QOSMaxCpuPerJobLimit" }, { "MaxTRES", "QOSMaxGRESPerJob" },
        { "MaxTRES", "QOSMaxMemoryPerJob" }, { "MaxTRES", "QOSMaxNodePerJobLimit" },
        { "MaxTRESMins", "QOSMaxCpuMinutesPerJobLimit" }, { "MaxTRESMins", "QOSMaxGRESMinutesPerJob" },
        { "MaxWall", "QOSMaxWallDurationPerJobLimit" } },
};
/* clang-format on */

static const struct {
    const char *resource, *noun;
} measures[MEASURE_COUNT] = {
    [MEASURE_RUNNING_JOBS] = { NULL, "running job" },
    [MEASURE_SUBMITTED_JOBS] = { NULL, "submitted job" },
    [MEASURE_CPUS] = { "cpu", "CPU" },
    [MEASURE_GPUS] = { "gres/gpu", "GPU" },
    [MEASURE_MEMORY_MB] = { "mem", "megabyte" },
    [MEASURE_NODES] = { "node", "node" },
    [MEASURE_CPU_MINUTES] = { "cpu", "CPU-minute" },
    [MEASURE_GPU_MINUTES] = { "gres/gpu", "GPU-minute" },
    [MEASURE_WALL_MINUTES] = { NULL, "minute" },
};

struct maybe quota_find(const quota_vector *quotas, enum quota_scope scope, enum measure measure)
{
    vector_each (quota, quotas) {
        if (quota->scope == scope && quota->measure == measure)
            return maybe_of((int64_t)quota->max);
    }
    return (struct maybe){ 0 };
}

void quota_set(struct arena *arena, quota_vector *quotas, enum quota_scope scope, enum measure measure,
               struct maybe max)
{
    quota_vector kept = { 0 };
    vector_each (quota, quotas) {
        if (quota->scope != scope || quota->measure != measure)
            arena_push(arena, &kept, *quota);
    }
    if (max.set)
        arena_push(arena, &kept, (struct quota){ scope, measure, (uint64_t)max.value });
    *quotas = kept;
}

const char *quota_key(bool of_qos, enum quota_scope scope, enum measure measure)
{
    if (scope >= SCOPE_COUNT || measure >= MEASURE_COUNT)
        return NULL;
    return spellings[of_qos * SCOPE_COUNT + scope][measure].key;
}

const char *quota_resource(enum measure measure)
{
    return measures[measure].resource;
}

uint32_t breach_reason(const struct breach *breach)
{
    uint32_t row = breach->of_qos * SCOPE_COUNT + breach->quota.scope;
    return FIRST_REASON + row * MEASURES_PER_SCOPE + breach->quota.measure;
}

const char *quota_reason_name(uint32_t reason)
{
    uint32_t index = reason - FIRST_REASON, row = index / MEASURES_PER_SCOPE;
    return row < COUNT_OF(spellings) ? spellings[row][index % MEASURES_PER_SCOPE].reason : NULL;
}

uint64_t breach_max(const struct breach *breach)
{
    return number_multiply(breach->quota.max, breach->quota.measure == MEASURE_GPUS ? WHOLE_GPU : 1);
}

static struct short_text amount_text(const struct breach *breach, uint64_t amount)
{
    return breach->quota.measure == MEASURE_GPUS ? short_text_printf("%.15g", (double)amount / WHOLE_GPU)
                                                 : short_text_printf("%" PRIu64, amount);
}

const char *breach_text(struct arena *arena, const struct breach *breach)
{
    const struct quota *quota = &breach->quota;
    const char *whom = quota->scope == SCOPE_JOB       ? "a job"
                       : quota->scope == SCOPE_ACCOUNT ? "an account"
                       : breach->of_member             ? "this user"
                                                       : "its users together";
    const char *rule =
        arena_printf(arena, "%s %s allows %s %" PRIu64 " %s%s (%s)", breach->of_qos ? "QOS" : "account",
                     breach->owner, whom, quota->max, measures[quota->measure].noun, text_plural(quota->max),
                     quota_key(breach->of_qos, quota->scope, quota->measure));
    struct short_text used = amount_text(breach, breach->used), asked = amount_text(breach, breach->asked);
    if (quota->scope == SCOPE_JOB || !breach->used)
        return arena_printf(arena, "%s, and the job needs %s", rule, asked.text);
    bool is_budget = quota->measure == MEASURE_CPU_MINUTES || quota->measure == MEASURE_GPU_MINUTES;
    return arena_printf(arena, "%s; %s %s %s, and the job needs %s", rule, used.text,
                        text_equal(used.text, "1") ? "is" : "are",
                        is_budget ? "spent or promised to running jobs" : "taken", asked.text);
}
