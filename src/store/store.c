#include "store/database.h"

struct store *store_open(const struct store_place *place, struct error *err)
{
    struct engine *engine = place->url ? postgres_open(place->url, err)
                                       : sqlite_open(place->path, !place->must_exist, place->networked, err);
    if (!engine)
        return NULL;
    struct store *store = xcalloc(1, sizeof *store);
    store->engine = engine;
    if (layout_check(store, err))
        return store;
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    store->engine->calls->close(store->engine);
    free(store);
}

void store_close_indirect(struct store **store)
{
    store_close(*store);
}

const char *store_name(const struct store *store)
{
    return store->engine->name;
}

bool store_is_empty(const struct store *store)
{
    return store->format == 0;
}

bool store_lead(struct store *store, uint64_t *epoch, struct error *err)
{
    struct maybe begun, damaged;
    /* The layout is checked again, since a newer release may have led while this controller stood by. */
    if (!store->engine->calls->take_lead(store->engine, err) || !layout_check(store, err) ||
        !layout_upgrade(store, layout_latest(), err) ||
        !rows_read_number(store, PLAIN_STATEMENT("SELECT count(*) FROM set_aside"), &damaged, err))
        return false;
    store->engine->calls->write(store->engine, PLAIN_STATEMENT("BEGIN"));
    store->engine->calls->write(store->engine, PLAIN_STATEMENT("UPDATE cluster SET epoch = epoch + 1"));
    if (!rows_read_number(store, PLAIN_STATEMENT("SELECT epoch FROM cluster"), &begun, err))
        return false;
    store->engine->calls->write(store->engine, PLAIN_STATEMENT("COMMIT"));
    store->damaged_count = (uint64_t)damaged.value;
    *epoch = store->epoch = (uint64_t)begun.value;
    return engine_finish(store->engine, err);
}

bool store_still_leads(const struct store *store)
{
    return store->engine->calls->still_leads(store->engine);
}

uint64_t store_damaged_count(const struct store *store)
{
    return store->damaged_count;
}

uint64_t store_progress(const struct store *store)
{
    return store->progress;
}

bool store_check_wait(const struct store *store, uint32_t still_s, struct error *err)
{
    const struct engine_calls *calls = store->engine->calls;
    return still_s < calls->max_wait_s ||
           error_set(err, ERR_STORE, "%s %s", store_name(store), calls->when_hung);
}

bool store_commit(struct store *store, const struct batch *batch, struct error *err)
{
    if (!batch->writes.count)
        return true;
    struct engine *engine = store->engine;
    engine->calls->write(engine, PLAIN_STATEMENT("BEGIN"));
    /* If another controller has begun a new epoch, this statement writes NULL. The column refuses NULL, and
     * so the whole commit fails. */
    engine->calls->write(engine, STATEMENT("UPDATE cluster SET next_id = CASE WHEN epoch <> ?1 THEN NULL"
                                           " WHEN next_id < ?2 THEN ?2 ELSE next_id END",
                                           NUMBER(store->epoch), NUMBER(batch->next_id)));
    vector_each (write, &batch->writes) {
        engine->calls->write(engine, *write);
        store->progress++;
    }
    engine->calls->write(engine, PLAIN_STATEMENT("COMMIT"));
    return engine_finish(engine, err);
}
