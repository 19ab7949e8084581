#include "core/site_scripts.h"

#include "core/lifecycle/attempts.h"
#include "core/lifecycle/messages.h"
#include "core/lifecycle/pending.h"
#include "core/lifecycle/tables.h"

bool core_awaits_prolog(const struct job *job)
{
    return job->allocation && job->allocation->awaits_prolog && !job->allocation->stop_cause;
}

u64_vector core_list_awaiting_prolog(const struct core *core, struct arena *arena)
{
    u64_vector ids = { 0 };
    vector_each (slot, &core->slots) {
        if (slot->job && core_awaits_prolog(&slot->job->record))
            arena_push(arena, &ids, slot->job->record.id);
    }
    return ids;
}

void core_controller_prolog_ended(struct core *core, int64_t now_ms, const struct run_id *run,
                                  bool has_succeeded)
{
    tables_begin_event(core, now_ms);
    struct live_job *job = tables_find_job(core, run->job);
    if (!job || job->record.attempt != run->attempt || !core_awaits_prolog(&job->record))
        return;
    tables_touch_job(core, job);
    if (has_succeeded) {
        job->attempt->record->awaits_prolog = false;
        messages_send_desired_states(core, job);
    } else if (job->record.requeueable) {
        /* Without the hold, a script that always fails would requeue the job without end. */
        job->record.hold_cause = HOLD_CAUSE_PROLOG;
        job->record.hold = job->record.hold ? job->record.hold : HOLD_USER;
        attempts_stop(core, job, STOP_REQUEUE);
    } else {
        attempts_stop(core, job, STOP_CANCEL);
    }
    pending_settle(core);
}

struct submitter_view core_view_submitter(const struct core *core, const struct caller *caller,
                                          const struct job_spec *spec, struct arena *arena)
{
    struct submitter_view view = { 0 };
    vector_each (partition, &core->inventory.partitions) {
        const struct partition *settings = &partition->settings;
        bool is_open = !settings->root_only &&
                       (!settings->allow_groups || caller_find_group(caller, &settings->allow_gids).set);
        if (is_open || spec->uid == 0)
            arena_push(arena, &view.partitions, *settings);
    }
    const struct live_association *member = map_get_id(&core->policy->ledger.default_accounts, spec->uid);
    view.default_account = member ? member->record->account : NULL;
    if (spec->account)
        member = ledger_find_association(&core->policy->ledger, spec->account, maybe_of(spec->uid));
    for (; member && !view.default_qos; member = member->parent)
        view.default_qos = member->record->default_qos;
    return view;
}
