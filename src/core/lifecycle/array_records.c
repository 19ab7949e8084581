#include "core/lifecycle/array_records.h"

#include "base/text.h"
#include "core/lifecycle/tables.h"

enum {
    FEW_RUNS = 64, /* Lists of up to this many runs are always stored. */
    /* The recent changes are stored again with every commit. Once that has cost this many times as much as
     * the whole lists, the lists are stored instead. */
    RECENT_COST_FACTOR = 2,
};

static void save_recent(struct core *core, uint64_t id, const struct array *recent)
{
    tables_save_entry(core, &array_type, short_text_printf("recent.%" PRIu64, id).text, recent);
}

void array_records_note_split(struct core *core, struct live_job *block, const struct ranges *taken)
{
    if (ranges_count(taken) > 1 || block->block.runs.count <= FEW_RUNS) {
        tables_touch_job(core, block);
        return;
    }
    struct recent_tasks *recent = &block->array->recent;
    ranges_add_all(&recent->split, taken);
    recent->block_runs = MAX(recent->block_runs, block->block.runs.count);
    block->has_stale_record = true;
    tables_touch_array_tasks(core, block->array);
}

void array_records_note_end(struct core *core, struct live_array *array, const struct ranges *tasks,
                            bool succeeded)
{
    ranges_add_all(succeeded ? &array->recent.succeeded : &array->recent.failed, tasks);
    tables_touch_array_tasks(core, array);
}

static struct array record_with(const struct live_array *array, const char *indices,
                                const struct ranges *succeeded, const struct ranges *failed,
                                struct arena *arena)
{
    return (struct array){ .id = array->id,
                           .indices = arena_strdup(arena, indices),
                           .succeeded = ranges_text(arena, succeeded),
                           .failed = ranges_text(arena, failed),
                           .throttle = array->throttle,
                           .mail_sent = array->mail_sent,
                           .worst_status = array->worst_status,
                           .fails = array->fails };
}

void array_records_free_recent(struct live_array *array)
{
    ranges_free(&array->recent.split);
    ranges_free(&array->recent.succeeded);
    ranges_free(&array->recent.failed);
    array->recent = (struct recent_tasks){ 0 };
}

static struct array save_whole(struct core *core, struct live_array *array, bool ended)
{
    struct arena *arena = &core->changes.arena;
    struct array record = record_with(array, array->indices_text, &array->succeeded, &array->failed, arena);
    record.ended = ended;
    arena_push(arena, &core->changes.arrays, record);
    if (array->recent.runs_stored)
        save_recent(core, array->id, NULL);
    for (struct list_link *link = array->blocks.first; link && array->recent.block_runs; link = link->next) {
        struct live_job *block = CONTAINER_OF(link, struct live_job, block_link);
        if (block->has_stale_record)
            tables_touch_job(core, block);
        block->has_stale_record = false;
    }
    array_records_free_recent(array);
    array->must_save_whole = false;
    return record;
}

void array_records_save(struct core *core, struct live_array *array)
{
    struct recent_tasks *recent = &array->recent;
    uint64_t runs = array->indices.runs.count + array->succeeded.runs.count + array->failed.runs.count +
                    recent->block_runs,
             recent_runs =
                 recent->split.runs.count + recent->succeeded.runs.count + recent->failed.runs.count;
    if (array->must_save_whole || runs <= FEW_RUNS ||
        recent->runs_stored + recent_runs > RECENT_COST_FACTOR * runs) {
        save_whole(core, array, false);
        return;
    }
    AUTO_ARENA struct arena arena = { 0 };
    struct array record =
        record_with(array, ranges_text(&arena, &recent->split), &recent->succeeded, &recent->failed, &arena);
    save_recent(core, array->id, &record);
    recent->runs_stored += MAX(recent_runs, 1);
}

struct array array_records_save_ended(struct core *core, struct live_array *array)
{
    return save_whole(core, array, true);
}

void array_records_load_recent(struct core *core, const struct array *recent)
{
    map_put_id(&core->loaded_recent, recent->id, record_clone(&array_type, recent));
}

void array_records_update_array(const struct core *core, struct live_array *array)
{
    const struct array *recent = map_get_id(&core->loaded_recent, array->id);
    if (!recent)
        return;
    ranges_parse_stored(&array->succeeded, recent->succeeded);
    ranges_parse_stored(&array->failed, recent->failed);
    array->worst_status = recent->worst_status;
    array->fails = recent->fails;
}

const char *array_records_tasks_of(const struct core *core, const struct job *block, struct arena *arena)
{
    const struct array *recent = map_get_id(&core->loaded_recent, block->array_id);
    if (!recent)
        return block->tasks;
    AUTO_RANGES struct ranges tasks = { 0 }, split = { 0 };
    ranges_parse_stored(&tasks, block->tasks);
    ranges_parse_stored(&split, recent->indices);
    AUTO_RANGES struct ranges gone = ranges_extract(&tasks, &split);
    return ranges_text(arena, &tasks);
}

void array_records_loaded(struct core *core)
{
    map_each (entry, &core->loaded_recent) {
        uint64_t id = ((const struct array *)entry->value)->id;
        struct live_array *array = tables_find_array(core, id);
        save_recent(core, id, NULL);
        if (!array)
            continue;
        tables_touch_array(core, array);
        list_each (link, &array->blocks)
            tables_touch_job(core, CONTAINER_OF(link, struct live_job, block_link));
    }
    map_free(&core->loaded_recent, free);
}
