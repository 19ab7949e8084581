#include "core/lifecycle/policy.h"

#include "core/accounting.h"
#include "core/lifecycle/policy_state.h"

enum {
    FADE_EVERY_MS = 5 * 60 * 1000
};

void policy_open(struct core *core)
{
    core->policy = xcalloc(1, sizeof *core->policy);
    /* A listing from an earlier epoch must never pass for the latest. */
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

void core_note_time(struct core *core, int64_t now_ms)
{
    core_begin(core, now_ms);
}

static bool is_due(const struct core *core, struct maybe at_ms)
{
    return at_ms.set && at_ms.value <= core->now_ms;
}

static void age_ledger(struct core *core)
{
    AUTO_ARENA struct arena scratch = { 0 };
    ledger_fade(&core->policy->ledger, core->now_ms, core->config->policy.half_life_s);
    string_vector gone = ledger_fold_labels(&core->policy->ledger, &scratch);
    vector_each (key, &gone)
        core_save_entry(core, &usage_record_type, *key, NULL);
}

void policy_advance(struct core *core)
{
    struct policy *policy = core->policy;
    if (llabs(core->now_ms - policy->ledger.faded_ms) >= FADE_EVERY_MS)
        age_ledger(core);
    if (is_due(core, policy->reservation_edge_ms))
        reservations_advance(core);
    if (is_due(core, policy->budget_check_ms))
        charges_check_budgets(core);
    if (core->plan_due)
        unreserved_revise_soon(core);
    if (is_due(core, policy->caps_due_ms))
        unreserved_revise(core);
    preemption_advance(core);
    if (!core->halted && (core->plan_due || is_due(core, planner_next_ms(core->planner, core->now_ms))))
        pending_plan(core);
}

struct maybe policy_next_advance_ms(const struct core *core)
{
    const struct policy *policy = core->policy;
    struct maybe plan_ms = core->plan_due ? maybe_of(0) : planner_next_ms(core->planner, core->now_ms);
    plan_ms.set &= !core->halted;
    struct maybe next_ms = sooner(sooner(plan_ms, preemption_next_ms(core)),
                                  sooner(policy->reservation_edge_ms, policy->budget_check_ms));
    next_ms = sooner(next_ms, policy->caps_due_ms);
    next_ms.value = MAX(next_ms.value, core->now_ms);
    return next_ms;
}

void policy_save(struct core *core)
{
    struct ledger *ledger = &core->policy->ledger;
    vector_each (user_usage, &ledger->unsaved) {
        struct usage_record record = user_usage_export(*user_usage);
        AUTO_FREE char *key = ledger_user_usage_key(record.uid, record.account, record.qos);
        core_save_entry(core, &usage_record_type, key, &record);
        (*user_usage)->unsaved = false;
    }
    ledger->unsaved.count = 0;
}
