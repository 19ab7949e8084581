#include "controller/loop/persistence.h"

#include "core/array_repair.h"
#include "os/log.h"

void persistence_save(const struct changes *changes, struct batch *batch)
{
    vector_each (id, &changes->gone)
        batch_drop_live_job(batch, *id);
    vector_each (job, &changes->live)
        batch_put_live_job(batch, job);
    vector_each (job, &changes->ended)
        batch_add_attempt(batch, job);
    vector_each (step, &changes->ended_steps)
        batch_add_step(batch, step);
    vector_each (series, &changes->series)
        batch_add_series(batch, series);
    vector_each (entry, &changes->entries)
        batch_put_entry(batch, entry);
    vector_each (array, &changes->arrays)
        batch_put_array(batch, array);
    vector_each (name, &changes->nodes_gone)
        batch_drop_node(batch, *name);
    vector_each (node, &changes->nodes)
        batch_put_node(batch, node);
    if (changes->overrides_changed)
        batch_replace_overrides(batch, changes->overrides.items, changes->overrides.count);
    batch->next_id = changes->next_id;
}

struct restoring {
    struct config *config;
    uint64_t epoch;
    struct core *core;
};

static void restore_begin(void *context, uint64_t next_id)
{
    struct restoring *restoring = context;
    restoring->core = core_new(restoring->config, restoring->epoch, next_id);
}

static void restore_entry(void *context, const struct entry *entry)
{
    core_load_entry(((struct restoring *)context)->core, entry);
}

static void restore_node(void *context, const struct node *node)
{
    core_load_node(((struct restoring *)context)->core, node);
}

static void restore_override(void *context, const struct partition_command *command)
{
    core_load_override(((struct restoring *)context)->core, command);
}

static void restore_array(void *context, const struct array *array)
{
    core_load_array(((struct restoring *)context)->core, array);
}

static void restore_job(void *context, const struct job *job)
{
    core_load_job(((struct restoring *)context)->core, job);
}

static bool repair_array(struct store *store, struct core *core, uint64_t id, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct job_query query = { .filter.jobs = { &(struct job_ref){ id }, 1 } };
    job_vector uncounted = { 0 };
    for (bool more = true; more;) {
        AUTO_ARENA struct arena page_arena = { 0 };
        job_vector page = { 0 };
        if (!store_list_history(store, &query, &page_arena, &page, &more, err))
            return false;
        vector_each (job, &page) {
            if (!core_array_lacks_outcome(core, job))
                continue;
            const struct job *copy = record_copy(&arena, &job_type, job);
            arena_push(&arena, &uncounted, *copy);
        }
    }
    if (core_repair_array(core, id, &uncounted))
        log_warning("a damaged record told which tasks of array %" PRIu64
                    " have run, so that was taken from the history",
                    id);
    return true;
}

/* A damaged record does not say what it was, so every array that may have lost an entry is checked. */
static bool repair_arrays(struct store *store, struct core *core, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    u64_vector ids = core_arrays_to_check(core, &arena);
    vector_each (id, &ids) {
        if (!repair_array(store, core, *id, err))
            return false;
    }
    return true;
}

bool persistence_load(struct store *store, struct config *config, uint64_t epoch, int64_t now_ms,
                      struct core **core, struct error *err)
{
    static const struct store_loader loader = { restore_begin,    restore_entry, restore_node,
                                                restore_override, restore_array, restore_job };
    struct restoring restoring = { config, epoch, NULL };
    bool loaded = store_load(store, &loader, &restoring, err) &&
                  (!store_has_had_damage(store) || repair_arrays(store, restoring.core, err));
    *core = restoring.core ? restoring.core : core_new(config, epoch, 0);
    if (loaded)
        core_loaded(*core, now_ms);
    return loaded;
}
