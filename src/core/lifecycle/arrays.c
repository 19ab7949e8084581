#include "core/lifecycle/arrays.h"

#include "core/lifecycle/array_records.h"
#include "core/lifecycle/charges.h"
#include "core/lifecycle/conditions.h"
#include "core/lifecycle/jobs.h"
#include "core/lifecycle/live_commands.h"
#include "core/lifecycle/queueing.h"
#include "core/lifecycle/specs.h"
#include "core/lifecycle/tables.h"

struct live_array *arrays_add(struct core *core, const struct array *record)
{
    struct live_array *array = xmalloc(sizeof *array);
    *array = (struct live_array){ .id = record->id,
                                  .indices_text = xstrdup(record->indices),
                                  .throttle = record->throttle,
                                  .mail_sent = record->mail_sent,
                                  .worst_status = record->worst_status,
                                  .fails = record->fails,
                                  .parked.comes_before = queue_entry_comes_before };
    ranges_parse_stored(&array->indices, record->indices);
    ranges_parse_stored(&array->succeeded, record->succeeded);
    ranges_parse_stored(&array->failed, record->failed);
    array->shape = array_bounds_of(&array->indices);
    map_put_id(&core->arrays, array->id, array);
    return array;
}

void arrays_mark_damaged(struct live_array *array)
{
    ranges_add(&array->failed, RANGES_MAX_ID);
    array->worst_status = MAX(array->worst_status, 1);
}

void arrays_reconstruct(struct core *core, const struct job *member)
{
    struct live_array *array = tables_find_array(core, member->array_id);
    if (array && !array->reconstructed)
        return;
    array = array ? array : arrays_add(core, &(struct array){ .id = member->array_id });
    array->reconstructed = true;
    ranges_parse_stored(&array->indices, member->tasks);
    if (member->task.set)
        ranges_add(&array->indices, (uint32_t)member->task.value);
    AUTO_BUFFER struct buffer text = { 0 };
    ranges_format(&array->indices, &text);
    free(array->indices_text);
    array->indices_text = buffer_take(&text);
    array->shape = array_bounds_of(&array->indices);
    arrays_mark_damaged(array);
    tables_touch_array(core, array);
}

static void free_array(void *pointer)
{
    struct live_array *array = pointer;
    ranges_free(&array->indices);
    ranges_free(&array->succeeded);
    ranges_free(&array->failed);
    array_records_free_recent(array);
    map_free(&array->singles, NULL);
    heap_free(&array->parked);
    free(array->indices_text);
    free(array);
}

void arrays_remove(struct core *core, struct live_array *array)
{
    map_put_id(&core->arrays, array->id, NULL);
    free_array(array);
}

void arrays_free_all(struct core *core)
{
    map_free(&core->arrays, free_array);
}

/* Makes the job a single task or a block, according to how many tasks there are. Takes `tasks`. */
static void set_tasks(struct live_job *job, struct ranges tasks)
{
    ranges_free(&job->block);
    if (ranges_count(&tasks) > 1) {
        job->block = tasks;
        return;
    }
    tables_index_member(job, false);
    job->record.task = maybe_of(ranges_first(&tasks));
    tables_index_member(job, true);
    ranges_free(&tasks);
}

struct live_job *arrays_split(struct core *core, struct live_job *block, const struct ranges *wanted)
{
    struct ranges taken = ranges_extract(&block->block, wanted);
    if (ranges_empty(&taken))
        return NULL;
    struct live_job *part = block;
    if (!ranges_empty(&block->block)) {
        AUTO_ARENA struct arena arena = { 0 };
        struct job record = block->record;
        record.spec = specs_whole(block, &arena);
        record.id = core->next_id++;
        part = jobs_add(core, &record);
        conditions_set(part, block->record.dependency);
        /* jobs_add has counted the part as a new job, but the part's tasks were already counted with the
         * block. */
        core->counts.pending--;
        charges_count_tasks(part, -1);
        array_records_note_split(core, block, &taken);
        live_commands_note_split(core, block->record.id, part->record.id);
        tables_review_soon(core, block);
    }
    set_tasks(part, taken);
    tables_touch_job(core, part);
    tables_review_soon(core, part);
    return part;
}

bool arrays_has_any(const struct live_job *member, const struct ranges *tasks)
{
    return member->record.task.set ? ranges_contain(tasks, (uint32_t)member->record.task.value)
                                   : ranges_overlap(&member->block, tasks);
}

void arrays_find_members(const struct live_array *array, const struct ranges *tasks, u64_vector *ids)
{
    bool looks_up = tasks && ranges_count(tasks) < array->singles.count;
    const struct list *candidates = looks_up ? &array->blocks : &array->members;
    list_each (link, candidates) {
        const struct live_job *member = looks_up ? CONTAINER_OF(link, struct live_job, block_link)
                                                 : CONTAINER_OF(link, struct live_job, member_link);
        if (!tasks || arrays_has_any(member, tasks))
            vector_push(ids, member->record.id);
    }
    for (size_t i = 0; looks_up && i < tasks->runs.count; i++) {
        range_each (task, &tasks->runs.items[i]) {
            const struct live_job *single = map_get_id(&array->singles, task);
            if (single)
                vector_push(ids, single->record.id);
        }
    }
}

void arrays_unpark(struct core *core, struct live_array *array)
{
    uint32_t startable =
        array->throttle ? array->throttle - MIN(array->running_members, array->throttle) : UINT32_MAX;
    for (struct heap_link *link; startable && (link = heap_first(&array->parked)); startable--) {
        struct live_job *job = CONTAINER_OF(link, struct live_job, entry.link);
        queueing_withdraw(job);
        tables_review_soon(core, job);
    }
}

void arrays_count_fail(struct core *core, struct live_array *array, uint32_t max_fails)
{
    if (++array->fails != max_fails)
        return;
    list_each (link, &array->members)
        tables_review_soon(core, CONTAINER_OF(link, struct live_job, member_link));
}

bool arrays_gives_up_on(const struct live_job *job)
{
    uint32_t max_fails = job->record.spec->max_fails;
    return job->array && max_fails && job->array->fails >= max_fails && job->record.attempt == 1;
}
