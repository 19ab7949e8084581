/* core.c: making, restoring and freeing the core, advancing its time, and handing over its changes.
 * core/core.h declares these functions. */
#include "core/accounting.h"
#include "core/lifecycle/array_records.h"
#include "core/lifecycle/arrays.h"
#include "core/lifecycle/attempts.h"
#include "core/lifecycle/dependencies.h"
#include "core/lifecycle/hosts.h"
#include "core/lifecycle/jobs.h"
#include "core/lifecycle/kept_ends.h"
#include "core/lifecycle/kept_reports.h"
#include "core/lifecycle/mail.h"
#include "core/lifecycle/nodes.h"
#include "core/lifecycle/overrides.h"
#include "core/lifecycle/pending.h"
#include "core/lifecycle/policy.h"
#include "core/lifecycle/pools/live_pools.h"
#include "core/lifecycle/reboots.h"
#include "core/lifecycle/reservations.h"
#include "core/lifecycle/runs.h"
#include "core/lifecycle/specs.h"
#include "core/lifecycle/step_records.h"
#include "core/lifecycle/steps.h"
#include "core/lifecycle/tables.h"

static bool timer_comes_before(const struct heap_link *a, const struct heap_link *b)
{
    return CONTAINER_OF(a, struct live_job, timer)->timer_ms <
           CONTAINER_OF(b, struct live_job, timer)->timer_ms;
}

/* Packs what a cluster event says about a job into one number, so that a change is cheap to detect. */
static uint32_t event_digest(const struct job *job)
{
    return job->attempt << 8 | job->hold << 5 | job->state;
}

struct core *core_new(struct config *config, uint64_t epoch, uint64_t next_id)
{
    struct core *core = xmalloc(sizeof *core);
    *core = (struct core){ .config = config,
                           .epoch = epoch,
                           .next_id = MAX(MAX(next_id, config->first_job_id), 1),
                           .access_revision = 1,
                           .timers.comes_before = timer_comes_before };
    pending_renew_allowance(core);
    live_pools_open(core);
    inventory_configure(&core->inventory, config);
    policy_open(core);
    return core;
}

void core_load_entry(struct core *core, const struct entry *entry)
{
    struct ledger *ledger = &core->policy->ledger;
    if (entry->type == &association_type)
        ledger_put_association(ledger, entry->record);
    else if (entry->type == &qos_type)
        ledger_put_qos(ledger, entry->record);
    else if (entry->type == &usage_record_type)
        ledger_restore_usage_record(ledger, entry->record);
    else if (entry->type == &restore_point_type)
        core->restore_point = *(const struct restore_point *)entry->record;
    else if (entry->type == &reservation_type)
        reservations_put(core, entry->record);
    else if (entry->type == &job_step_type)
        vector_push(&core->loaded_steps, record_clone(&job_step_type, entry->record));
    else if (entry->type == &kept_report_type)
        vector_push(&core->loaded_reports, record_clone(&kept_report_type, entry->record));
    else if (entry->type == &job_type)
        kept_ends_add_job(core, entry->record);
    else if (entry->type == &array_type)
        (((const struct array *)entry->record)->ended ? kept_ends_add_array
                                                      : array_records_load_recent)(core, entry->record);
    else
        live_pools_load_entry(core, entry);
}

void core_load_node(struct core *core, const struct node *node)
{
    inventory_set_node(&core->inventory, inventory_ensure_host(&core->inventory, node->name), node);
}

void core_load_override(struct core *core, const struct partition_command *command)
{
    inventory_add_override(&core->inventory, command);
}

void core_load_array(struct core *core, const struct array *array)
{
    array_records_update_array(core, arrays_add(core, array));
}

void core_load_job(struct core *core, const struct job *stored)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct job updated = *stored, *record = &updated;
    if (record->tasks)
        record->tasks = array_records_tasks_of(core, stored, &arena);
    if (record->array_id)
        arrays_reconstruct(core, record);
    struct live_job *job = jobs_add(core, record);
    job->last_event = event_digest(record);
    if (record->allocation)
        attempts_attach(core, job, record->allocation);
    /* The jobs that this job waits for may not have been restored yet, so core_loaded evaluates the
     * conditions. */
    if (record->dependency)
        job->record.dependency = record_clone(&dependency_type, record->dependency);
}

static void attach_loaded_steps(struct core *core)
{
    vector_each (each, &core->loaded_steps) {
        AUTO_FREE struct job_step *step = *each;
        struct live_job *job = tables_find_job(core, step->job);
        if (job && job->attempt && job->record.attempt == step->attempt) {
            steps_attach(job->attempt, step);
            job->attempt->step_storage.items[job->attempt->step_storage.count - 1].has_entry = true;
        } else {
            step_records_delete(core, step);
        }
    }
    vector_free(&core->loaded_steps);
}

static void retake_loaded_reports(struct core *core)
{
    vector_each (each, &core->loaded_reports) {
        AUTO_FREE struct kept_report *kept = *each;
        runs_retake_report(core, kept);
    }
    vector_free(&core->loaded_reports);
}

void core_loaded(struct core *core, int64_t now_ms)
{
    tables_begin_event(core, now_ms);
    core->arrears.reviews_allowed = core->arrears.changes_allowed = SIZE_MAX;
    array_records_loaded(core);
    attach_loaded_steps(core);
    map_each (entry, &core->arrays) {
        if (!((struct live_array *)entry->value)->members.first)
            arrays_mark_damaged(entry->value);
    }
    for (size_t i = 0, count = core->slots.count; i < count; i++) {
        struct live_job *job = core->slots.items[i].job;
        if (job->record.dependency && !job->dependency) {
            AUTO_FREE void *stored = (void *)job->record.dependency;
            dependencies_set(core, job, stored, NULL);
        }
        if (job->attempt)
            mail_follow_time_limit(core, job);
        else
            tables_review_soon(core, job);
    }
    retake_loaded_reports(core);
    kept_ends_drop_all(core);
    hosts_resume_evictions(core);
    nodes_forget_dropped(core);
    nodes_apply_configured_states(core);
    live_pools_follow_config(core);
    overrides_follow_config(core);
    pending_settle(core);
    pending_renew_allowance(core);
}

struct config *core_free(struct core *core)
{
    struct config *config = core->config;
    core->halted = true;
    while (core->job_count) {
        size_t last = core->slots.count - 1;
        while (!core->slots.items[last].job)
            core->slots.count = last--;
        jobs_remove(core, core->slots.items[last].job);
    }
    arrays_free_all(core);
    dependencies_free_watchers(core);
    policy_close(core);
    live_pools_close(core);
    inventory_free(&core->inventory);
    map_free(&core->specs, NULL);
    map_free(&core->singletons, NULL);
    map_free(&core->footprints, NULL);
    heap_free(&core->timers);
    vector_free(&core->slots);
    kept_ends_drop_all(core);
    map_free(&core->loaded_recent, free);
    vector_each (step, &core->loaded_steps)
        free(*step);
    vector_free(&core->loaded_steps);
    vector_each (kept, &core->loaded_reports)
        free(*kept);
    vector_free(&core->loaded_reports);
    vector_free(&core->arrears.reviews);
    vector_free(&core->arrears.evictions);
    arena_free(&core->arrears.eviction_nodes);
    vector_free(&core->unreviewed);
    vector_free(&core->unsaved_jobs);
    vector_free(&core->unsaved_arrays);
    vector_free(&core->unsaved_hosts);
    arena_free(&core->changes.arena);
    free(core);
    return config;
}

void core_note_time(struct core *core, int64_t now_ms)
{
    tables_begin_event(core, now_ms);
}

void core_halt(struct core *core)
{
    core->halted = true;
}

/* Returns false if more timers are due than fit in one slice. */
static bool fire_timers(struct core *core)
{
    size_t fired = 0;
    for (struct heap_link *link; (link = heap_first(&core->timers));) {
        struct live_job *job = CONTAINER_OF(link, struct live_job, timer);
        if (job->timer_ms > core->now_ms)
            break;
        if (fired++ == JOBS_PER_SLICE)
            return false;
        heap_remove(&core->timers, link);
        if (job->attempt)
            mail_follow_time_limit(core, job);
        else
            tables_review_soon(core, job);
    }
    return true;
}

/* Does one slice of the timers and the arrears. Returns true if none is left. */
static bool catch_up(struct core *core)
{
    pending_renew_allowance(core);
    bool has_fired_all = fire_timers(core);
    hosts_evict_more(core);
    dependencies_wake_more(core);
    pending_review_more(core);
    pending_settle(core);
    pending_renew_allowance(core);
    return has_fired_all && !tables_has_arrears(core);
}

void core_advance(struct core *core, int64_t now_ms)
{
    tables_begin_event(core, now_ms);
    if (!catch_up(core))
        return;
    bool has_news = core->plan_due;
    uint64_t running = core->counts.running;
    reboots_advance(core);
    policy_advance(core);
    if (has_news || core->counts.running != running)
        reservations_replace_nodes(core);
}

struct maybe core_next_advance_ms(const struct core *core)
{
    if (tables_has_arrears(core) || core->unreviewed.count)
        return maybe_of(core->now_ms);
    const struct heap_link *link = heap_first(&core->timers);
    struct maybe next_ms = policy_next_advance_ms(core);
    if (!link)
        return next_ms;
    return maybe_of(MIN(CONTAINER_OF(link, struct live_job, timer)->timer_ms, maybe_or(next_ms, INT64_MAX)));
}

bool core_has_changes(const struct core *core)
{
    const struct changes *changes = &core->changes;
    return core->unsaved_jobs.count || core->unsaved_arrays.count || core->unsaved_hosts.count ||
           changes->ended.count || changes->arrays.count || changes->nodes_gone.count ||
           changes->overrides_changed || changes->entries.count || changes->effects.count;
}

static void add_event(struct changes *changes, const struct job *job, int64_t now_ms)
{
    arena_push(&changes->arena, &changes->events.events,
               (struct cluster_event){ .at_ms = now_ms,
                                       .id = job->id,
                                       .array_id = job->array_id,
                                       .task = job->task,
                                       .tasks = job->tasks,
                                       .attempt = job->attempt,
                                       .uid = job->spec->uid,
                                       .state = job->state,
                                       .hold = job->hold,
                                       .status = job_state_is_final(job->state) ? job_wait_status(job) : 0,
                                       .het_offset = job->het_offset,
                                       .het_size = job->het_size });
}

struct changes core_take_changes(struct core *core)
{
    policy_save(core);
    vector_each (id, &core->unsaved_arrays) {
        struct live_array *array = tables_find_array(core, *id);
        if (array && array->unsaved) {
            array_records_save(core, array);
            array->unsaved = false;
        }
    }
    struct changes changes = core->changes;
    struct arena *arena = &changes.arena;
    core->changes = (struct changes){ 0 };
    changes.next_id = core->next_id;

    vector_each (ended, &changes.ended)
        add_event(&changes, ended, core->now_ms);
    vector_each (id, &core->unsaved_jobs) {
        struct live_job *job = tables_find_job(core, *id);
        if (!job) {
            arena_push(arena, &changes.gone, *id);
        } else if (job->unsaved) {
            struct job record = specs_export_job(job, arena);
            record.allocation = step_records_allocation(job, arena);
            arena_push(arena, &changes.live, record);
            if (job->last_event != event_digest(&record))
                add_event(&changes, &record, core->now_ms);
            job->last_event = event_digest(&record);
            job->unsaved = false;
        }
    }
    vector_each (host, &core->unsaved_hosts) {
        arena_push(arena, &changes.nodes, *(*host)->stored);
        (*host)->unsaved = false;
    }
    for (size_t i = 0; changes.overrides_changed && i < core->inventory.overrides.count; i++)
        arena_push(arena, &changes.overrides, *core->inventory.overrides.items[i]);
    vector_free(&core->unsaved_jobs);
    vector_free(&core->unsaved_arrays);
    vector_free(&core->unsaved_hosts);
    return changes;
}
