/* node_events.c: what happens when a node connects, falls silent, leaves or is removed. core/core.h and
 * core/node_events.h declare these functions. */
#include "core/node_events.h"

#include "base/text.h"
#include "core/lifecycle/attempts.h"
#include "core/lifecycle/gpu_service.h"
#include "core/lifecycle/het_jobs.h"
#include "core/lifecycle/hosts.h"
#include "core/lifecycle/messages.h"
#include "core/lifecycle/node_faults.h"
#include "core/lifecycle/pending.h"
#include "core/lifecycle/pools/live_pools.h"
#include "core/lifecycle/reboots.h"
#include "core/lifecycle/runs.h"
#include "core/lifecycle/specs.h"
#include "core/lifecycle/tables.h"
#include "core/restore.h"

#define AGENT_STOPPED_REASON "Its agent was stopped"

/* Brings one of the controller's node allocations into agreement with the runs that the agent has reported.
 * `same_incarnation` is false if the node has lost its processes, as in a reboot. */
static void reconcile(struct core *core, struct live_job *job, struct host *host, bool reported,
                      bool same_incarnation)
{
    size_t alloc = hosts_alloc_of(job, host);
    /* After a restore, a job that the node does not have may have run to its end, so the job is not launched
     * again. */
    bool may_launch = job->record.hold_cause != HOLD_CAUSE_RESTORE && !job->record.is_adopted;
    if (reported && !alloc && job->record.hold_cause == HOLD_CAUSE_RESTORE &&
        job->record.state != JOB_COMPLETING) {
        job->record.hold_cause = HOLD_CAUSE_NONE;
        tables_touch_job(core, job);
    }
    const struct allocation *of_script = het_jobs_first(core, job)->record.allocation;
    /* If the node has not lost its processes and still lacks the job, then the launch never arrived. */
    if (reported)
        messages_send_desired_state(core, job, alloc);
    else if (same_incarnation && may_launch && job->record.state != JOB_COMPLETING)
        messages_launch(core, job, specs_snapshot_job(core, job), alloc);
    else if (same_incarnation && of_script && of_script->outcome && !job->record.allocation->steps_made)
        runs_release_unused_alloc(core, job, alloc);
    else
        runs_lose_alloc(core, job, alloc);
}

/* Decides, by the rule of ReturnToService, whether a node is up now that its agent has connected. */
static void return_to_service(const struct core *core, const struct host *host, const struct machine *machine,
                              struct node *record)
{
    const struct machine *earlier = record->machine;
    /* A pool's nodes routinely come and go, so they return to service unless an operator has set them
     * down. */
    enum node_return rule =
        host->config && host->config->pool ? RETURN_UNLESS_ORDERED : core->config->node_return;
    bool was_set_down = record->down && !record->lost;
    bool agent_was_stopped = record->down && text_equal(record->reason, AGENT_STOPPED_REASON);
    if (rule == RETURN_AFTER_SILENCE && !record->reboot && earlier &&
        machine_has_rebooted(earlier, machine) && !was_set_down && !agent_was_stopped) {
        record->down = true;
        hosts_set_reason(core, record, "Node unexpectedly rebooted");
    } else if ((record->lost && rule != RETURN_NEVER) ||
               (was_set_down && rule == RETURN_ALWAYS && earlier &&
                earlier->agent_start_ms != machine->agent_start_ms &&
                !(host->config && host->config->down))) {
        record->down = false;
        if (!record->drain)
            hosts_set_reason(core, record, NULL);
    }
    record->lost = false;
}

void core_node_connected(struct core *core, int64_t now_ms, const char *name, const struct machine *machine,
                         const run_id_vector *runs)
{
    tables_begin_event(core, now_ms);
    struct host *host = inventory_ensure_host(&core->inventory, name);
    struct map reported = { 0 };
    vector_each (run, runs) {
        if (core_run_is_stale(core, name, run))
            tables_emit(core, (struct effect){ EFFECT_DESIRED_STATE, name,
                                               .desired = { *run, core->epoch, STOP_NODE_LOST } });
        else if (!run->step.set && hosts_should_run(core, host, run))
            map_put_id(&reported, run->job, host);
    }

    struct node record = *host->stored;
    bool same_incarnation = record.machine && machine_is_same_life(record.machine, machine);
    core->inventory.stale |= !text_equal(machine->features, record.machine ? record.machine->features : NULL);
    return_to_service(core, host, machine, &record);
    reboots_note_connection(core, machine, &record);
    AUTO_ARENA struct arena arena = { 0 };
    gpu_service_set_machine(core, &arena, &record, machine);
    record.configured = host->config;
    record.removed = record.restored = false;
    record.adopted_elsewhere.count = 0;
    hosts_save(core, host, &record);
    node_faults_check_memory(core, host);
    host->responding = true;
    live_pools_note_connection(core, host);

    u64_vector ids = hosts_jobs(host, &arena);
    vector_each (id, &ids)
        reconcile(core, tables_find_job(core, *id), host, map_get_id(&reported, *id), same_incarnation);
    map_free(&reported, NULL);
    gpu_service_settle(core, host);
    pending_settle(core);
}

void core_node_gpus_reported(struct core *core, int64_t now_ms, const char *name,
                             const struct gpu_report *report)
{
    tables_begin_event(core, now_ms);
    struct host *host = inventory_find_host(&core->inventory, name);
    if (!host || !host->stored->machine)
        return;
    AUTO_ARENA struct arena arena = { 0 };
    struct node record = *host->stored;
    struct machine machine = *record.machine;
    machine.gpu_report = *report;
    gpu_service_set_machine(core, &arena, &record, &machine);
    hosts_save(core, host, &record);
    gpu_service_settle(core, host);
    pending_settle(core);
}

void core_node_disconnected(struct core *core, const char *name)
{
    struct host *host = inventory_find_host(&core->inventory, name);
    if (host)
        host->responding = false;
    core->plan_due = true;
}

const struct node *core_node_record(const struct core *core, const char *name)
{
    const struct host *host = inventory_find_host(&core->inventory, name);
    return host ? host->stored : NULL;
}

bool core_node_is_busy(const struct core *core, const char *name)
{
    const struct host *host = inventory_find_host(&core->inventory, name);
    return host && host->node_uses.first;
}

bool core_node_has_job_of(const struct core *core, const char *name, uint32_t uid)
{
    const struct host *host = inventory_find_host(&core->inventory, name);
    if (!host)
        return false;
    list_each (link, &host->node_uses) {
        if (tables_find_job(core, CONTAINER_OF(link, struct node_use, link)->job)->record.spec->uid == uid)
            return true;
    }
    return false;
}

bool core_run_is_stale(const struct core *core, const char *node, const struct run_id *run)
{
    const struct host *host = inventory_find_host(&core->inventory, node);
    if (hosts_should_run(core, host, run))
        return false;
    /* A job that is newer than the backup is adopted when its node first connects. Its run is left alone
     * until then, and for good if the agent is too old to describe its jobs. */
    bool is_undescribed = core_node_may_have_newer_jobs(core, node) ||
                          (host && host->stored->machine && !host->stored->machine->folder_id);
    return !is_undescribed || !core_run_postdates_backup(core, node, run);
}

void core_node_set_owner(struct core *core, const char *name, struct maybe owner, bool trusted)
{
    struct host *host = inventory_ensure_host(&core->inventory, name);
    struct node record = *host->stored;
    if (maybe_or(record.owner, -1) == maybe_or(owner, -1) && record.trusted == trusted)
        return;
    record.owner = owner;
    record.trusted = trusted;
    hosts_save(core, host, &record);
    core->inventory.stale = true;
}

void core_node_set_lease(struct core *core, const char *name, uint32_t lease_s)
{
    struct host *host = inventory_find_host(&core->inventory, name);
    if (!host || host->stored->lease_s == lease_s)
        return;
    struct node record = *host->stored;
    record.lease_s = lease_s;
    hosts_save(core, host, &record);
}

/* A node that the configuration file names is reset rather than forgotten, and is then ready for the next
 * machine that joins under its name. */
static void finish_removal(struct core *core, struct host *host)
{
    if (host->config)
        hosts_save(core, host, &(struct node){ .name = host_name(host), .configured = true });
    else
        hosts_forget(core, host);
    core->inventory.stale = core->plan_due = true;
}

static void mark_absent(struct core *core, struct host *host, const char *reason)
{
    struct node record = *host->stored;
    if (!record.machine || record.down)
        return;
    record.down = record.lost = true;
    if (!record.drain)
        hosts_set_reason(core, &record, reason);
    hosts_save(core, host, &record);
}

/* The script of a heterogeneous job must be warned too, whichever part is losing a node. */
static void warn_of_notice(struct core *core, const struct live_job *job, struct maybe grace_s)
{
    const struct run_signal notice = { .grace_s = grace_s };
    messages_signal(core, job, notice);
    het_jobs_each (part, core, &job->record) {
        if (part != job && part->record.state == JOB_RUNNING && part->record.spec->limit_warning.signal)
            messages_signal(core, part, notice);
    }
}

/* A job that gets its warning signal stays RUNNING, so that it can start steps or requeue itself. The job's
 * shepherds end it when the grace time is over. */
static void give_notice(struct core *core, struct host *host, struct maybe grace_s)
{
    AUTO_ARENA struct arena arena = { 0 };
    u64_vector ids = hosts_jobs(host, &arena);
    vector_each (id, &ids) {
        struct live_job *job = tables_find_job(core, *id);
        if (job->record.state == JOB_RUNNING && job->record.spec->limit_warning.signal)
            warn_of_notice(core, job, grace_s);
        else
            attempts_stop(core, job, STOP_NODE_LOST);
    }
}

void core_node_leaving(struct core *core, int64_t now_ms, const char *name, struct maybe grace_s)
{
    tables_begin_event(core, now_ms);
    struct host *host = inventory_find_host(&core->inventory, name);
    if (!host || host->stored->down)
        return;
    mark_absent(core, host, grace_s.set ? "It has had notice" : AGENT_STOPPED_REASON);
    if (grace_s.set)
        give_notice(core, host, grace_s);
    else
        hosts_evict_jobs(core, host);
    pending_settle(core);
}

void core_node_lost(struct core *core, int64_t now_ms, const char *name)
{
    tables_begin_event(core, now_ms);
    struct host *host = inventory_find_host(&core->inventory, name);
    if (!host)
        return;
    host->responding = false;
    /* The jobs are given up before the node is marked down, because a job is blamed only for losing a node
     * that was up. */
    hosts_lose_jobs(core, host);
    mark_absent(core, host, "Not responding");
    if (host->stored->removed)
        finish_removal(core, host);
    pending_settle(core);
}

void core_node_removed(struct core *core, int64_t now_ms, const char *name)
{
    tables_begin_event(core, now_ms);
    struct host *host = inventory_find_host(&core->inventory, name);
    if (host && host->node_uses.first) {
        struct node record = *host->stored;
        record.removed = record.down = record.lost = true;
        hosts_set_reason(core, &record, "removed");
        hosts_save(core, host, &record);
        hosts_evict_jobs(core, host);
    }
    if (host && !host->node_uses.first)
        finish_removal(core, host);
    pending_settle(core);
}
