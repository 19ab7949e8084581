/* The store's layout. A step that has been released never changes: add another. */
#include "store/database.h"

enum {
    APPLICATION_ID = 0x726f7461
}; /* "rota" */

/* Each `record` is a message of wire/schema/. Other columns repeat what is searched by. */
static const char *const steps[] = {
    "CREATE TABLE cluster (epoch INTEGER NOT NULL, next_id INTEGER NOT NULL);"
    "INSERT INTO cluster VALUES (0, 1);"
    "CREATE TABLE live_jobs (id INTEGER PRIMARY KEY, record BLOB NOT NULL);"
    "CREATE TABLE history (position INTEGER PRIMARY KEY, id INTEGER NOT NULL, array_id INTEGER, task INTEGER,"
    " uid INTEGER NOT NULL, state INTEGER NOT NULL, end_ms INTEGER NOT NULL, record BLOB NOT NULL);"
    "CREATE INDEX history_by_id ON history (id);"
    "CREATE INDEX history_by_array ON history (array_id) WHERE array_id IS NOT NULL;"
    "CREATE INDEX history_by_end ON history (end_ms);"
    "CREATE INDEX history_by_user ON history (uid, end_ms);"
    "CREATE TABLE steps (position INTEGER PRIMARY KEY, job INTEGER NOT NULL, record BLOB NOT NULL);"
    "CREATE INDEX steps_by_job ON steps (job);"
    "CREATE TABLE series (job INTEGER NOT NULL, attempt INTEGER NOT NULL, record BLOB NOT NULL);"
    "CREATE TABLE entries (kind BLOB NOT NULL, key BLOB NOT NULL, record BLOB NOT NULL,"
    " PRIMARY KEY (kind, key));"
    "CREATE TABLE arrays (id INTEGER PRIMARY KEY, ended INTEGER NOT NULL, record BLOB NOT NULL);"
    "CREATE TABLE nodes (name BLOB PRIMARY KEY, record BLOB NOT NULL);"
    "CREATE TABLE partition_overrides (position INTEGER PRIMARY KEY, record BLOB NOT NULL);"
    "CREATE TABLE payloads (hash BLOB PRIMARY KEY, data BLOB NOT NULL);"
    "CREATE TABLE retry_keys (id INTEGER PRIMARY KEY, uid INTEGER NOT NULL, submit_ms INTEGER NOT NULL,"
    " key BLOB NOT NULL);"
    "CREATE TABLE probe (id INTEGER PRIMARY KEY, filler BLOB NOT NULL);",
};

static bool read_number(const struct store *store, const char *sql, int64_t *number, struct error *err)
{
    sqlite3_stmt *statement = NULL;
    bool read = sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL) == SQLITE_OK &&
                sqlite3_step(statement) == SQLITE_ROW;
    if (read)
        *number = sqlite3_column_int64(statement, 0);
    else
        database_fail(store, err);
    sqlite3_finalize(statement);
    return read;
}

bool migrations_check(const struct store *store, int64_t *version, struct error *err)
{
    int64_t application, tables;
    if (!read_number(store, "PRAGMA application_id", &application, err) ||
        !read_number(store, "PRAGMA user_version", version, err))
        return false;
    if (*version > (int64_t)COUNT_OF(steps))
        return error_set(
            err, ERR_STORE,
            "%s is from a newer release of rota (its format is %" PRId64 ", and this release reads up to "
            "%zu); it is untouched, so run the newer release, or choose another folder with --dir",
            store->path, *version, COUNT_OF(steps));
    if (!read_number(store, "SELECT count(*) FROM sqlite_master", &tables, err))
        return false;
    return (*version >= 0 && application == (tables ? APPLICATION_ID : 0)) ||
           error_set(err, ERR_STORE, "%s is some other program's database; choose another folder with --dir",
                     store->path);
}

bool migrations_apply(struct store *store, int64_t version, struct error *err)
{
    for (size_t step = (size_t)version; step < COUNT_OF(steps); step++) {
        AUTO_FREE char *sql =
            xasprintf("BEGIN IMMEDIATE; %s PRAGMA application_id = %d; PRAGMA user_version = %zu; "
                      "COMMIT",
                      steps[step], APPLICATION_ID, step + 1);
        if (sqlite3_exec(store->db, sql, NULL, NULL, NULL) != SQLITE_OK)
            return database_fail(store, err);
    }
    return true;
}
