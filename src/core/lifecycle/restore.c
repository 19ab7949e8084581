/* restore.c: adopting the jobs that started after a backup was made. core/restore.h declares these functions.
 */
#include "core/restore.h"

#include "base/duration.h"
#include "base/text.h"
#include "core/lifecycle/admission.h"
#include "core/lifecycle/arrays.h"
#include "core/lifecycle/attempts.h"
#include "core/lifecycle/dependencies.h"
#include "core/lifecycle/het_jobs.h"
#include "core/lifecycle/hosts.h"
#include "core/lifecycle/jobs.h"
#include "core/lifecycle/mail.h"
#include "core/lifecycle/pending.h"
#include "core/lifecycle/queueing.h"
#include "core/lifecycle/runs.h"
#include "core/lifecycle/specs.h"
#include "core/lifecycle/tables.h"
#include "model/limits.h"

bool core_was_restored(const struct core *core)
{
    return core->restore_point.first_new_id;
}

static bool is_lost_id(const struct core *core, uint64_t id)
{
    return id >= core->restore_point.first_lost_id && id < core->restore_point.first_new_id;
}

static bool was_adopted_elsewhere(const struct core *core, const char *node, uint64_t id)
{
    const struct host *host = inventory_find_host(&core->inventory, node);
    for (size_t i = 0; host && i < host->stored->adopted_elsewhere.count; i++) {
        if (host->stored->adopted_elsewhere.items[i] == id)
            return true;
    }
    return false;
}

bool core_run_postdates_backup(const struct core *core, const char *node, const struct run_id *run)
{
    const struct live_job *job = tables_find_job(core, run->job);
    if (!job)
        return is_lost_id(core, run->job) && !was_adopted_elsewhere(core, node, run->job);
    /* This controller has launched neither a pending job's present attempt nor any later attempt, so such a
     * run must date from before the restore. */
    if (!job->attempt)
        return core_was_restored(core) && run->attempt >= job->record.attempt;
    return job->record.hold_cause == HOLD_CAUSE_RESTORE && run->attempt > job->record.attempt;
}

static bool has_yet_to_connect(const struct host *host)
{
    return !host || !host->stored->machine || host->stored->restored;
}

/* Returns a node other than `besides` that is still expected to say what it runs, or NULL. */
static const struct host *find_awaited(const struct core *core, const struct host *besides)
{
    vector_each (host, &core->inventory.hosts) {
        const struct node *node = (*host)->stored;
        if (*host != besides && node->restored && node->machine && !node->down)
            return *host;
    }
    return NULL;
}

bool core_check_job_known(const struct core *core, uint64_t id, struct error *err)
{
    const struct host *awaited =
        is_lost_id(core, id) && !core_is_live(core, id) ? find_awaited(core, NULL) : NULL;
    return !awaited ||
           error_set(err, ERR_TRY_LATER,
                     "job %" PRIu64 " is newer than the backup that the cluster was restored from, "
                     "and node %s has not yet said what it runs",
                     id, host_name(awaited));
}

bool core_node_may_have_newer_jobs(const struct core *core, const char *name)
{
    return core_was_restored(core) && has_yet_to_connect(inventory_find_host(&core->inventory, name));
}

/* A job's description comes from a node, so it is checked. A bad description must not break the core, or
 * claim more than a user's node may run. */
static bool is_valid_description(const struct job *job, const struct host *host)
{
    const struct job_spec *spec = job->spec;
    struct error ignored;
    if (!spec || !job->allocation || !spec->name || !spec->work_dir || !job->allocation->partition ||
        job->tasks || job->task.set != (job->array_id != 0) ||
        (uint64_t)maybe_or(job->task, 0) >= RANGES_MAX_ID || !admission_check_values(spec, &ignored))
        return false;
    if ((job->het_size || job->het_offset) &&
        (job->array_id || job->het_size < 2 || job->het_size > LIMIT_HET_PARTS ||
         job->het_offset >= MIN(job->het_size, job->id)))
        return false;
    struct maybe owner = host->stored->owner;
    size_t here = 0;
    vector_each (alloc, &job->allocation->node_allocs) {
        if (!node_name_check(text_or(alloc->node, ""), &ignored))
            return false;
        here += text_equal(alloc->node, host_name(host));
    }
    return here == 1 && (!owner.set || (owner.value == spec->uid && job->allocation->node_allocs.count == 1));
}

static bool is_newer(const struct core *core, const struct job *launched, const struct host *host)
{
    bool was_requeued_after_ending =
        !was_adopted_elsewhere(core, host_name(host), launched->id) && !tables_find_job(core, launched->id) &&
        host->stored->restored && launched->attempt > 1 && launched->id < core->restore_point.first_lost_id &&
        launched->allocation->start_ms > core->restore_point.backup_ms;
    return was_requeued_after_ending ||
           core_run_postdates_backup(core, host_name(host),
                                     &(struct run_id){ launched->id, launched->attempt });
}

static void give_up_attempt(struct core *core, struct live_job *job)
{
    attempts_stop(core, job, STOP_NODE_LOST);
    for (size_t left = job->attempt->unreleased, i = job->record.allocation->node_allocs.count;
         left && i-- > 0;) {
        if (job->attempt->node_uses[i].host) {
            left--;
            runs_lose_alloc(core, job, i);
        }
    }
}

/* A part's attempt lasts until all the parts of that attempt have released their nodes. */
static void give_up_parts(struct core *core, const struct job *record)
{
    struct het_ids ids = het_jobs_ids(record);
    uint32_t attempt = record->attempt;
    struct live_job *part;
    for (uint64_t id = 0; (part = het_jobs_next(core, ids, id));) {
        id = part->record.id;
        if (part->attempt && part->record.attempt == attempt)
            give_up_attempt(core, part);
    }
}

static struct live_job *member_with(const struct live_array *array, const struct ranges *task)
{
    list_each (link, &array->members) {
        struct live_job *member = CONTAINER_OF(link, struct live_job, member_link);
        if (arrays_has_any(member, task))
            return member;
    }
    return NULL;
}

/* Splits the task from its block, and gives it the id that it was launched with. Returns NULL if the task is
 * not pending. */
static struct live_job *isolate_task(struct core *core, struct live_job *member, const struct ranges *task,
                                     uint64_t id)
{
    uint64_t first_part = core->next_id;
    if (member->attempt || (member->record.id != id && tables_find_job(core, id)))
        return NULL;
    if (!ranges_empty(&member->block) && member->record.id == id) {
        AUTO_RANGES struct ranges others = tables_tasks_of(member);
        AUTO_RANGES struct ranges own = ranges_extract(&others, task);
        arrays_split(core, member, &others);
        arrays_split(core, member, task);
    } else if (!ranges_empty(&member->block)) {
        member = arrays_split(core, member, task);
    }
    dependencies_evaluate_parts(core, first_part, NULL);
    if (member->record.id == id)
        return member;
    AUTO_ARENA struct arena arena = { 0 };
    struct job record = specs_export_job(member, &arena);
    record.id = id;
    struct live_job *renumbered = jobs_add(core, &record);
    tables_touch_job(core, member);
    jobs_remove(core, member);
    return renumbered;
}

/* Returns the pending job that matches `launched`: the job from the backup, or else a new job. Returns NULL
 * if `launched` conflicts with a job that the core has. */
static struct live_job *find_or_add(struct core *core, const struct job *launched)
{
    struct live_job *job = tables_find_job(core, launched->id);
    if (job && job->attempt) {
        if (job->record.het_size)
            give_up_parts(core, &job->record);
        else
            give_up_attempt(core, job);
        job = tables_find_job(core, launched->id);
    }
    AUTO_RANGES struct ranges task = { 0 };
    const struct live_array *array = tables_find_array(core, launched->array_id);
    ranges_add(&task, (uint32_t)maybe_or(launched->task, 0));
    struct live_job *member = array ? member_with(array, &task) : NULL;
    if (member)
        return member->record.spec->uid == launched->spec->uid
                   ? isolate_task(core, member, &task, launched->id)
                   : NULL;
    if (job)
        return !job->array && !job->attempt && job->record.spec->uid == launched->spec->uid ? job : NULL;
    if (launched->array_id)
        arrays_reconstruct(core, launched);
    struct job record = *launched;
    record.estimate = NULL;
    record.is_adopted = true;
    return jobs_add(core, &record);
}

/* Records on a node that has yet to connect that one of its jobs was adopted through another node. If the
 * node is given up first and the job ends, the node must not bring the job back when it connects. */
static void note_adoption(struct core *core, struct host *host, uint64_t id)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct node record = *host->stored;
    record.adopted_elsewhere.capacity = 0;
    arena_push(&arena, &record.adopted_elsewhere, id);
    hosts_save(core, host, &record);
}

/* A node knows the UUIDs of its own GPUs only, so those of the job's other nodes come from their records. */
static void add_gpu_uuids(const struct core *core, struct node_alloc *alloc, struct arena *arena)
{
    const struct host *host = inventory_find_host(&core->inventory, alloc->node);
    if (!host || alloc->gpu_uuids.count)
        return;
    string_vector uuids = { 0 };
    vector_each (number, &alloc->gpus) {
        if (*number >= host->stored->gpus.count || !host->stored->gpus.items[*number].uuid)
            return;
        arena_push(arena, &uuids, host->stored->gpus.items[*number].uuid);
    }
    alloc->gpu_uuids = uuids;
}

static void start_as_launched(struct core *core, struct live_job *job, const struct job *launched,
                              const char *node)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct allocation *given = record_copy(&arena, &allocation_type, launched->allocation);
    struct allocation allocation = { given->partition,
                                     given->node_allocs,
                                     MIN(given->start_ms, core->now_ms),
                                     .steps_made = RESTORE_STEP_JUMP,
                                     .internal_steps_made = RESTORE_STEP_JUMP,
                                     .borrows_cpus = given->borrows_cpus,
                                     .unleased = !launched->requeueable };
    vector_each (alloc, &allocation.node_allocs) {
        alloc->released = alloc->leaving = false;
        add_gpu_uuids(core, alloc, &arena);
    }
    queueing_withdraw(het_jobs_first(core, job));
    dependencies_set(core, job, NULL, NULL);
    struct job *record = &job->record;
    record->attempt = launched->attempt;
    record->state = JOB_RUNNING;
    record->reason = REASON_NONE;
    record->hold = HOLD_NONE;
    record->hold_cause = HOLD_CAUSE_RESTORE;
    record->eligible_ms = launched->eligible_ms;
    record->time_limit_s = MIN(MAX(launched->time_limit_s, 0), DURATION_UNLIMITED);
    record->memory = launched->memory;
    record->node_count = (uint32_t)allocation.node_allocs.count;
    attempts_attach(core, job, &allocation);
    tables_touch_job(core, job);
    mail_follow_time_limit(core, job);
    dependencies_announce(core, job);
    /* The first part of a heterogeneous job may have been adopted, and have ended, before this one. */
    if (het_jobs_first(core, job)->record.state == JOB_COMPLETING)
        attempts_stop(core, job, STOP_FINISHED);
    /* If another of the job's nodes has connected already and did not describe the job, then that node no
     * longer has the job. */
    for (size_t i = allocation.node_allocs.count; i-- > 0;) {
        struct host *host = job->attempt->node_uses[i].host;
        if (text_equal(host_name(host), node))
            continue;
        if (has_yet_to_connect(host))
            note_adoption(core, host, launched->id);
        else
            runs_lose_alloc(core, job, i);
    }
}

/* Gives up the restored jobs that the node no longer runs. Newer jobs may be using their CPUs and GPUs. */
static void drop_ended_jobs(struct core *core, struct host *host, const run_id_vector *runs)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct map present = { 0 };
    vector_each (run, runs) {
        if (hosts_should_run(core, host, run))
            map_put_id(&present, run->job, host);
    }
    u64_vector ids = hosts_jobs(host, &arena);
    vector_each (id, &ids) {
        struct live_job *job = tables_find_job(core, *id);
        if (!map_get_id(&present, *id))
            runs_lose_alloc(core, job, hosts_alloc_of(job, host));
    }
    map_free(&present, NULL);
    /* A job that was adopted through another node may have had the same GPU as a dropped job, and dropping
     * that job marked the GPU as free. The remaining jobs therefore take their resources again. */
    ids = hosts_jobs(host, &arena);
    vector_each (id, &ids) {
        struct live_job *job = tables_find_job(core, *id);
        struct node_use *use = &job->attempt->node_uses[hosts_alloc_of(job, host)];
        node_use_release(use);
        host_take(host, use);
    }
}

/* A later part of a heterogeneous job has no script. If no node has its first part, nothing else would end
 * it. */
static void stop_parts_without_first(struct core *core)
{
    list_each (link, planner_running_jobs(core->planner)) {
        struct live_job *job = tables_find_job(core, CONTAINER_OF(link, struct running_job, link)->job->id);
        const struct live_job *first = het_jobs_first(core, job);
        if (job->record.het_offset && (first == job || !first->attempt))
            attempts_stop(core, job, STOP_NODE_LOST);
    }
}

u64_vector core_adopt_jobs(struct core *core, int64_t now_ms, const char *node, const run_id_vector *runs,
                           const job_vector *launched, struct arena *arena)
{
    tables_begin_event(core, now_ms);
    struct host *host = inventory_ensure_host(&core->inventory, node);
    drop_ended_jobs(core, host, runs);
    u64_vector adopted = { 0 };
    vector_each (each, launched) {
        struct live_job *job =
            is_valid_description(each, host) && is_newer(core, each, host) ? find_or_add(core, each) : NULL;
        if (!job)
            continue;
        start_as_launched(core, job, each, node);
        arena_push(arena, &adopted, each->id);
    }
    if (!find_awaited(core, host))
        stop_parts_without_first(core);
    pending_settle(core);
    return adopted;
}

uint64_t core_release_restored_jobs(struct core *core, int64_t now_ms)
{
    tables_begin_event(core, now_ms);
    uint64_t count = 0;
    vector_each (slot, &core->slots) {
        struct live_job *job = slot->job;
        if (!job || job->attempt || job_hold_reason(&job->record) != REASON_HELD_RESTORE)
            continue;
        job->record.hold = HOLD_NONE;
        job->record.hold_cause = HOLD_CAUSE_NONE;
        tables_touch_job(core, job);
        tables_review_soon(core, job);
        count += tables_task_count(job);
    }
    stop_parts_without_first(core);
    pending_settle(core);
    return count;
}
