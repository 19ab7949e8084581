/* This is the default engine. It keeps the store in one SQLite file, with a write-ahead log that is synced at
 * every commit. */
#include "store/engines/engine.h"

#include "base/map.h"
#include "store/engines/sqlite_checkpoints.h"

#include <errno.h>
#include <sqlite3.h>
#include <string.h>

enum {
    APPLICATION_ID = 0x726f7461, /* "rota" */
    BUSY_TIMEOUT_MS = 2000,
};

struct sqlite_engine {
    struct engine engine;
    sqlite3 *db;
    struct map prepared; /* This maps a statement's text to the prepared statement. */
    sqlite3_stmt *reading;
    struct checkpoints checkpoints;
};

static struct sqlite_engine *self_of(struct engine *engine)
{
    return CONTAINER_OF(engine, struct sqlite_engine, engine);
}

static bool explain(const struct sqlite_engine *self, struct error *err)
{
    const char *path = self->engine.name;
    int code = sqlite3_errcode(self->db);
    /* After any other kind of failure, SQLite's errno is left over from an earlier failure. */
    int cause = code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(self->db) : 0;
    bool no_space = code == SQLITE_IOERR && (cause == ENOSPC || cause == EDQUOT || cause == EFBIG);
    if (code == SQLITE_FULL || no_space)
        return error_set(err, ERR_STORE, "the disk that holds %s is full; free some space there", path);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return error_set(err, ERR_STORE,
                         "%s is damaged (%s); move it away, and use `rota restore` or start afresh", path,
                         sqlite3_errmsg(self->db));
    if (code == SQLITE_BUSY)
        return error_set(err, ERR_STORE, "another program has locked %s; close it there", path);
    return error_set(err, ERR_STORE, "cannot use %s: %s%s%s; check the disk and the file's permissions", path,
                     sqlite3_errmsg(self->db), cause ? ": " : "", cause ? strerror(cause) : "");
}

static sqlite3_stmt *start(struct sqlite_engine *self, const struct statement *statement)
{
    if (engine_has_failed(&self->engine))
        return NULL;
    sqlite3_stmt *prepared = map_get_text(&self->prepared, statement->sql);
    if (!prepared) {
        if (sqlite3_prepare_v3(self->db, statement->sql, -1, SQLITE_PREPARE_PERSISTENT, &prepared, NULL) !=
            SQLITE_OK) {
            explain(self, &self->engine.failure);
            return NULL;
        }
        map_put_text(&self->prepared, statement->sql, prepared);
    }
    for (int i = 0; i < (int)statement->argument_count; i++) {
        const struct cell *argument = &statement->arguments[i];
        if (argument->bytes.data)
            sqlite3_bind_blob64(prepared, i + 1, argument->bytes.data, argument->bytes.size, SQLITE_STATIC);
        else if (argument->number.set)
            sqlite3_bind_int64(prepared, i + 1, argument->number.value);
        else
            sqlite3_bind_null(prepared, i + 1);
    }
    return prepared;
}

/* Returns whether there is a row. */
static bool step(struct sqlite_engine *self, sqlite3_stmt *prepared)
{
    int result = sqlite3_step(prepared);
    if (result == SQLITE_ROW)
        return true;
    if (result != SQLITE_DONE)
        explain(self, &self->engine.failure);
    sqlite3_reset(prepared);
    return false;
}

static void write_statement(struct engine *engine, const struct statement *statement)
{
    sqlite3_stmt *prepared = start(self_of(engine), statement);
    while (prepared && step(self_of(engine), prepared))
        ;
}

static void query(struct engine *engine, const struct statement *statement)
{
    self_of(engine)->reading = start(self_of(engine), statement);
}

static size_t next_row(struct engine *engine, struct cell row[MAX_CELLS])
{
    struct sqlite_engine *self = self_of(engine);
    if (!self->reading || !step(self, self->reading)) {
        self->reading = NULL;
        return 0;
    }
    int width = MIN(sqlite3_column_count(self->reading), MAX_CELLS);
    for (int i = 0; i < width; i++) {
        int type = sqlite3_column_type(self->reading, i);
        row[i] = (struct cell){ 0 };
        if (type == SQLITE_INTEGER) {
            row[i].number = maybe_of(sqlite3_column_int64(self->reading, i));
        } else if (type != SQLITE_NULL) {
            const char *data = sqlite3_column_blob(self->reading, i);
            row[i].bytes = (struct bytes){ data ? data : "", (size_t)sqlite3_column_bytes(self->reading, i) };
        }
    }
    return (size_t)width;
}

static void finish(struct engine *engine)
{
    struct sqlite_engine *self = self_of(engine);
    sqlite3_reset(self->reading);
    self->reading = NULL;
    if (!engine_has_failed(engine))
        return;
    if (!sqlite3_get_autocommit(self->db))
        sqlite3_exec(self->db, "ROLLBACK", NULL, NULL, NULL);
    checkpoints_await(&self->checkpoints);
    /* On a full disk the log cannot grow. But once a checkpoint has emptied the log, it can be written again
     * from its start. */
    sqlite3_wal_checkpoint_v2(self->db, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
}

static bool execute(struct sqlite_engine *self, const char *sql, struct error *err)
{
    return sqlite3_exec(self->db, sql, NULL, NULL, NULL) == SQLITE_OK || explain(self, err);
}

static bool read_format(struct engine *engine, int64_t *format, struct error *err)
{
    struct cell row[MAX_CELLS] = { 0 };
    query(engine, PLAIN_STATEMENT("SELECT *, (SELECT count(*) FROM sqlite_master)"
                                  " FROM pragma_user_version, pragma_application_id"));
    next_row(engine, row);
    *format = row[0].number.value;
    int64_t application = row[1].number.value, tables = row[2].number.value;
    return engine_finish(engine, err) &&
           ((*format >= 0 && application == (tables ? APPLICATION_ID : 0)) ||
            error_set(err, ERR_CONFIG, "%s is some other program's database; choose another place",
                      engine->name));
}

static bool upgrade(struct engine *engine, const char *statements, int64_t format, struct error *err)
{
    struct sqlite_engine *self = self_of(engine);
    sqlite3_db_config(self->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    AUTO_FREE char *sql =
        xasprintf("BEGIN IMMEDIATE; %s PRAGMA application_id = %d; PRAGMA user_version = %" PRId64 "; COMMIT",
                  statements, APPLICATION_ID, format);
    return execute(self, "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 16777216", err) &&
           (!*statements || execute(self, sql, err));
}

/* The lock on the cluster's folder already ensures that there is only one controller. */
static bool take_lead(struct engine *engine, struct error *err)
{
    (void)engine;
    (void)err;
    return true;
}

static bool still_leads(const struct engine *engine)
{
    (void)engine;
    return true;
}

static void finalize(void *prepared)
{
    sqlite3_finalize(prepared);
}

static void close_engine(struct engine *engine)
{
    struct sqlite_engine *self = self_of(engine);
    checkpoints_await(&self->checkpoints);
    map_free(&self->prepared, finalize);
    sqlite3_close(self->db);
    free(engine->name);
    free(self);
}

static bool set_up(struct sqlite_engine *self, bool may_create, bool networked, struct error *err)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (may_create ? SQLITE_OPEN_CREATE : 0);
    if (sqlite3_open_v2(self->engine.name, &self->db, flags, NULL) != SQLITE_OK)
        return explain(self, err);
    sqlite3_busy_timeout(self->db, BUSY_TIMEOUT_MS);
    /* Otherwise, closing would copy the log into the file, which must stay untouched if the store is about to
     * be refused. */
    sqlite3_db_config(self->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (!networked)
        checkpoints_take_over(&self->checkpoints, self->db);
    return (!networked || execute(self, "PRAGMA locking_mode = EXCLUSIVE", err)) &&
           execute(self, "PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY", err);
}

struct engine *sqlite_open(const char *path, bool may_create, bool networked, struct error *err)
{
    static const struct engine_calls calls = {
        write_statement, query,   next_row,  finish,
        read_format,     upgrade, take_lead, still_leads,
        close_engine,    "BEGIN", 30,        "has not been read or written for half a minute; check its disk"
    };
    struct sqlite_engine *self = xcalloc(1, sizeof *self);
    self->engine.calls = &calls;
    self->engine.name = xstrdup(path);
    if (set_up(self, may_create, networked, err))
        return &self->engine;
    close_engine(&self->engine);
    return NULL;
}
