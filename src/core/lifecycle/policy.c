#include "core/lifecycle/policy.h"

#include "core/lifecycle/attempts.h"
#include "core/lifecycle/charges.h"
#include "core/lifecycle/preemption.h"
#include "core/lifecycle/reservations.h"
#include "core/lifecycle/starts.h"
#include "core/lifecycle/tables.h"
#include "core/lifecycle/unreserved.h"
#include "core/policy/quotas.h"

enum {
    DECAY_INTERVAL_MS = 5 * 60 * 1000
};

void policy_open(struct core *core)
{
    core->policy = xcalloc(1, sizeof *core->policy);
    /* Revisions start from the epoch, so that a listing of accounts from an earlier epoch never passes for
     * the latest. */
    ledger_init(&core->policy->ledger, core->epoch << 32);
    core->planner = planner_new(&core->inventory, &core->policy->ledger);
}

void policy_close(struct core *core)
{
    planner_free(core->planner);
    ledger_free(&core->policy->ledger);
    vector_free(&core->policy->in_grace);
    free(core->policy);
}

static bool is_due(const struct core *core, struct maybe at_ms)
{
    return at_ms.set && at_ms.value <= core->now_ms;
}

static void age_ledger(struct core *core)
{
    AUTO_ARENA struct arena scratch = { 0 };
    ledger_decay(&core->policy->ledger, core->now_ms, core->config->policy.half_life_s);
    string_vector gone = ledger_fold_labels(&core->policy->ledger, &scratch);
    vector_each (key, &gone)
        tables_save_entry(core, &usage_record_type, *key, NULL);
}

static bool is_overdrawn(const struct core *core, const struct running_job *running)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct quota_question question = {
        ON_START, running->user_usage, running->in_partition, running->size, 1, core->now_ms
    };
    breach_vector breaches = { 0 };
    bool overdrawn = false;
    quotas_check(&question, &scratch, &breaches);
    vector_each (breach, &breaches)
        overdrawn |= quota_is_budget(&breach->quota) && breach->used > breach->quota.max;
    return overdrawn;
}

/* Stops the jobs with no time limit whose budget has run out. Running jobs also free their GrpTRESRunMins as
 * time passes, without any event that would start a round. */
static void check_budgets(struct core *core)
{
    core->policy->budget_check_ms.set = false;
    list_each (link, planner_running_jobs(core->planner)) {
        const struct running_job *running = CONTAINER_OF(link, struct running_job, link);
        if (quotas_ease_with_time(running->user_usage, running->in_partition)) {
            core->plan_due = true;
            core->policy->budget_check_ms = maybe_of(core->now_ms + BUDGET_CHECK_MS);
        }
        if (running->job->state == JOB_COMPLETING || !charges_draw_on_budget(running))
            continue;
        if (is_overdrawn(core, running))
            attempts_stop(core, tables_find_job(core, running->job->id), STOP_TIME_LIMIT);
        else
            core->policy->budget_check_ms = maybe_of(core->now_ms + BUDGET_CHECK_MS);
    }
}

void policy_advance(struct core *core)
{
    struct policy *policy = core->policy;
    if (llabs(core->now_ms - policy->ledger.decayed_ms) >= DECAY_INTERVAL_MS)
        age_ledger(core);
    if (is_due(core, policy->reservation_edge_ms))
        reservations_advance(core);
    if (is_due(core, policy->budget_check_ms))
        check_budgets(core);
    if (core->plan_due)
        unreserved_revise_soon(core);
    if (is_due(core, policy->caps_due_ms))
        unreserved_revise(core);
    preemption_advance(core);
    if (!core->halted && (core->plan_due || is_due(core, planner_next_ms(core->planner, core->now_ms))))
        starts_plan(core);
}

struct maybe policy_next_advance_ms(const struct core *core)
{
    const struct policy *policy = core->policy;
    struct maybe plan_ms = core->plan_due ? maybe_of(0) : planner_next_ms(core->planner, core->now_ms);
    plan_ms.set &= !core->halted;
    struct maybe next_ms = maybe_min(maybe_min(plan_ms, preemption_next_ms(core)),
                                     maybe_min(policy->reservation_edge_ms, policy->budget_check_ms));
    next_ms = maybe_min(next_ms, policy->caps_due_ms);
    next_ms.value = MAX(next_ms.value, core->now_ms);
    return next_ms;
}

void policy_save(struct core *core)
{
    struct ledger *ledger = &core->policy->ledger;
    vector_each (user_usage, &ledger->unsaved) {
        AUTO_ARENA struct arena scratch = { 0 };
        struct usage_record record = user_usage_export(&scratch, *user_usage);
        AUTO_FREE char *key = ledger_user_usage_key(&record);
        tables_save_entry(core, &usage_record_type, key, &record);
        (*user_usage)->unsaved = false;
    }
    ledger->unsaved.count = 0;
}
