/* policy.c: reads the settings that decide which job goes first, and which job is preempted. */
#include "model/config/loader.h"

#include "base/duration.h"

#define YEAR_S (INT64_C(365) * 24 * 3600)

static bool set_either(const struct assignment *to, const char *no, const char *yes, struct error *err)
{
    *(bool *)to->field = key_value_in(to, yes);
    return key_value_in(to, yes) || key_value_in(to, no) ||
           error_set(err, ERR_CONFIG, "cannot use \"%.40s\"; write %s or %s", to->value, yes, no);
}

bool policy_set_priority_type(const struct assignment *to, struct error *err)
{
    return set_either(to, "priority/multifactor", "priority/basic", err);
}

bool policy_set_scheduler_type(const struct assignment *to, struct error *err)
{
    return set_either(to, "sched/builtin", "sched/backfill", err);
}

bool policy_set_span(const struct assignment *to, struct error *err)
{
    return duration_parse(to->value, to->field, err) &&
           (*(int64_t *)to->field <= 10 * YEAR_S ||
            error_set(err, ERR_CONFIG, "cannot use \"%.40s\"; give at most ten years", to->value));
}

/* The field says that the factor is off. */
bool policy_set_weight(const struct assignment *to, struct error *err)
{
    uint32_t weight = 0;
    struct assignment to_weight = *to;
    to_weight.field = &weight;
    if (!key_set_count(&to_weight, err))
        return false;
    *(bool *)to->field = !weight;
    return !weight ||
           key_ignore(to, "only 0 counts, and turns the factor off; FairShareDelay and JobSizeDelay weigh",
                      err);
}

bool policy_set_priority_flags(const struct assignment *to, struct error *err)
{
    (void)err;
    string_vector words = text_split(to->arena, to->value, ",");
    *(bool *)to->field = false;
    vector_each (word, &words) {
        if (text_equal_nocase(*word, "MAX_TRES"))
            *(bool *)to->field = true;
        else if (!text_equal_nocase(*word, "FAIR_TREE"))
            loader_warn(to->loader, "%s=%.40s has no effect: only MAX_TRES changes anything", to->name,
                        *word);
    }
    return true;
}

bool policy_set_exempt_time(const struct assignment *to, struct error *err)
{
    struct assignment none = *to;
    none.value = "0";
    return policy_set_span(key_value_unlimited(to) ? &none : to, err);
}

bool policy_set_enforcement(const struct assignment *to, struct error *err)
{
    string_vector words = text_split(to->arena, to->value, ",");
    *(bool *)to->field = false;
    vector_each (word, &words) {
        const struct assignment one = { .value = *word };
        if (key_value_in(&one, "wckeys"))
            return error_set(err, ERR_UNSUPPORTED,
                             "wckeys is refused, because rota would take any wckey; remove the word, and "
                             "check wckeys in SubmitHook");
        if (key_value_in(&one, "nojobs,nosteps"))
            loader_warn(to->loader,
                        "%s=%s has no effect: every job is recorded; PurgeJobAfter limits for how long",
                        to->name, *word);
        else if (key_value_in(&one, "associations,limits,qos,safe,all,1,2"))
            *(bool *)to->field = true;
        else if (!key_value_in(&one, "none,0"))
            return error_set(err, ERR_CONFIG, "cannot use \"%.40s\"; write associations or none", *word);
    }
    return true;
}

bool policy_set_preempt_type(const struct assignment *to, struct error *err)
{
    for (enum preempt_basis basis = PREEMPT_NEVER; basis <= PREEMPT_BY_QOS; basis++) {
        if (key_value_in(to, preempt_basis_name(basis))) {
            *(enum preempt_basis *)to->field = basis;
            return true;
        }
    }
    return error_set(err, ERR_CONFIG,
                     "cannot use \"%.40s\"; write preempt/none, preempt/partition_prio or preempt/qos",
                     to->value);
}

bool policy_set_preempt_mode(const struct assignment *to, struct error *err)
{
    if (key_value_in(to, "GANG"))
        return key_ignore(to, "jobs never take turns on a CPU; write SUSPEND, REQUEUE or CANCEL", err);
    if (to->loader)
        to->loader->preempt_place = to->loader->place;
    return preempt_mode_parse(to->value, to->field, err);
}

const char *preempt_basis_name(enum preempt_basis basis)
{
    static const char *const names[] = { "preempt/none", "preempt/partition_prio", "preempt/qos" };
    return names[basis];
}

bool policy_finish(struct loader *loader, struct error *err)
{
    struct config *config = loader->config;
    if (config->policy.ignores_fair_share)
        config->policy.fair_share_delay_s = 0;
    if (config->policy.ignores_size)
        config->policy.size_delay_s = 0;
    bool has_mode = config->policy.preempt_mode > PREEMPT_OFF;
    vector_each (partition, &config->partitions)
        has_mode |= partition->preempt_mode > PREEMPT_OFF;
    if (!has_mode || config->policy.preempt_basis != PREEMPT_NEVER)
        return true;
    loader->place = loader->preempt_place;
    return error_set(err, ERR_CONFIG,
                     "PreemptMode is set, but nothing says who may preempt; add "
                     "PreemptType=preempt/partition_prio or PreemptType=preempt/qos");
}
