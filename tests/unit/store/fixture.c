#include "store/fixture.h"

#include "base/text.h"

#include <stdio.h>
#include <unistd.h>

static char folder[] = "/tmp/rota-store-XXXXXX";
static struct arena paths;

static const char *cleared(const char *name)
{
    static const char *const suffixes[] = { "-wal", "-shm", "" };
    const char *path = NULL;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        unlink(path = arena_printf(&paths, "%s/%s%s", folder, name, suffixes[i]));
    return path;
}

__attribute__((constructor)) static void make_folder(void)
{
    if (!mkdtemp(folder))
        abort();
}

__attribute__((destructor)) static void remove_folder(void)
{
    cleared("rota.db");
    cleared("spare.db");
    rmdir(folder);
    arena_free(&paths);
}

const char *spare_path(void)
{
    return cleared("spare.db");
}

struct store_place fresh_place(void)
{
    struct store_place place = { .url = getenv("ROTA_TEST_DATABASE"), .path = cleared("rota.db") };
    if (!place.url)
        return place;
    struct engine *engine;
    assert_fine((engine = postgres_open(place.url, &err)));
    engine->calls->write(engine, PLAIN_STATEMENT("DROP SCHEMA public CASCADE"));
    engine->calls->write(engine, PLAIN_STATEMENT("CREATE SCHEMA public"));
    assert_fine(engine_finish(engine, &err));
    engine->calls->close(engine);
    return place;
}

/* PostgreSQL takes a moment to notice that the last leader has closed its connection. */
struct store *lead_at(struct store_place place)
{
    struct store *store;
    assert_fine((store = store_open(&place, &err)));
    struct error err;
    for (int tries = 0; !store_lead(store, &(uint64_t){ 0 }, &err); tries++) {
        if (err.code != ERR_BUSY || tries == 6000)
            fail_msg("%s", err.text);
        usleep(10000);
    }
    return store;
}

void commit(struct store *store, struct batch *batch)
{
    assert_fine(store_commit(store, batch, &err));
    batch_free(batch);
}

void run_sql(struct store *store, const struct statement *statement)
{
    store->engine->calls->write(store->engine, statement);
    assert_fine(engine_finish(store->engine, &err));
}

int64_t count_rows(struct store *store, const char *table)
{
    struct maybe count;
    struct short_text sql = short_text_printf("SELECT count(*) FROM %s", table);
    assert_fine(rows_read_number(store, PLAIN_STATEMENT(sql.text), &count, &err));
    return count.value;
}

struct job job_of(uint64_t id, const struct job_spec *spec)
{
    return (struct job){ .id = id, .attempt = 1, .spec = spec };
}

struct job ended_job(uint64_t id, const struct job_spec *spec, int64_t end_ms)
{
    return (struct job){ .id = id,
                         .attempt = 1,
                         .spec = spec,
                         .state = JOB_COMPLETED,
                         .submit_ms = end_ms,
                         .end_ms = maybe_of(end_ms) };
}

static void note_next_id(void *ids, uint64_t next_id)
{
    buffer_printf(ids, "next %" PRIu64 ":", next_id);
}

static void skip_entry(void *ids, const struct entry *entry)
{
    (void)ids, (void)entry;
}

static void note_job(void *ids, const struct job *job)
{
    buffer_printf(ids, " %" PRIu64, job->id);
}

const char *loaded_ids(struct store *store)
{
    AUTO_BUFFER struct buffer ids = { 0 };
    assert_fine(store_load(
        store, &(struct store_loader){ .begin = note_next_id, .entry = skip_entry, .job = note_job }, &ids,
        &err));
    return arena_strdup(&paths, ids.data);
}

job_vector whole_history(struct store *store, struct job_query query, struct arena *arena)
{
    job_vector jobs = { 0 };
    for (bool more = true; more;)
        assert_fine(store_list_history(store, &query, arena, &jobs, &more, &err));
    return jobs;
}
