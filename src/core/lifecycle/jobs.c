#include "core/lifecycle/jobs.h"

#include "base/text.h"
#include "core/lifecycle/attempts.h"
#include "core/lifecycle/charges.h"
#include "core/lifecycle/conditions.h"
#include "core/lifecycle/footprint.h"
#include "core/lifecycle/queueing.h"
#include "core/lifecycle/singletons.h"
#include "core/lifecycle/specs.h"
#include "core/lifecycle/tables.h"

#include <string.h>

/* The slots are sorted by id. A new job goes at the end, and only an ended job that is requeued goes in the
 * middle. */
static void fill_slot(struct core *core, struct live_job *job)
{
    struct job_table_row slot = { job->record.id, job };
    size_t index = tables_seek_job(core, slot.id);
    if (index == core->slots.count || core->slots.items[index].id != slot.id) {
        vector_push(&core->slots, slot);
        struct job_table_row *at = &core->slots.items[index];
        memmove(at + 1, at, (core->slots.count - 1 - index) * sizeof slot);
    }
    core->slots.items[index] = slot;
    core->job_count++;
}

/* The slots are compacted once half of them are empty. */
static void empty_slot(struct core *core, uint64_t id)
{
    core->slots.items[tables_seek_job(core, id)].job = NULL;
    if (2 * --core->job_count > core->slots.count)
        return;
    size_t kept = 0;
    vector_each (slot, &core->slots) {
        if (slot->job)
            core->slots.items[kept++] = *slot;
    }
    core->slots.count = kept;
}

void jobs_set_spec(struct core *core, struct live_job *job, const struct job_spec *spec)
{
    struct shared_spec *earlier = job->spec;
    struct job_strings *earlier_job_strings = job->job_strings;
    bool renamed = !earlier || !text_equal(specs_name(job), spec->name);
    queueing_withdraw(job);
    if (earlier)
        charges_count_tasks(job, -(int64_t)tables_task_count(job));
    if (earlier && renamed)
        singletons_leave(core, job);
    specs_acquire(core, job, spec);
    charges_count_tasks(job, tables_task_count(job));
    job->record.requeueable = (spec->kind == JOB_BATCH || job->record.het_offset) &&
                              maybe_or(spec->requeue, core->config->requeue_by_default);
    if (renamed)
        singletons_join(core, job);
    if (earlier)
        specs_release(core, earlier, earlier_job_strings);
}

/* An array's indices count towards the footprint for as long as the member that has the array's id is
 * live. */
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

struct live_job *jobs_add(struct core *core, const struct job *record)
{
    struct live_job *job = xcalloc(1, sizeof *job);
    job->record = *record;
    job->record.tasks = NULL;
    job->record.allocation = NULL;
    job->record.dependency = NULL;
    if (record->tasks)
        ranges_parse(&job->block, record->tasks, &(struct error){ 0 });
    job->array = record->array_id ? tables_find_array(core, record->array_id) : NULL;
    if (job->array) {
        list_append(&job->array->members, &job->member_link);
        tables_index_member(job, true);
        job->array->pending_members++;
    }
    footprint_count_job(core, record->spec->uid, true);
    jobs_set_spec(core, job, record->spec);
    count_indices(job, true);
    fill_slot(core, job);
    core->counts.pending += tables_task_count(job);
    return job;
}

void jobs_remove(struct core *core, struct live_job *job)
{
    attempts_detach(core, job);
    queueing_withdraw(job);
    conditions_set(job, NULL);
    heap_remove(&core->timers, &job->timer);
    empty_slot(core, job->record.id);
    singletons_leave(core, job);
    if (job->array) {
        list_remove(&job->array->members, &job->member_link);
        tables_index_member(job, false);
        job->array->pending_members--;
    }
    uint32_t uid = job->record.spec->uid;
    count_indices(job, false);
    core->counts.pending -= tables_task_count(job);
    charges_count_tasks(job, -(int64_t)tables_task_count(job));
    specs_release(core, job->spec, job->job_strings);
    footprint_count_job(core, uid, false);
    ranges_free(&job->block);
    free(job);
}
