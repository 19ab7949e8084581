#include "core/lifecycle/tables.h"

void tables_begin_event(struct core *core, int64_t now_ms)
{
    core->now_ms = now_ms;
}

void tables_emit(struct core *core, struct effect effect)
{
    effect.node = arena_strdup(&core->changes.arena, effect.node);
    arena_push(&core->changes.arena, &core->changes.effects, effect);
}

void tables_save_entry(struct core *core, const struct record_type *type, const char *key, const void *record)
{
    struct arena *arena = &core->changes.arena;
    struct entry entry = { type, arena_strdup(arena, key), record ? record_copy(arena, type, record) : NULL };
    arena_push(arena, &core->changes.entries, entry);
}

size_t tables_seek_job(const struct core *core, uint64_t id)
{
    size_t low = 0, high = core->slots.count;
    /* Ids rise by at least one from slot to slot, so a recent job is near the end. */
    if (high) {
        low = amount_less(high - 1, amount_less(core->slots.items[high - 1].id, id));
        if (core->slots.items[low].id >= id)
            return low;
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (core->slots.items[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct live_job *tables_find_job(const struct core *core, uint64_t id)
{
    size_t index = tables_seek_job(core, id);
    return index < core->slots.count && core->slots.items[index].id == id ? core->slots.items[index].job
                                                                          : NULL;
}

void tables_touch_job(struct core *core, struct live_job *job)
{
    if (!job->unsaved)
        vector_push(&core->unsaved_jobs, job->record.id);
    job->unsaved = true;
}

void tables_set_timer(struct core *core, struct live_job *job, struct maybe when_ms)
{
    heap_remove(&core->timers, &job->timer);
    job->timer_ms = when_ms.value;
    if (when_ms.set)
        heap_place(&core->timers, &job->timer);
}

uint32_t tables_task_count(const struct live_job *job)
{
    return ranges_empty(&job->block) ? 1 : ranges_count(&job->block);
}

void tables_review_soon(struct core *core, struct live_job *job)
{
    /* A job that is among the arrears is listed again, so that it need not wait for the others. */
    if (!job->unreviewed || core->arrears.reviews.count)
        vector_push(&core->unreviewed, job->record.id);
    job->unreviewed = true;
}

struct live_array *tables_find_array(const struct core *core, uint64_t id)
{
    return map_get_id(&core->arrays, id);
}

void tables_touch_array(struct core *core, struct live_array *array)
{
    array->must_save_whole = true;
    tables_touch_array_tasks(core, array);
}

void tables_touch_array_tasks(struct core *core, struct live_array *array)
{
    if (!array->unsaved)
        vector_push(&core->unsaved_arrays, array->id);
    array->unsaved = true;
}

void tables_index_member(struct live_job *member, bool added)
{
    struct live_array *array = member->array;
    uint64_t task = (uint64_t)member->record.task.value;
    if (!member->record.task.set)
        (added ? list_append : list_remove)(&array->blocks, &member->block_link);
    else if (added || map_get_id(&array->singles, task) == member)
        map_put_id(&array->singles, task, added ? member : NULL);
}

bool tables_has_arrears(const struct core *core)
{
    const struct arrears *arrears = &core->arrears;
    return arrears->reviews.count || arrears->wakings.first || arrears->evictions.count;
}

struct ranges tables_tasks_of(const struct live_job *job)
{
    struct ranges tasks = { 0 };
    if (job->record.task.set)
        ranges_add(&tasks, (uint32_t)job->record.task.value);
    else
        ranges_add_all(&tasks, &job->block);
    return tasks;
}

bool tables_is_throttled(const struct live_array *array)
{
    return array->throttle && array->running_members >= array->throttle;
}
