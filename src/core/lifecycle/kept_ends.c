#include "core/lifecycle/kept_ends.h"

#include "base/text.h"
#include "core/lifecycle/tables.h"

/* A NULL record drops the one that is kept. */
static void put(struct core *core, const struct record_type *type, uint64_t id, const void *record)
{
    struct map *kept = type == &job_type ? &core->kept_ends.jobs : &core->kept_ends.arrays;
    AUTO_FREE void *earlier = map_get_id(kept, id);
    if (!record && !earlier)
        return;
    map_put_id(kept, id, record ? record_clone(type, record) : NULL);
    tables_save_entry(core, type, short_text_printf("ended.%" PRIu64, id).text, record);
}

void kept_ends_add_job(struct core *core, const struct job *job)
{
    put(core, &job_type, job->id, job);
}

void kept_ends_add_array(struct core *core, const struct array *array)
{
    put(core, &array_type, array->id, array);
}

void kept_ends_drop(struct core *core, uint64_t id)
{
    put(core, &job_type, id, NULL);
    put(core, &array_type, id, NULL);
}

void kept_ends_drop_all(struct core *core)
{
    u64_vector ids = { 0 };
    map_each (entry, &core->kept_ends.jobs)
        vector_push(&ids, ((const struct job *)entry->value)->id);
    map_each (entry, &core->kept_ends.arrays)
        vector_push(&ids, ((const struct array *)entry->value)->id);
    vector_each (id, &ids)
        kept_ends_drop(core, *id);
    vector_free(&ids);
    map_free(&core->kept_ends.jobs, NULL);
    map_free(&core->kept_ends.arrays, NULL);
}
