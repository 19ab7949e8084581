/* This file finds single records by their keys. */
#include "store/database.h"

enum {
    EVENTS_PER_PAGE = 1000,
    MAX_UNMERGED_SERIES = 64,
};

bool store_read_payload(struct store *store, struct bytes hash, struct arena *arena, struct bytes *data,
                        struct error *err)
{
    *data = (struct bytes){ 0 };
    if (!hash.data)
        return true;
    const struct statement *query = STATEMENT("SELECT record FROM payloads WHERE hash = ?1", BYTES(hash));
    struct rows rows = rows_open(store, "payloads", query);
    if (rows_next(&rows))
        data->data = rows_payload(&rows, arena, &data->size);
    return rows_close(&rows, err);
}

bool store_find_retry(struct store *store, struct bytes key, uint32_t uid, struct maybe *id,
                      struct error *err)
{
    *id = (struct maybe){ 0 };
    return !key.data ||
           rows_read_number(store,
                            STATEMENT("SELECT position FROM retry_keys WHERE uid = ?1 AND key = ?2"
                                      " ORDER BY position DESC LIMIT 1",
                                      NUMBER(uid), BYTES(key)),
                            id, err);
}

bool store_find_array(struct store *store, uint64_t id, struct arena *arena, struct array **array,
                      struct error *err)
{
    struct rows rows =
        rows_open(store, "arrays", STATEMENT("SELECT record FROM arrays WHERE id = ?1", NUMBER(id)));
    *array = rows_next(&rows) ? rows_record(&rows, &array_codec, arena) : NULL;
    return rows_close(&rows, err);
}

bool store_find_last_attempt(struct store *store, uint64_t id, struct arena *arena, struct job **job,
                             struct error *err)
{
    struct rows rows = rows_open(
        store, "history",
        STATEMENT("SELECT record FROM history WHERE id = ?1 ORDER BY position DESC LIMIT 1", NUMBER(id)));
    *job = rows_next(&rows) ? rows_record(&rows, &job_codec, arena) : NULL;
    return rows_close(&rows, err);
}

bool store_read_series(struct store *store, uint64_t job, uint32_t attempt, struct arena *arena,
                       series_vector *series, struct error *err)
{
    /* A job may have had any number of steps, so the series are merged as they are read. */
    struct arena scratch = { 0 };
    series_vector parts = { 0 };
    struct rows rows = rows_open(
        store, "series",
        STATEMENT("SELECT record FROM series WHERE job = ?1 AND attempt = ?2", NUMBER(job), NUMBER(attempt)));
    while (rows_next(&rows)) {
        const struct usage_series *part = rows_record(&rows, &usage_series_codec, &scratch);
        if (part)
            arena_push(&scratch, &parts, *part);
        if (parts.count < MAX_UNMERGED_SERIES)
            continue;
        struct arena next = { 0 };
        struct usage_series merged = usage_series_merge(&next, parts.items, parts.count);
        arena_free(&scratch);
        scratch = next;
        parts = (series_vector){ 0 };
        arena_push(&scratch, &parts, merged);
    }
    vector_each (part, &parts)
        arena_push(arena, series, *(struct usage_series *)record_copy(arena, &usage_series_type, part));
    arena_free(&scratch);
    return rows_close(&rows, err);
}

bool store_find_last_event(struct store *store, uint64_t *number, struct error *err)
{
    struct maybe last;
    bool read = rows_read_number(store, PLAIN_STATEMENT("SELECT max(position) FROM events"), &last, err);
    *number = (uint64_t)last.value;
    return read;
}

/* A row holds several consecutive events, and its position is the number of the last of them. */
bool store_list_events(struct store *store, uint64_t after, struct arena *arena, struct event_list *list,
                       struct error *err)
{
    *list = (struct event_list){ 0 };
    struct rows rows = rows_open(
        store, "events",
        STATEMENT("SELECT record, position FROM events WHERE position > ?1 ORDER BY position LIMIT 100",
                  NUMBER(after)));
    while (list->events.count < EVENTS_PER_PAGE && rows_next(&rows)) {
        const struct event_list *row = rows_record(&rows, &event_list_codec, arena);
        for (size_t i = 0; row && i < row->events.count; i++) {
            struct cluster_event event = row->events.items[i];
            event.number = (uint64_t)rows_number(&rows, 1) - (row->events.count - 1 - i);
            if (event.number > after)
                arena_push(arena, &list->events, event);
        }
    }
    return rows_close(&rows, err);
}

bool store_find_epoch(struct store *store, uint64_t *epoch, struct error *err)
{
    struct maybe found = { 0 };
    bool read = rows_read_number(store, PLAIN_STATEMENT("SELECT epoch FROM cluster"), &found, err);
    *epoch = (uint64_t)found.value;
    return read;
}
