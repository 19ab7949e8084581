#include "core/lifecycle/access.h"

#include "base/text.h"
#include "core/lifecycle/admission.h"
#include "core/lifecycle/groups.h"
#include "core/lifecycle/jobs.h"
#include "core/lifecycle/queueing.h"
#include "core/lifecycle/reservations.h"
#include "core/lifecycle/specs.h"
#include "core/lifecycle/tables.h"

/* A partition that is missing or not up keeps its waiting jobs. The planner gives those jobs their reason. */
static bool check_partition(const struct core *core, const struct job_spec *spec, const char *name,
                            struct error *err)
{
    const struct live_partition *partition = inventory_find_partition(&core->inventory, name);
    if (!partition)
        return true;
    struct partition settings = partition->settings;
    settings.state = PARTITION_UP;
    /* The owner's groups are unknown here, so the check is made as an operator, and groups.c deals with
     * groups. */
    return admission_check_partition(core, &(struct caller){ .is_operator = true }, spec, &settings, err) &&
           groups_check_operator(core, spec, &settings, err);
}

static bool drop_closed_partitions(const struct core *core, struct job_spec *spec, struct arena *arena,
                                   struct error *err)
{
    string_vector named = text_split(arena, spec->partition, ","), open = { 0 };
    vector_each (name, &named) {
        if (check_partition(core, spec, *name, err))
            arena_push(arena, &open, *name);
    }
    if (open.count && open.count < named.count)
        spec->partition = text_join(arena, &open, ",");
    return open.count || !named.count;
}

/* Root may use any account, so a job of root's that names none escapes nothing, and stays in the root
 * account. */
static bool settle_membership(const struct core *core, struct job_spec *spec, struct arena *arena,
                              struct error *err)
{
    bool stays_in_root = spec->uid == 0 && !spec->account;
    spec->account = stays_in_root ? ROOT_ACCOUNT : spec->account;
    bool is_allowed = admission_settle_membership(core, spec, arena, err);
    spec->account = stays_in_root ? NULL : spec->account;
    return is_allowed;
}

enum job_reason access_check(struct core *core, struct job_spec *spec, struct arena *arena, struct error *err)
{
    inventory_lay_out(&core->inventory);
    ledger_link(&core->policy->ledger);
    if (!settle_membership(core, spec, arena, err))
        return err->code == ERR_QOS ? REASON_INVALID_QOS : REASON_INVALID_ACCOUNT;
    /* The planner has its own reason for a job whose reservation has gone. */
    if (!reservations_admit(core, spec, arena, err) && err->code == ERR_RESERVATION_ACCESS)
        return REASON_ACCESS_DENIED;
    return drop_closed_partitions(core, spec, arena, err) ? REASON_NONE : REASON_ACCESS_DENIED;
}

static bool has_moved(const struct job_spec *checked, const struct job_spec *present)
{
    return !text_equal(checked->account, present->account) || !text_equal(checked->qos, present->qos) ||
           !text_equal(checked->partition, present->partition) ||
           !text_equal(checked->member_partition, present->member_partition);
}

static void remember(const struct core *core, struct shared_spec *shared, enum job_reason reason)
{
    shared->access_revision = core->access_revision;
    shared->access_reason = reason;
}

enum job_reason access_apply(struct core *core, struct live_job *job)
{
    if (job->spec->access_revision == core->access_revision)
        return job->spec->access_reason;
    AUTO_ARENA struct arena arena = { 0 };
    struct job_spec *spec = specs_whole(job, &arena);
    enum job_reason reason = access_check(core, spec, &arena, &(struct error){ 0 });
    if (reason == REASON_NONE && has_moved(spec, job->record.spec)) {
        jobs_set_spec(core, job, spec);
        queueing_refit(core, job);
        tables_touch_job(core, job);
    }
    remember(core, job->spec, reason);
    return reason;
}

void access_note_admitted(const struct core *core, const struct live_job *job)
{
    remember(core, job->spec, REASON_NONE);
}

/* Returns false if the spec's jobs have to be reviewed. */
static bool confirm_verdict(struct core *core, struct shared_spec *shared)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct job_spec spec = *shared->spec;
    enum job_reason reason = access_check(core, &spec, &arena, &(struct error){ 0 });
    if (reason != shared->access_reason || (reason == REASON_NONE && has_moved(&spec, shared->spec)))
        return false;
    remember(core, shared, reason);
    return true;
}

/* Most changes affect no job. The shared specs are checked first, because they are usually far fewer than the
 * jobs. */
void access_follow_rules(struct core *core)
{
    if (!core->access_rules_changed)
        return;
    core->access_rules_changed = false;
    core->access_revision++;
    bool all_confirmed = true;
    map_each (entry, &core->specs)
        all_confirmed &= confirm_verdict(core, entry->value);
    for (size_t i = 0; !all_confirmed && i < core->slots.count; i++) {
        struct live_job *job = core->slots.items[i].job;
        if (job && !job->attempt && job->spec->access_revision != core->access_revision)
            tables_review_soon(core, job);
    }
}
