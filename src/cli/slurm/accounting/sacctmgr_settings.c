/* This file reads the KEY=VALUE settings of `sacctmgr add` and `modify`. A value of -1 removes a limit. */
#include "cli/slurm/accounting/sacctmgr.h"

#include "base/duration.h"
#include "base/size.h"

#include <string.h>

static bool abbreviates_one_of(struct arena *arena, const char *key, const char *names)
{
    string_vector list = text_split(arena, names, ",");
    vector_each (name, &list) {
        if (term_abbreviates(key, *name, 4))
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
    bool of_memory = measure_tres(measure) == TRES_MEMORY;
    bool read = of_memory ? size_parse(text, MIB, &amount, err) : number_parse_u64(text, &amount);
    *max = maybe_of((int64_t)(of_memory ? number_divide_up(amount, MIB) : MIN(amount, INT64_MAX)));
    return read || error_set(err, ERR_SYNTAX,
                             "Invalid value for %s: \"%.40s\"; give an amount, or -1 to clear it", key, text);
}

/* A key either limits its one measure, or takes a list such as cpu=4,mem=8G. A list is in minutes if the
 * measure is. A shortened key means the first row that has a name which starts with it. */
static const struct quota_key {
    const char *names;
    enum quota_scope scope;
    enum measure measure;
    bool takes_list;
} quota_keys[] = {
    { "GrpJobs", SCOPE_GROUP, MEASURE_RUNNING_JOBS },
    { "GrpSubmitJobs", SCOPE_GROUP, MEASURE_SUBMITTED_JOBS },
    { "GrpTRES", SCOPE_GROUP, MEASURE_CPUS, true },
    { "GrpTRESMins", SCOPE_GROUP, MEASURE_CPU_MINUTES, true },
    { "GrpTRESRunMins", SCOPE_RUNNING, MEASURE_CPU_MINUTES, true },
    { "GrpWall", SCOPE_GROUP, MEASURE_WALL_MINUTES },
    { "GrpCPUs", SCOPE_GROUP, MEASURE_CPUS },
    { "GrpMemory", SCOPE_GROUP, MEASURE_MEMORY_MB },
    { "GrpNodes", SCOPE_GROUP, MEASURE_NODES },
    { "GrpCPUMins", SCOPE_GROUP, MEASURE_CPU_MINUTES },
    { "GrpCPURunMins", SCOPE_RUNNING, MEASURE_CPU_MINUTES },
    { "MaxTRESPerJob,MaxTRESPJ", SCOPE_JOB, MEASURE_CPUS, true },
    { "MaxTRESMinsPerJob,MaxTRESMinsPJ", SCOPE_JOB, MEASURE_CPU_MINUTES, true },
    { "MaxTRESPerNode,MaxTRESPN", SCOPE_NODE, MEASURE_CPUS, true },
    { "MaxCPUsPerJob", SCOPE_JOB, MEASURE_CPUS },
    { "MaxNodesPerJob", SCOPE_JOB, MEASURE_NODES },
    { "MaxCPUMinsPerJob", SCOPE_JOB, MEASURE_CPU_MINUTES },
    { "MaxWallDurationPerJob", SCOPE_JOB, MEASURE_WALL_MINUTES },
    { "MaxJobsPerUser,MaxJobsPU", SCOPE_USER, MEASURE_RUNNING_JOBS },
    { "MaxSubmitJobsPerUser,MaxSubmitJobsPU,MaxSubmitPU", SCOPE_USER, MEASURE_SUBMITTED_JOBS },
    { "MaxTRESPerUser,MaxTRESPU", SCOPE_USER, MEASURE_CPUS, true },
    { "MaxCPUsPerUser,MaxCPUsPU", SCOPE_USER, MEASURE_CPUS },
    { "MaxNodesPerUser,MaxNodesPU", SCOPE_USER, MEASURE_NODES },
    { "MaxJobsPerAccount,MaxJobsPA", SCOPE_ACCOUNT, MEASURE_RUNNING_JOBS },
    { "MaxSubmitJobsPerAccount,MaxSubmitJobsPA,MaxSubmitPA", SCOPE_ACCOUNT, MEASURE_SUBMITTED_JOBS },
    { "MaxTRESPerAccount,MaxTRESPA", SCOPE_ACCOUNT, MEASURE_CPUS, true },
    { "MinTRESPerJob", SCOPE_MINIMUM, MEASURE_CPUS, true },
    { "MinCPUsPerJob", SCOPE_MINIMUM, MEASURE_CPUS },
};

static bool set_quota(struct arena *arena, const struct term *term, struct quota which, quota_vector *quotas,
                      struct error *err)
{
    struct maybe max;
    if (!read_amount(term->key, text_or(term->value, ""), which.measure, &max, err))
        return false;
    quota_set(arena, quotas, which, max);
    return true;
}

static bool set_resources(struct arena *arena, const struct term *term, const struct quota_key *key,
                          quota_vector *quotas, struct error *err)
{
    string_vector items = text_split(arena, term->value, ",");
    vector_each (item, &items) {
        struct term part = term_read(arena, *item);
        const char *type = text_after_nocase(part.key, "gres/gpu:");
        enum tres_kind kind = type ? TRES_GPU : 0;
        while (!type && kind < TRES_JOB && !text_equal_nocase(part.key, tres_name(kind)))
            kind++;
        if (kind == TRES_JOB || (kind == TRES_NODE && key->scope == SCOPE_NODE))
            return error_set(
                err, ERR_UNSUPPORTED,
                "%s cannot limit \"%.40s\"; write cpu=N, mem=SIZE, node=N, billing=N, gres/gpu=N or "
                "gres/gpu:TYPE=N",
                term->key, part.key);
        struct quota which = { key->scope, measure_of(kind, measure_is_minutes(key->measure)),
                               .gpu_type = type };
        if (!set_quota(arena, &part, which, quotas, err))
            return false;
    }
    return true;
}

static bool apply_quota(struct arena *arena, const struct term *term, bool of_qos, quota_vector *quotas,
                        struct error *err)
{
    for (const struct quota_key *key = quota_keys; key < quota_keys + COUNT_OF(quota_keys); key++) {
        if (!abbreviates_one_of(arena, term->key, key->names))
            continue;
        if (term->sign)
            return error_set(err, ERR_SYNTAX, "%s takes no %c=; give the new limit", term->key, term->sign);
        if (!quota_key(of_qos, key->scope, key->measure))
            return error_set(err, ERR_UNSUPPORTED,
                             "%s is a limit of a QOS; for a user or an account, set GrpTRES or GrpJobs",
                             term->key);
        return key->takes_list
                   ? set_resources(arena, term, key, quotas, err)
                   : set_quota(arena, term, (struct quota){ key->scope, key->measure }, quotas, err);
    }
    return error_set(
        err, ERR_UNSUPPORTED,
        "Unknown option: %.60s; rota takes %s, Priority, MaxJobs, MaxSubmit, MaxTRES, MaxTRESMins, "
        "MaxTRESPerNode, MaxWall, GrpJobs, GrpSubmit, GrpTRES, GrpTRESMins, GrpTRESRunMins, GrpWall and "
        "RawUsage=0",
        term->key,
        of_qos ? "Preempt, PreemptMode, GraceTime, UsageFactor, MinTRES, MaxTRESPU, MaxTRESPA"
               : "Parent, Fairshare, DefaultAccount, QOS, DefaultQOS");
}

/* Each name may have a sign of its own, as in QOS=+high,-low. */
static bool apply_qos_list(struct arena *arena, const struct term *term, const char *inherited,
                           struct association *association, struct error *err)
{
    const char *list = text_or(association->qos, text_or(inherited, DEFAULT_QOS));
    bool has_signs = *term->value && strchr("+-", *term->value) && !text_equal(term->value, "-1");
    string_vector names = text_split(arena, has_signs ? term->value : NULL, ",");
    vector_each (name, &names) {
        bool has_sign = strchr("+-", **name);
        list = term_change_list(arena, list,
                                &(struct term){ term->key, *name + has_sign, **name == '-' ? '-' : '+' });
    }
    association->qos = has_signs                       ? list
                       : text_equal(term->value, "-1") ? NULL
                                                       : term_change_list(arena, list, term);
    return association->qos || !(term->sign || has_signs) ||
           error_set(err, ERR_QOS, "that would leave no QOS at all; set MaxSubmit=0 to keep a user out");
}

static bool apply_shares(const struct term *term, struct association *association, struct error *err)
{
    association->shares = 1;
    association->shares_parent =
        text_equal_nocase(term->value, "parent") || text_equal(term->value, SHARES_OF_PARENT);
    return association->shares_parent || read_count(term, 1, &association->shares, err);
}

static bool apply_priority(const struct term *term, struct association *association, struct error *err)
{
    uint32_t priority;
    bool read = read_count(term, 0, &priority, err);
    association->priority = (struct maybe){ !text_equal(term->value, "-1"), priority };
    return read;
}

bool setting_apply(struct arena *arena, const struct term *term, const char *inherited_qos,
                   struct association *association, struct error *err)
{
    bool is_account = !association->uid.set;
    if (term_abbreviates(term->key, "Fairshare", 1) || term_abbreviates(term->key, "Shares", 1))
        return apply_shares(term, association, err);
    if (term_abbreviates(term->key, "Priority", 2))
        return apply_priority(term, association, err);
    if (term_abbreviates(term->key, "QOSLevel", 1))
        return apply_qos_list(arena, term, inherited_qos, association, err);
    if (term_abbreviates(term->key, "AdminLevel", 2))
        return text_equal_nocase(term->value, "None") || !maybe_or(association->uid, 1) ||
               error_set(err, ERR_UNSUPPORTED,
                         "AdminLevel is not kept here; name operators with Operators= in the configuration");
    if (term_abbreviates(term->key, "DefaultQOS", 8) || text_equal_nocase(term->key, "DefQOS"))
        association->default_qos = *term->value && !text_equal(term->value, "-1") ? term->value : NULL;
    else if (is_account && term_abbreviates(term->key, "Description", 3))
        association->description = term->value;
    else if (is_account && term_abbreviates(term->key, "Organization", 1))
        association->organization = term->value;
    else if (is_account && term_abbreviates(term->key, "Parent", 2) &&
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

static bool apply_usage_factor(const struct term *term, struct qos *qos, struct error *err)
{
    char *end;
    double factor = strtod(term->value, &end);
    qos->usage_factor_millionths = (struct maybe){ 0 };
    if (text_equal(term->value, "-1"))
        return true;
    if (end == term->value || *end || !(factor >= 0 && factor < 1e9))
        return error_set(err, ERR_SYNTAX,
                         "Invalid value for %s: \"%.40s\"; give a number such as 0.5, or -1 to clear it",
                         term->key, term->value);
    qos->usage_factor_millionths = maybe_of((int64_t)(factor * 1e6 + 0.5));
    return true;
}

static bool apply_flags(struct arena *arena, const struct term *term, struct qos *qos, struct error *err)
{
    static const char *const known[] = { "DenyOnLimit", "NoDecay", "UsageFactorSafe" };
    string_vector given = text_split(arena, text_equal(term->value, "-1") ? NULL : term->value, ",");
    vector_each (flag, &given) {
        size_t i = 0;
        while (i < COUNT_OF(known) && !text_equal_nocase(*flag, known[i]))
            i++;
        if (i == COUNT_OF(known))
            return error_set(err, ERR_UNSUPPORTED,
                             "Flags=%.60s is not supported; every QOS acts as with DenyOnLimit, NoDecay and "
                             "UsageFactorSafe",
                             *flag);
        *flag = known[i];
    }
    qos->flags = term_change_list(arena, qos->flags,
                                  &(struct term){ term->key, text_join(arena, &given, ","), term->sign });
    return true;
}

bool setting_apply_to_qos(struct arena *arena, const struct term *term, struct qos *qos, struct error *err)
{
    if (term_abbreviates(term->key, "Priority", 3))
        return read_count(term, 0, &qos->priority, err);
    if (term_abbreviates(term->key, "GraceTime", 3))
        return read_grace(term, &qos->grace_s, err);
    if (term_abbreviates(term->key, "PreemptMode", 8))
        return preempt_mode_parse(term->value, &qos->preempt_mode, err);
    if (term_abbreviates(term->key, "UsageFactor", 6))
        return apply_usage_factor(term, qos, err);
    if (term_abbreviates(term->key, "Flags", 2))
        return apply_flags(arena, term, qos, err);
    if (text_equal_nocase(term->key, "Preempt"))
        qos->preempts = term_change_list(arena, qos->preempts, term);
    else if (term_abbreviates(term->key, "Description", 3))
        qos->description = term->value;
    else
        return apply_quota(arena, term, true, &qos->quotas, err);
    return true;
}
