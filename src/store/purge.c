/* This file removes whatever is too old to keep. Both engines reuse the freed space, so a store stops
 * growing. */
#include "store/database.h"

#define SLICE_ROWS 500
#define SLICE " LIMIT 500"
#define EVENT_LIFE_MS ((int64_t)24 * 3600 * 1000)

/* A controller that has been replaced may have had other settings, so it removes nothing. */
#define IF_LEADING " AND (SELECT epoch FROM cluster) = ?2"

/* Rows are written in the order of time, so the old rows are at the front and need no index. The last row
 * always stays, since the next row is numbered from it. */
#define OLD_FRONT(table)                                                                           \
    "FROM " table " WHERE position IN (SELECT position FROM " table " ORDER BY position" SLICE ")" \
    " AND end_ms < ?1 AND position < (SELECT max(position) FROM " table ")" IF_LEADING
#define OLD_BY(table, key, time) \
    "FROM " table " WHERE " key " IN (SELECT " key " FROM " table " WHERE " time " < ?1" SLICE ")" IF_LEADING

/* The rows are counted first, because SQLite before 3.35 cannot return the rows that it deletes. */
static bool remove_older(struct store *store, const char *old_rows, int64_t cutoff_ms, bool *more,
                         struct error *err)
{
    AUTO_FREE char *counting = xasprintf("SELECT count(*) %s", old_rows);
    AUTO_FREE char *removal = xasprintf("DELETE %s", old_rows);
    struct maybe count;
    if (!rows_read_number(store, STATEMENT(counting, NUMBER(cutoff_ms), NUMBER(store->epoch)), &count, err))
        return false;
    *more = count.value == SLICE_ROWS;
    if (count.value)
        store->engine->calls->write(store->engine,
                                    STATEMENT(removal, NUMBER(cutoff_ms), NUMBER(store->epoch)));
    return engine_finish(store->engine, err);
}

/* A job may wait or run for longer than history is kept, so the payloads of live jobs are marked as used. */
static bool mark_live_payloads(struct store *store, struct purge *purge, bool *more, struct error *err)
{
    struct batch batch = { 0 };
    struct rows rows = rows_open(store, "live_jobs",
                                 STATEMENT("SELECT record, id FROM live_jobs WHERE id > ?1 ORDER BY id" SLICE,
                                           NUMBER(purge->last_job)));
    while (rows_next(&rows)) {
        AUTO_ARENA struct arena arena = { 0 };
        const struct job *job = rows_record(&rows, &job_codec, &arena);
        if (job)
            batch_mark_payloads(&batch, job->spec, purge->now_ms);
        purge->last_job = (uint64_t)rows_number(&rows, 1);
    }
    *more = rows.count == SLICE_ROWS;
    bool marked = rows_close(&rows, err) && store_commit(store, &batch, err);
    batch_free(&batch);
    return marked;
}

bool store_purge(struct store *store, struct purge *purge, struct error *err)
{
    int64_t life_ms = purge->history_life_ms.value;
    bool expires = purge->history_life_ms.set, sweeps = expires && purge->sweeps_payloads;
    /* History is purged before payloads are marked, so that no job can be requeued from the purged history
     * after the marking. */
    const struct {
        bool applies;
        const char *old_rows;
        int64_t life_ms;
    } stages[] = {
        { !purge->keeps_retry_keys, OLD_FRONT("retry_keys"), RETRY_KEY_LIFE_MS },
        { true, OLD_FRONT("events"), expires ? MIN(life_ms, EVENT_LIFE_MS) : EVENT_LIFE_MS },
        { expires, OLD_BY("history", "position", "end_ms"), life_ms },
        { expires, OLD_FRONT("steps"), life_ms },
        { expires, OLD_FRONT("series"), life_ms },
        { expires, OLD_BY("arrays", "id", "end_ms"), life_ms },
        { sweeps, NULL, 0 },
        { sweeps, OLD_BY("payloads", "hash", "used_ms"), life_ms + 2 * PAYLOAD_MARK_SLACK_MS },
    };
    while (purge->stage < COUNT_OF(stages) && !stages[purge->stage].applies)
        purge->stage++;
    purge->done = purge->stage == COUNT_OF(stages);
    if (purge->done)
        return true;
    const char *old_rows = stages[purge->stage].old_rows;
    bool more = false;
    bool fine = old_rows
                    ? remove_older(store, old_rows, purge->now_ms - stages[purge->stage].life_ms, &more, err)
                    : mark_live_payloads(store, purge, &more, err);
    purge->stage += fine && !more;
    return fine;
}
