#include "core/lifecycle/footprint.h"

#include "base/text.h"
#include "core/policy/priority.h"

#include <string.h>

size_t jobs_seek(const struct core *core, uint64_t id)
{
    size_t low = 0, high = core->slots.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (core->slots.items[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct live_job *jobs_find(const struct core *core, uint64_t id)
{
    size_t index = jobs_seek(core, id);
    return index < core->slots.count && core->slots.items[index].id == id ? core->slots.items[index].job
                                                                          : NULL;
}

/* New ids go at the end; only a job that is revived goes in the middle. */
static void fill_slot(struct core *core, struct live_job *job)
{
    struct job_slot slot = { job->record.id, job };
    size_t index = jobs_seek(core, slot.id);
    if (index == core->slots.count || core->slots.items[index].id != slot.id) {
        vector_push(&core->slots, slot);
        struct job_slot *at = &core->slots.items[index];
        memmove(at + 1, at, (core->slots.count - 1 - index) * sizeof slot);
    }
    core->slots.items[index] = slot;
    core->job_count++;
}

static void empty_slot(struct core *core, uint64_t id)
{
    core->slots.items[jobs_seek(core, id)].job = NULL;
    if (2 * --core->job_count > core->slots.count)
        return;
    size_t kept = 0;
    vector_each (slot, &core->slots) {
        if (slot->job)
            core->slots.items[kept++] = *slot;
    }
    core->slots.count = kept;
}

static char *singleton_group_key(const struct live_job *job)
{
    return xasprintf("%u %s", job->record.spec->uid, text_or(specs_name(job), ""));
}

/* A task stands beside the rest of its array, so that the array keeps its place as it splits. */
static void join_singletons(struct core *core, struct live_job *job)
{
    AUTO_FREE char *key = singleton_group_key(job);
    job->singletons = map_get_text(&core->singletons, key);
    if (!job->singletons) {
        job->singletons = xcalloc(1, sizeof *job->singletons);
        map_put_text(&core->singletons, key, job->singletons);
    }
    struct list *list = &job->singletons->jobs;
    struct live_job *sibling =
        job->array ? CONTAINER_OF(job->array->members.first, struct live_job, member_link) : job;
    bool beside = sibling != job && sibling->singletons == job->singletons;
    list_insert_after(list, beside ? &sibling->singleton_link : list->last, &job->singleton_link);
}

static uint64_t oldest_family(const struct singleton_group *singletons)
{
    return job_family(&CONTAINER_OF(singletons->jobs.first, struct live_job, singleton_link)->record);
}

static void leave_singletons(struct core *core, struct live_job *job)
{
    struct singleton_group *singletons = job->singletons;
    uint64_t oldest = oldest_family(singletons);
    list_remove(&singletons->jobs, &job->singleton_link);
    job->singletons = NULL;
    if (!singletons->jobs.first) {
        AUTO_FREE char *key = singleton_group_key(job);
        map_put_text(&core->singletons, key, NULL);
        free(singletons);
    } else if (oldest_family(singletons) != oldest) {
        dependencies_announce_singletons(core, singletons);
    }
}

void jobs_set_spec(struct core *core, struct live_job *job, const struct job_spec *spec)
{
    struct shared_spec *earlier = job->spec;
    struct job_strings *earlier_job_strings = job->job_strings;
    bool renamed = !earlier || !text_equal(specs_name(job), spec->name);
    pending_withdraw(job);
    if (earlier)
        charges_count_tasks(job, -(int64_t)jobs_task_count(job));
    if (earlier && renamed)
        leave_singletons(core, job);
    specs_acquire(core, job, spec);
    charges_count_tasks(job, jobs_task_count(job));
    job->record.requeueable =
        spec->kind == JOB_BATCH && maybe_or(spec->requeue, core->config->requeue_by_default);
    if (renamed)
        join_singletons(core, job);
    if (earlier)
        specs_release(core, earlier, earlier_job_strings);
}

/* An array's indices are counted with the member that has its id. */
static void count_indices(const struct live_job *job, bool added)
{
    if (job->array && job->array->id == job->record.id)
        footprint_count_piece(specs_footprint(job), footprint_of_indices(job->array->indices_text), added);
}

bool jobs_pass_filter(const struct live_job *job, const struct job_filter *filter)
{
    struct job_filter rest = *filter;
    rest.names.count = 0;
    return job_filter_admits(&rest, &job->record) &&
           (!filter->names.count || strings_contain(&filter->names, specs_name(job)));
}

uint32_t jobs_task_count(const struct live_job *job)
{
    return ranges_empty(&job->block) ? 1 : ranges_count(&job->block);
}

struct live_job *jobs_add(struct core *core, const struct job *record)
{
    struct live_job *job = xcalloc(1, sizeof *job);
    job->record = *record;
    job->record.tasks = NULL;
    job->record.run = NULL;
    job->record.dependency = NULL;
    if (record->tasks)
        ranges_parse(&job->block, record->tasks, &(struct error){ 0 });
    job->array = record->array_id ? arrays_find(core, record->array_id) : NULL;
    if (job->array) {
        list_append(&job->array->members, &job->member_link);
        job->array->pending_members++;
    }
    footprint_count_job(core, record->spec->uid, true);
    jobs_set_spec(core, job, record->spec);
    count_indices(job, true);
    fill_slot(core, job);
    core->counts.pending += jobs_task_count(job);
    return job;
}

void jobs_remove(struct core *core, struct live_job *job)
{
    runs_detach(core, job);
    pending_withdraw(job);
    dependencies_set(core, job, NULL, NULL);
    heap_remove(&core->timers, &job->timer);
    empty_slot(core, job->record.id);
    leave_singletons(core, job);
    if (job->array) {
        list_remove(&job->array->members, &job->member_link);
        job->array->pending_members--;
    }
    uint32_t uid = job->record.spec->uid;
    count_indices(job, false);
    core->counts.pending -= jobs_task_count(job);
    charges_count_tasks(job, -(int64_t)jobs_task_count(job));
    specs_release(core, job->spec, job->job_strings);
    footprint_count_job(core, uid, false);
    ranges_free(&job->block);
    free(job);
}

void jobs_set_timer(struct core *core, struct live_job *job, struct maybe when_ms)
{
    heap_remove(&core->timers, &job->timer);
    job->timer_ms = when_ms.value;
    if (when_ms.set)
        heap_place(&core->timers, &job->timer);
}

void jobs_touch(struct core *core, struct live_job *job)
{
    if (!job->unsaved)
        vector_push(&core->unsaved_jobs, job->record.id);
    job->unsaved = true;
}

struct job jobs_export(const struct live_job *job, struct arena *arena)
{
    struct job record = job->record;
    record.spec = specs_whole(job, arena);
    record.priority = record.hold == HOLD_NONE ? priority_of(record.spec) : 0;
    record.throttle = job->array ? job->array->throttle : 0;
    if (!ranges_empty(&job->block))
        record.tasks = ranges_text(arena, &job->block);
    return record;
}

const struct job *jobs_snapshot(struct core *core, const struct live_job *job)
{
    struct job record = jobs_export(job, &core->changes.arena);
    return record_copy(&core->changes.arena, &job_type, &record);
}
