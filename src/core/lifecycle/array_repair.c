#include "core/array_repair.h"

#include "core/lifecycle/charges.h"
#include "core/lifecycle/tables.h"

u64_vector core_arrays_to_check(const struct core *core, struct arena *arena)
{
    u64_vector ids = { 0 };
    map_each (entry, &core->arrays) {
        uint64_t id = ((const struct live_array *)entry->value)->id;
        if (!map_get_id(&core->loaded_recent, id))
            arena_push(arena, &ids, id);
    }
    return ids;
}

static void remove_all(struct ranges *set, const struct ranges *unwanted)
{
    AUTO_RANGES struct ranges removed = ranges_extract(set, unwanted);
}

static struct ranges tasks_without_outcome(const struct live_array *array, const struct job *ended)
{
    AUTO_RANGES struct ranges tasks = { 0 };
    ranges_parse_stored(&tasks, ended->tasks);
    if (ended->task.set)
        ranges_add(&tasks, (uint32_t)ended->task.value);
    struct ranges open = ranges_common(&tasks, &array->indices);
    AUTO_RANGES struct ranges succeeded = ranges_common(&open, &array->succeeded),
                              failed = ranges_common(&open, &array->failed);
    remove_all(&open, &succeeded);
    remove_all(&open, &failed);
    return open;
}

bool core_array_lacks_outcome(const struct core *core, const struct job *ended)
{
    const struct live_array *array = tables_find_array(core, ended->array_id);
    if (!array)
        return false;
    AUTO_RANGES struct ranges open = tasks_without_outcome(array, ended);
    return !ranges_empty(&open);
}

/* A task that has been a job of its own never returns to a block. */
static bool repair_blocks(struct core *core, struct live_array *array, const job_vector *ended)
{
    AUTO_RANGES struct ranges singles = { 0 };
    map_each (entry, &array->singles)
        ranges_add(&singles, (uint32_t)((const struct live_job *)entry->value)->record.task.value);
    vector_each (job, ended) {
        if (job->task.set)
            ranges_add(&singles, (uint32_t)job->task.value);
    }
    bool was_wrong = false;
    list_each (link, &array->blocks) {
        struct live_job *block = CONTAINER_OF(link, struct live_job, block_link);
        AUTO_RANGES struct ranges gone = ranges_extract(&block->block, &singles);
        if (ranges_empty(&gone))
            continue;
        core->counts.pending -= ranges_count(&gone);
        charges_count_tasks(block, -(int64_t)ranges_count(&gone));
        tables_touch_job(core, block);
        was_wrong = true;
    }
    return was_wrong;
}

/* The attempts are visited newest first, because a task's last attempt gives its outcome. */
static bool repair_outcomes(struct core *core, struct live_array *array, const job_vector *ended)
{
    AUTO_RANGES struct ranges live = { 0 };
    list_each (link, &array->members) {
        AUTO_RANGES struct ranges tasks = tables_tasks_of(CONTAINER_OF(link, struct live_job, member_link));
        ranges_add_all(&live, &tasks);
    }
    bool was_wrong = false;
    for (size_t i = ended->count; i-- > 0;) {
        const struct job *job = &ended->items[i];
        AUTO_RANGES struct ranges tasks = tasks_without_outcome(array, job);
        remove_all(&tasks, &live);
        if (ranges_empty(&tasks))
            continue;
        ranges_add_all(job->state == JOB_COMPLETED ? &array->succeeded : &array->failed, &tasks);
        array->worst_status = MAX(array->worst_status, job_wait_status(job));
        array->fails += job->state != JOB_COMPLETED && job->state != JOB_CANCELLED;
        tables_touch_array(core, array);
        was_wrong = true;
    }
    return was_wrong;
}

bool core_repair_array(struct core *core, uint64_t id, const job_vector *ended)
{
    struct live_array *array = tables_find_array(core, id);
    bool had_wrong_blocks = repair_blocks(core, array, ended);
    return repair_outcomes(core, array, ended) || had_wrong_blocks;
}
