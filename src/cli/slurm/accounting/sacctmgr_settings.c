/* This file reads the KEY=VALUE settings of `sacctmgr add` and `modify`. A value of -1 removes a limit. */
#include "cli/slurm/accounting/sacctmgr.h"

#include "base/duration.h"
#include "base/size.h"

#include <string.h>

static bool is_one_of(struct arena *arena, const char *key, const char *names)
{
    string_vector list = text_split(arena, names, ",");
    vector_each (name, &list) {
        if (text_equal_nocase(key, *name))
            return true;
    }
    return false;
}

static bool read_count(const struct term *term, uint32_t cleared, uint32_t *count, struct error *err)
{
    *count = cleared;
    return text_equal(term->value, "-1") || number_parse_u32(term->value, count) ||
           error_set(err, ERR_SYNTAX,
                     "Invalid value for %s: \"%.40s\"; give a whole number, or -1 to clear it", term->key,
                     term->value);
}

static bool read_amount(const char *key, const char *text, enum measure measure, struct maybe *max,
                        struct error *err)
{
    uint64_t amount = 0;
    int64_t seconds = 0;
    *max = (struct maybe){ 0 };
    if (text_equal(text, "-1"))
        return true;
    if (measure == MEASURE_WALL_MINUTES) {
        if (!duration_parse_limit(text, &seconds, err))
            return error_wrap(err, "%s", key);
        *max = (struct maybe){ seconds < DURATION_UNLIMITED, seconds / 60 };
        return true;
    }
    bool read =
        measure == MEASURE_MEMORY_MB ? size_parse(text, MIB, &amount, err) : number_parse_u64(text, &amount);
    *max = maybe_of(
        (int64_t)(measure == MEASURE_MEMORY_MB ? number_divide_up(amount, MIB) : MIN(amount, INT64_MAX)));
    return read || error_set(err, ERR_SYNTAX,
                             "Invalid value for %s: \"%.40s\"; give an amount, or -1 to clear it", key, text);
}

/* Most keys limit the one measure `first`. A key that also has `last` takes a list such as cpu=4,mem=8G,
 * which may name any measure from `first` to `last`. */
static const struct quota_key {
    const char *names;
    enum quota_scope scope;
    enum measure first, last;
} quota_keys[] = {
    { "GrpJobs", SCOPE_GROUP, MEASURE_RUNNING_JOBS },
    { "GrpSubmit,GrpSubmitJobs", SCOPE_GROUP, MEASURE_SUBMITTED_JOBS },
    { "GrpTRES", SCOPE_GROUP, MEASURE_CPUS, MEASURE_NODES },
    { "GrpTRESMins", SCOPE_GROUP, MEASURE_CPU_MINUTES, MEASURE_GPU_MINUTES },
    { "GrpCPUs", SCOPE_GROUP, MEASURE_CPUS },
    { "GrpMem,GrpMemory", SCOPE_GROUP, MEASURE_MEMORY_MB },
    { "GrpNodes", SCOPE_GROUP, MEASURE_NODES },
    { "GrpCPUMins", SCOPE_GROUP, MEASURE_CPU_MINUTES },
    { "MaxJobs,MaxJobsPU,MaxJobsPerUser", SCOPE_USER, MEASURE_RUNNING_JOBS },
    { "MaxSubmit,MaxSubmitJobs,MaxSubmitPU,MaxSubmitJobsPU,MaxSubmitJobsPerUser", SCOPE_USER,
      MEASURE_SUBMITTED_JOBS },
    { "MaxTRESPU,MaxTRESPerUser", SCOPE_USER, MEASURE_CPUS, MEASURE_NODES },
    { "MaxCPUsPU,MaxCPUsPerUser", SCOPE_USER, MEASURE_CPUS },
    { "MaxNodesPU,MaxNodesPerUser", SCOPE_USER, MEASURE_NODES },
    { "MaxJobsPA,MaxJobsPerAccount", SCOPE_ACCOUNT, MEASURE_RUNNING_JOBS },
    { "MaxSubmitPA,MaxSubmitJobsPA,MaxSubmitJobsPerAccount", SCOPE_ACCOUNT, MEASURE_SUBMITTED_JOBS },
    { "MaxTRESPA,MaxTRESPerAccount", SCOPE_ACCOUNT, MEASURE_CPUS, MEASURE_NODES },
    { "MaxTRES,MaxTRESPJ,MaxTRESPerJob", SCOPE_JOB, MEASURE_CPUS, MEASURE_NODES },
    { "MaxTRESMins,MaxTRESMinsPerJob", SCOPE_JOB, MEASURE_CPU_MINUTES, MEASURE_GPU_MINUTES },
    { "MaxCPUs,MaxCPUsPerJob", SCOPE_JOB, MEASURE_CPUS },
    { "MaxNodes,MaxNodesPerJob", SCOPE_JOB, MEASURE_NODES },
    { "MaxCPUMins,MaxCPUMinsPerJob", SCOPE_JOB, MEASURE_CPU_MINUTES },
    { "MaxWall,MaxWallDuration,MaxWallDurationPerJob", SCOPE_JOB, MEASURE_WALL_MINUTES },
};

static bool set_quota(struct arena *arena, const struct term *term, enum quota_scope scope,
                      enum measure measure, quota_vector *quotas, struct error *err)
{
    struct maybe max;
    if (!read_amount(term->key, text_or(term->value, ""), measure, &max, err))
        return false;
    quota_set(arena, quotas, scope, measure, max);
    return true;
}

static bool set_resources(struct arena *arena, const struct term *term, const struct quota_key *key,
                          quota_vector *quotas, struct error *err)
{
    string_vector items = text_split(arena, term->value, ",");
    vector_each (item, &items) {
        struct term part = term_read(arena, *item);
        enum measure measure = key->first;
        while (measure <= key->last && !text_equal_nocase(part.key, quota_resource(measure)))
            measure++;
        if (measure > key->last)
            return error_set(
                err, ERR_UNSUPPORTED, "%s cannot limit \"%.40s\"; write cpu=N%s", term->key, part.key,
                key->first == MEASURE_CPUS ? ", gres/gpu=N, mem=SIZE or node=N" : " or gres/gpu=N");
        if (!set_quota(arena, &part, key->scope, measure, quotas, err))
            return false;
    }
    return true;
}

static bool apply_quota(struct arena *arena, const struct term *term, bool of_qos, quota_vector *quotas,
                        struct error *err)
{
    for (const struct quota_key *key = quota_keys; key < quota_keys + COUNT_OF(quota_keys); key++) {
        if (!is_one_of(arena, term->key, key->names))
            continue;
        if (term->sign)
            return error_set(err, ERR_SYNTAX, "%s takes no %c=; give the new limit", term->key, term->sign);
        if (!quota_key(of_qos, key->scope, key->first))
            return error_set(err, ERR_UNSUPPORTED,
                             "%s is a limit of a QOS; for a user or an account, set GrpTRES or GrpJobs",
                             term->key);
        return key->last ? set_resources(arena, term, key, quotas, err)
                         : set_quota(arena, term, key->scope, key->first, quotas, err);
    }
    return error_set(err, ERR_UNSUPPORTED,
                     "Unknown option: %.60s; rota takes %s, MaxJobs, MaxSubmit, MaxTRES, MaxTRESMins, "
                     "MaxWall, GrpJobs, GrpSubmit, GrpTRES, GrpTRESMins and RawUsage=0",
                     term->key,
                     of_qos ? "Priority, Preempt, PreemptMode, GraceTime, MaxTRESPerUser, MaxTRESPerAccount"
                            : "Parent, Fairshare, DefaultAccount, QOS, DefaultQOS");
}

static bool apply_qos_list(struct arena *arena, const struct term *term, const char *inherited,
                           struct association *association, struct error *err)
{
    association->qos =
        term_change_list(arena, text_or(association->qos, text_or(inherited, DEFAULT_QOS)), term);
    return association->qos || !term->sign ||
           error_set(err, ERR_QOS, "that would leave no QOS at all; set MaxSubmit=0 to keep a user out");
}

bool setting_apply(struct arena *arena, const struct term *term, const char *inherited_qos,
                   struct association *association, struct error *err)
{
    bool is_account = !association->uid.set;
    if (is_one_of(arena, term->key, "Fairshare,Share,Shares"))
        return read_count(term, 1, &association->shares, err);
    if (is_one_of(arena, term->key, "QOS,QOSLevel"))
        return apply_qos_list(arena, term, inherited_qos, association, err);
    if (text_equal_nocase(term->key, "AdminLevel"))
        return text_equal_nocase(term->value, "None") ||
               error_set(err, ERR_UNSUPPORTED,
                         "AdminLevel is not kept here; name operators with Operators= in the configuration");
    if (is_one_of(arena, term->key, "DefaultQOS,DefQOS"))
        association->default_qos = *term->value && !text_equal(term->value, "-1") ? term->value : NULL;
    else if (is_account && term_abbreviates(term->key, "Description", 3))
        association->description = term->value;
    else if (is_account && term_abbreviates(term->key, "Organization", 1))
        association->organization = term->value;
    else if (is_account && text_equal_nocase(term->key, "Parent") &&
             !text_equal(association->account, ROOT_ACCOUNT))
        association->parent = term->value;
    else
        return apply_quota(arena, term, false, &association->quotas, err);
    return true;
}

static bool read_grace(const struct term *term, uint32_t *grace_s, struct error *err)
{
    int64_t seconds = 0;
    if (!strchr(term->value, ':'))
        return read_count(term, 0, grace_s, err);
    bool read = duration_parse(term->value, &seconds, err);
    *grace_s = (uint32_t)MIN(seconds, UINT32_MAX);
    return read;
}

bool setting_apply_to_qos(struct arena *arena, const struct term *term, struct qos *qos, struct error *err)
{
    if (term_abbreviates(term->key, "Priority", 4))
        return read_count(term, 0, &qos->priority, err);
    if (text_equal_nocase(term->key, "GraceTime"))
        return read_grace(term, &qos->grace_s, err);
    if (text_equal_nocase(term->key, "PreemptMode"))
        return preempt_mode_parse(term->value, &qos->preempt_mode, err);
    if (text_equal_nocase(term->key, "Flags"))
        return is_one_of(arena, term->value, "DenyOnLimit,NoDecay,-1") || !*term->value ||
               error_set(err, ERR_UNSUPPORTED,
                         "Flags=%.60s is not supported; every QOS acts as with DenyOnLimit and NoDecay",
                         term->value);
    if (text_equal_nocase(term->key, "Preempt"))
        qos->preempts = term_change_list(arena, qos->preempts, term);
    else if (term_abbreviates(term->key, "Description", 3))
        qos->description = term->value;
    else
        return apply_quota(arena, term, true, &qos->quotas, err);
    return true;
}
