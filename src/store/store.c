#include "store/database.h"

#include "wire/entries.h"

#include <string.h>

enum {
    BUSY_PATIENCE_MS = 2000
};

static bool execute(struct store *store, const char *sql, struct error *err)
{
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK || database_fail(store, err);
}

static bool set_up(struct store *store, bool networked, struct error *err)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(store->path, &store->db, flags, NULL) != SQLITE_OK)
        return database_fail(store, err);
    sqlite3_busy_timeout(store->db, BUSY_PATIENCE_MS);
    /* Closing would otherwise fold the log into a file that we may be about to refuse. */
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    int64_t version;
    if ((networked && !execute(store, "PRAGMA locking_mode = EXCLUSIVE", err)) ||
        !migrations_check(store, &version, err))
        return false;
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);

    if (!execute(store,
                 "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY;"
                 "PRAGMA journal_size_limit = 16777216",
                 err) ||
        !migrations_apply(store, version, err))
        return false;
    for (size_t i = 0; i < STATEMENT_COUNT; i++) {
        if (sqlite3_prepare_v3(store->db, statement_texts[i], -1, SQLITE_PREPARE_PERSISTENT,
                               &store->statements[i], NULL) != SQLITE_OK)
            return database_fail(store, err);
    }
    return true;
}

struct store *store_open(const char *path, bool networked, struct error *err)
{
    struct store *store = xcalloc(1, sizeof *store);
    store->path = xstrdup(path);
    if (set_up(store, networked, err))
        return store;
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_finalize(store->statements[i]);
    sqlite3_close(store->db);
    free(store->path);
    free(store);
}

bool store_begin_epoch(struct store *store, uint64_t *epoch, struct error *err)
{
    AUTO_RESET sqlite3_stmt *statement = database_start(store, QUERY_NEW_EPOCH, NULL, 0, NULL, 0);
    bool found;
    if (!database_step(store, statement, &found, err))
        return false;
    *epoch = (uint64_t)sqlite3_column_int64(statement, 0);
    return database_step(store, statement, &found, err); /* It commits as it finishes. */
}

static bool run(struct store *store, int statement, const struct write *write, struct error *err)
{
    AUTO_RESET sqlite3_stmt *prepared =
        write ? database_start(store, statement, write->numbers, COUNT_OF(write->numbers), write->blobs,
                               COUNT_OF(write->blobs))
              : store->statements[statement];
    bool found;
    return database_step(store, prepared, &found, err);
}

bool store_commit(struct store *store, const struct batch *batch, struct error *err)
{
    if (!batch->writes.count)
        return true;
    bool fine = run(store, QUERY_BEGIN, NULL, err);
    vector_each (write, &batch->writes)
        fine = fine && run(store, (int)write->kind, write, err);
    if (fine && run(store, QUERY_COMMIT, NULL, err))
        return true;
    if (!sqlite3_get_autocommit(store->db))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    /* On a full disk the log cannot grow, but once emptied it can be written again from its start. */
    sqlite3_wal_checkpoint_v2(store->db, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    return false;
}

static bool load_table(struct store *store, enum query query, const struct codec *codec,
                       const struct store_loader *loader, void *context, struct error *err)
{
    AUTO_RESET sqlite3_stmt *statement = store->statements[query];
    for (bool found; database_step(store, statement, &found, err);) {
        if (!found)
            return true;
        AUTO_ARENA struct arena arena = { 0 };
        const void *record = database_decode(store, statement, codec, &arena, err);
        if (!record)
            break;
        if (query == QUERY_NODES)
            loader->node(context, record);
        else if (query == QUERY_OVERRIDES)
            loader->override(context, record);
        else if (query == QUERY_LIVE_ARRAYS)
            loader->array(context, record);
        else
            loader->job(context, record);
    }
    return false;
}

bool store_load_entries(struct store *store, const struct record_type *type,
                        void (*take)(void *context, const struct entry *entry), void *context,
                        struct error *err)
{
    const char *name = type ? entry_kind_of(type)->name : NULL;
    AUTO_RESET sqlite3_stmt *statement =
        database_start(store, QUERY_ENTRIES, NULL, 0, &(struct bytes){ name, name ? strlen(name) : 0 }, 1);
    for (bool found; database_step(store, statement, &found, err);) {
        if (!found)
            return true;
        const struct entry_kind *kind = entry_kind_named((const char *)sqlite3_column_text(statement, 1));
        if (!kind)
            continue;
        AUTO_ARENA struct arena arena = { 0 };
        const void *record = database_decode(store, statement, &kind->codec, &arena, err);
        if (!record)
            break;
        take(context,
             &(struct entry){ kind->codec.type, (const char *)sqlite3_column_text(statement, 2), record });
    }
    return false;
}

/* The number in the first column of the first row, if there is one. */
static bool find_number(struct store *store, sqlite3_stmt *started, struct maybe *number, struct error *err)
{
    AUTO_RESET sqlite3_stmt *statement = started;
    *number = (struct maybe){ 0 };
    if (!database_step(store, statement, &number->set, err))
        return false;
    number->value = number->set ? sqlite3_column_int64(statement, 0) : 0;
    return true;
}

bool store_load(struct store *store, const struct store_loader *loader, void *context, struct error *err)
{
    struct maybe next_id;
    if (!find_number(store, store->statements[QUERY_NEXT_ID], &next_id, err))
        return false;
    loader->begin(context, (uint64_t)next_id.value);
    return store_load_entries(store, NULL, loader->entry, context, err) &&
           load_table(store, QUERY_NODES, &node_codec, loader, context, err) &&
           load_table(store, QUERY_OVERRIDES, &partition_order_codec, loader, context, err) &&
           load_table(store, QUERY_LIVE_ARRAYS, &array_codec, loader, context, err) &&
           load_table(store, QUERY_LIVE_JOBS, &job_codec, loader, context, err);
}

bool store_read_payload(struct store *store, struct bytes hash, struct arena *arena, struct bytes *data,
                        struct error *err)
{
    AUTO_RESET sqlite3_stmt *statement = database_start(store, QUERY_PAYLOAD, NULL, 0, &hash, 1);
    bool found;
    *data = (struct bytes){ 0 };
    if (!database_step(store, statement, &found, err))
        return false;
    if (found) {
        const void *blob = sqlite3_column_blob(statement, 0);
        data->size = (size_t)sqlite3_column_bytes(statement, 0);
        data->data = arena_copy(arena, blob, data->size);
    }
    return true;
}

bool store_find_retry(struct store *store, struct bytes key, uint32_t uid, struct maybe *id,
                      struct error *err)
{
    struct maybe owner = maybe_of(uid);
    return find_number(store, database_start(store, QUERY_RETRY, &owner, 1, &key, 1), id, err);
}

static bool find_record(struct store *store, enum query query, uint64_t id, const struct codec *codec,
                        struct arena *arena, void **record, struct error *err)
{
    struct maybe key = maybe_of((int64_t)id);
    AUTO_RESET sqlite3_stmt *statement = database_start(store, (int)query, &key, 1, NULL, 0);
    bool found;
    *record = NULL;
    return database_step(store, statement, &found, err) &&
           (!found || (*record = database_decode(store, statement, codec, arena, err)));
}

bool store_find_array(struct store *store, uint64_t id, struct arena *arena, struct array **array,
                      struct error *err)
{
    void *record;
    bool read = find_record(store, QUERY_ARRAY, id, &array_codec, arena, &record, err);
    *array = record;
    return read;
}

bool store_find_last_attempt(struct store *store, uint64_t id, struct arena *arena, struct job **job,
                             struct error *err)
{
    void *record;
    bool read = find_record(store, QUERY_LAST_ATTEMPT, id, &job_codec, arena, &record, err);
    *job = record;
    return read;
}
