#include "model/quota.h"

#include "model/gres.h"

RECORD_TYPE(quota, FIELD(quota, scope), FIELD(quota, measure), FIELD(quota, max), FIELD(quota, gpu_type));

enum {
    FIRST_REASON = 128,
    MEASURES_PER_SCOPE = 16,
    SCOPES_PER_GROUP = 4,
};

/* Each row is a key of sacctmgr. A key takes either a list of resources, or the one measure of TRES_JOB that
 * its row names. The reasons are Slurm's, in the order of enum tres_kind. */
struct key_row {
    bool of_qos;
    enum quota_scope scope;
    enum measure measure; /* For a list, MEASURE_CPUS or MEASURE_CPU_MINUTES stands for all the resources. */
    const char *key;
    const char *reasons[TRES_JOB];
};

/* clang-format off */
static const struct key_row key_rows[] = {
    { false, SCOPE_GROUP, MEASURE_RUNNING_JOBS, "GrpJobs", { "AssocGrpJobsLimit" } },
    { false, SCOPE_GROUP, MEASURE_SUBMITTED_JOBS, "GrpSubmit", { "AssocGrpSubmitJobsLimit" } },
    { false, SCOPE_GROUP, MEASURE_WALL_MINUTES, "GrpWall", { "AssocGrpWallLimit" } },
    { false, SCOPE_GROUP, MEASURE_CPUS, "GrpTRES", {
        "AssocGrpBilling", "AssocGrpCpuLimit", "AssocGrpGRES",
        "AssocGrpMemLimit", "AssocGrpNodeLimit" } },
    { false, SCOPE_GROUP, MEASURE_CPU_MINUTES, "GrpTRESMins", {
        "AssocGrpBillingMinutes", "AssocGrpCPUMinutesLimit", "AssocGrpGRESMinutes",
        "AssocGrpMemMinutes", "AssocGrpNodeMinutes" } },
    { false, SCOPE_RUNNING, MEASURE_CPU_MINUTES, "GrpTRESRunMins", {
        "AssocGrpBillingRunMinutes", "AssocGrpCPURunMinutesLimit", "AssocGrpGRESRunMinutes",
        "AssocGrpMemRunMinutes", "AssocGrpNodeRunMinutes" } },
    { false, SCOPE_USER, MEASURE_RUNNING_JOBS, "MaxJobs", { "AssocMaxJobsLimit" } },
    { false, SCOPE_USER, MEASURE_SUBMITTED_JOBS, "MaxSubmit", { "AssocMaxSubmitJobLimit" } },
    { false, SCOPE_JOB, MEASURE_WALL_MINUTES, "MaxWall", { "AssocMaxWallDurationPerJobLimit" } },
    { false, SCOPE_JOB, MEASURE_CPUS, "MaxTRES", {
        "AssocMaxBillingPerJob", "AssocMaxCpuPerJobLimit", "AssocMaxGRESPerJob",
        "AssocMaxMemPerJob", "AssocMaxNodePerJobLimit" } },
    { false, SCOPE_JOB, MEASURE_CPU_MINUTES, "MaxTRESMins", {
        "AssocMaxBillingMinutesPerJob", "AssocMaxCpuMinutesPerJobLimit", "AssocMaxGRESMinutesPerJob",
        "AssocMaxMemMinutesPerJob", "AssocMaxNodeMinutesPerJob" } },
    { false, SCOPE_NODE, MEASURE_CPUS, "MaxTRESPerNode", {
        "AssocMaxBillingPerNode", "AssocMaxCpuPerNode", "AssocMaxGRESPerNode",
        "AssocMaxMemPerNode", NULL } },
    { true, SCOPE_GROUP, MEASURE_RUNNING_JOBS, "GrpJobs", { "QOSGrpJobsLimit" } },
    { true, SCOPE_GROUP, MEASURE_SUBMITTED_JOBS, "GrpSubmit", { "QOSGrpSubmitJobsLimit" } },
    { true, SCOPE_GROUP, MEASURE_WALL_MINUTES, "GrpWall", { "QOSGrpWallLimit" } },
    { true, SCOPE_GROUP, MEASURE_CPUS, "GrpTRES", {
        "QOSGrpBilling", "QOSGrpCpuLimit", "QOSGrpGRES",
        "QOSGrpMemLimit", "QOSGrpNodeLimit" } },
    { true, SCOPE_GROUP, MEASURE_CPU_MINUTES, "GrpTRESMins", {
        "QOSGrpBillingMinutes", "QOSGrpCPUMinutesLimit", "QOSGrpGRESMinutes",
        "QOSGrpMemoryMinutes", "QOSGrpNodeMinutes" } },
    { true, SCOPE_RUNNING, MEASURE_CPU_MINUTES, "GrpTRESRunMins", {
        "QOSGrpBillingRunMinutes", "QOSGrpCPURunMinutesLimit", "QOSGrpGRESRunMinutes",
        "QOSGrpMemoryRunMinutes", "QOSGrpNodeRunMinutes" } },
    { true, SCOPE_USER, MEASURE_RUNNING_JOBS, "MaxJobsPU", { "QOSMaxJobsPerUserLimit" } },
    { true, SCOPE_USER, MEASURE_SUBMITTED_JOBS, "MaxSubmitPU", { "QOSMaxSubmitJobPerUserLimit" } },
    { true, SCOPE_USER, MEASURE_CPUS, "MaxTRESPU", {
        "QOSMaxBillingPerUser", "QOSMaxCpuPerUserLimit", "QOSMaxGRESPerUser",
        "QOSMaxMemoryPerUser", "QOSMaxNodePerUserLimit" } },
    { true, SCOPE_ACCOUNT, MEASURE_RUNNING_JOBS, "MaxJobsPA", { "MaxJobsPerAccount" } },
    { true, SCOPE_ACCOUNT, MEASURE_SUBMITTED_JOBS, "MaxSubmitPA", { "MaxSubmitJobsPerAccount" } },
    { true, SCOPE_ACCOUNT, MEASURE_CPUS, "MaxTRESPA", {
        "MaxBillingPerAccount", "MaxCpuPerAccount", "MaxGRESPerAccount",
        "MaxMemoryPerAccount", "MaxNodePerAccount" } },
    { true, SCOPE_JOB, MEASURE_WALL_MINUTES, "MaxWall", { "QOSMaxWallDurationPerJobLimit" } },
    { true, SCOPE_JOB, MEASURE_CPUS, "MaxTRES", {
        "QOSMaxBillingPerJob", "QOSMaxCpuPerJobLimit", "QOSMaxGRESPerJob",
        "QOSMaxMemoryPerJob", "QOSMaxNodePerJobLimit" } },
    { true, SCOPE_JOB, MEASURE_CPU_MINUTES, "MaxTRESMins", {
        "QOSMaxBillingMinutesPerJob", "QOSMaxCpuMinutesPerJobLimit", "QOSMaxGRESMinutesPerJob",
        "QOSMaxMemoryMinutesPerJob", "QOSMaxNodeMinutesPerJob" } },
    { true, SCOPE_NODE, MEASURE_CPUS, "MaxTRESPerNode", {
        "QOSMaxBillingPerNode", "QOSMaxCpuPerNode", "QOSMaxGRESPerNode",
        "QOSMaxMemoryPerNode", NULL } },
    { true, SCOPE_MINIMUM, MEASURE_CPUS, "MinTRES", {
        "QOSMinBilling", "QOSMinCpuNotSatisfied", "QOSMinGRES",
        "QOSMinMemory", "QOSMinNode" } },
};
/* clang-format on */

static const struct {
    enum tres_kind kind;
    bool in_minutes;
    const char *noun;
} measures[MEASURE_COUNT] = {
    [MEASURE_RUNNING_JOBS] = { TRES_JOB, false, "running job" },
    [MEASURE_SUBMITTED_JOBS] = { TRES_JOB, false, "submitted job" },
    [MEASURE_CPUS] = { TRES_CPU, false, "CPU" },
    [MEASURE_GPUS] = { TRES_GPU, false, "GPU" },
    [MEASURE_MEMORY_MB] = { TRES_MEMORY, false, "megabyte" },
    [MEASURE_NODES] = { TRES_NODE, false, "node" },
    [MEASURE_CPU_MINUTES] = { TRES_CPU, true, "CPU-minute" },
    [MEASURE_GPU_MINUTES] = { TRES_GPU, true, "GPU-minute" },
    [MEASURE_WALL_MINUTES] = { TRES_JOB, true, "minute" },
    [MEASURE_BILLING] = { TRES_BILLING, false, "billing unit" },
    [MEASURE_BILLING_MINUTES] = { TRES_BILLING, true, "billing minute" },
    [MEASURE_MEMORY_MB_MINUTES] = { TRES_MEMORY, true, "megabyte-minute" },
    [MEASURE_NODE_MINUTES] = { TRES_NODE, true, "node-minute" },
};

enum tres_kind measure_tres(enum measure measure)
{
    return measures[measure].kind;
}

bool measure_is_minutes(enum measure measure)
{
    return measures[measure].in_minutes;
}

enum measure measure_of(enum tres_kind kind, bool in_minutes)
{
    enum measure measure = 0;
    while (measures[measure].kind != kind || measures[measure].in_minutes != in_minutes)
        measure++;
    return measure;
}

const char *tres_name(enum tres_kind kind)
{
    static const char *const names[TRES_COUNT] = { "billing", "cpu", "gres/gpu", "mem", "node" };
    return names[kind];
}

bool quota_is_like(const struct quota *one, const struct quota *other)
{
    return one->scope == other->scope && one->measure == other->measure &&
           text_equal_nocase(one->gpu_type, other->gpu_type);
}

struct maybe quota_find(const quota_vector *quotas, struct quota wanted)
{
    vector_each (quota, quotas) {
        if (quota_is_like(quota, &wanted))
            return maybe_of((int64_t)quota->max);
    }
    return (struct maybe){ 0 };
}

void quota_set(struct arena *arena, quota_vector *quotas, struct quota which, struct maybe max)
{
    quota_vector kept = { 0 };
    which.max = (uint64_t)max.value;
    vector_each (quota, quotas) {
        if (max.set || !quota_is_like(quota, &which))
            arena_push(arena, &kept, quota_is_like(quota, &which) ? which : *quota);
    }
    if (max.set && !quota_find(quotas, which).set)
        arena_push(arena, &kept, which);
    *quotas = kept;
}

bool quota_is_budget(const struct quota *quota)
{
    return quota->scope == SCOPE_GROUP && measure_is_minutes(quota->measure);
}

bool quota_is_for_group(const struct quota *quota)
{
    return quota->scope == SCOPE_GROUP || quota->scope == SCOPE_RUNNING;
}

static const char *reason_in(const struct key_row *row, enum measure measure)
{
    return row->reasons[measure_tres(measure) == TRES_JOB ? 0 : measure_tres(measure)];
}

static const struct key_row *find_row(bool of_qos, enum quota_scope scope, enum measure measure)
{
    if (measure >= MEASURE_COUNT)
        return NULL;
    enum measure listed =
        measure_tres(measure) == TRES_JOB ? measure : measure_of(TRES_CPU, measure_is_minutes(measure));
    for (const struct key_row *row = key_rows; row < key_rows + COUNT_OF(key_rows); row++) {
        if (row->of_qos == of_qos && row->scope == scope && row->measure == listed && reason_in(row, measure))
            return row;
    }
    return NULL;
}

const char *quota_key(bool of_qos, enum quota_scope scope, enum measure measure)
{
    const struct key_row *row = find_row(of_qos, scope, measure);
    return row ? row->key : NULL;
}

/* Reasons are stored. Each group of scopes has its numbers for associations, and then those for a QOS. */
uint32_t breach_reason(const struct breach *breach)
{
    uint32_t group = breach->quota.scope / SCOPES_PER_GROUP;
    uint32_t row = (2 * group + breach->of_qos) * SCOPES_PER_GROUP + breach->quota.scope % SCOPES_PER_GROUP;
    return FIRST_REASON + row * MEASURES_PER_SCOPE + breach->quota.measure;
}

const char *quota_reason_name(uint32_t reason)
{
    uint32_t index = reason - FIRST_REASON, number = index / MEASURES_PER_SCOPE;
    uint32_t half = number / SCOPES_PER_GROUP, measure = index % MEASURES_PER_SCOPE;
    const struct key_row *row =
        find_row(half % 2, half / 2 * SCOPES_PER_GROUP + number % SCOPES_PER_GROUP, measure);
    return row ? reason_in(row, measure) : NULL;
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

static const char *whom_it_allows(const struct breach *breach)
{
    switch (breach->quota.scope) {
    case SCOPE_JOB:
    case SCOPE_NODE:
        return "a job";
    case SCOPE_MINIMUM:
        return "a job no fewer than";
    case SCOPE_ACCOUNT:
        return "an account";
    case SCOPE_GROUP:
    case SCOPE_USER:
    case SCOPE_RUNNING:
        break;
    }
    return breach->of_member ? "this user" : "its users together";
}

const char *breach_text(struct arena *arena, const struct breach *breach)
{
    const struct quota *quota = &breach->quota;
    const char *rule =
        arena_printf(arena, "%s %s allows %s %" PRIu64 " %s%s%s%s%s (%s)", breach->of_qos ? "QOS" : "account",
                     breach->owner, whom_it_allows(breach), quota->max, text_or(quota->gpu_type, ""),
                     quota->gpu_type ? " " : "", measures[quota->measure].noun, text_plural(quota->max),
                     quota->scope == SCOPE_NODE ? " on each node" : "",
                     quota_key(breach->of_qos, quota->scope, quota->measure));
    struct short_text used = amount_text(breach, breach->used), asked = amount_text(breach, breach->asked);
    const char *otherwise = !breach->is_avoidable             ? ""
                            : quota->measure == MEASURE_NODES ? ", unless it fits beside the jobs on those"
                                                              : ", unless it gets another type of GPU";
    if (!breach->used)
        return arena_printf(arena, "%s, and the job needs %s%s", rule, asked.text, otherwise);
    return arena_printf(arena, "%s; %s %s %s, and the job needs %s%s", rule, used.text,
                        text_equal(used.text, "1") ? "is" : "are",
                        quota_is_budget(quota)          ? "spent or promised to running jobs"
                        : quota->scope == SCOPE_RUNNING ? "promised to running jobs"
                                                        : "taken",
                        asked.text, otherwise);
}
