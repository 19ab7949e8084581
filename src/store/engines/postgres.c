/* This is the PostgreSQL engine, which a cluster with a standby needs. Writes are sent in a pipeline, so a
 * commit takes one round trip. */
#include "store/engines/engine.h"

#include "base/map.h"
#include "base/text.h"
#include "store/engines/postgres_lead.h"

#include <endian.h>
#include <stdatomic.h>
#include <string.h>

enum {
    BYTEA_OID = 17,
    INT8_OID = 20,
    /* Answers are collected after this many writes, so that they never fill the socket while the engine is
     * still sending. */
    MAX_UNANSWERED = 1000,
};

struct postgres_engine {
    struct engine engine;
    char *url;
    PGconn *connection;
    struct map prepared; /* This maps a statement's text to the name under which it is prepared. */
    size_t unanswered;   /* How many writes in the pipeline have yet to be answered. */
    PGresult *row;
    struct lead *lead;
    atomic_bool lost;
};

static struct postgres_engine *self_of(const struct engine *engine)
{
    return CONTAINER_OF(engine, struct postgres_engine, engine);
}

static void fail(struct postgres_engine *self, const PGresult *result)
{
    struct error err;
    postgres_explain(self->connection, result, self->engine.name, &err);
    if (err.code == ERR_DISCONNECTED)
        self->lost = true;
    if (!engine_has_failed(&self->engine) || err.code == ERR_DISCONNECTED)
        self->engine.failure = err;
}

static void respell(const char *sql, struct buffer *out)
{
    static const struct spelling {
        const char *theirs, *ours;
    } spellings[] = { { "INTEGER", "BIGINT" }, { "BLOB", "BYTEA" }, { "?", "$" } };
    while (*sql) {
        const struct spelling *match = spellings, *end = spellings + COUNT_OF(spellings);
        while (match < end && !text_after(sql, match->theirs))
            match++;
        if (match < end)
            buffer_add(out, match->ours);
        else
            buffer_append(out, sql, 1);
        sql += match < end ? strlen(match->theirs) : 1;
    }
}

static void drain_pipeline(struct postgres_engine *self)
{
    if (!self->unanswered)
        return;
    self->unanswered = 0;
    bool synced = false;
    for (bool sent = PQpipelineSync(self->connection);
         sent && !synced && PQstatus(self->connection) == CONNECTION_OK;) {
        /* libpq returns NULL between two statements. */
        AUTO_RESULT PGresult *result = PQgetResult(self->connection);
        if (result && PQresultStatus(result) == PGRES_FATAL_ERROR)
            fail(self, result);
        synced = result && PQresultStatus(result) == PGRES_PIPELINE_SYNC;
    }
    if (!synced || !PQexitPipelineMode(self->connection))
        fail(self, NULL);
}

static const char *prepare(struct postgres_engine *self, const struct statement *statement)
{
    char *name = map_get_text(&self->prepared, statement->sql);
    if (!name)
        drain_pipeline(self);
    if (name || engine_has_failed(&self->engine))
        return name;
    Oid types[MAX_CELLS];
    for (size_t i = 0; i < statement->argument_count; i++)
        types[i] = statement->arguments[i].bytes.data ? BYTEA_OID : INT8_OID;
    AUTO_BUFFER struct buffer sql = { 0 };
    respell(statement->sql, &sql);
    struct short_text fresh = short_text_printf("s%zu", self->prepared.count);
    AUTO_RESULT PGresult *result =
        PQprepare(self->connection, fresh.text, buffer_text(&sql), (int)statement->argument_count, types);
    if (PQresultStatus(result) == PGRES_COMMAND_OK)
        map_put_text(&self->prepared, statement->sql, name = xstrdup(fresh.text));
    else
        fail(self, result);
    return name;
}

static bool send_statement(struct postgres_engine *self, const struct statement *statement, bool pipelined)
{
    const char *name = prepare(self, statement);
    if (engine_has_failed(&self->engine))
        return false;
    uint64_t numbers[MAX_CELLS];
    const char *values[MAX_CELLS];
    int sizes[MAX_CELLS], binary[MAX_CELLS];
    for (size_t i = 0; i < statement->argument_count; i++) {
        const struct cell *argument = &statement->arguments[i];
        numbers[i] = htobe64((uint64_t)argument->number.value);
        values[i] = argument->number.set ? (const char *)&numbers[i] : argument->bytes.data;
        sizes[i] = (int)(argument->number.set ? sizeof numbers[i] : argument->bytes.size);
        binary[i] = true;
    }
    if ((!pipelined || PQenterPipelineMode(self->connection)) &&
        PQsendQueryPrepared(self->connection, name, (int)statement->argument_count, values, sizes, binary,
                            true))
        return true;
    fail(self, NULL);
    return false;
}

static void write_statement(struct engine *engine, const struct statement *statement)
{
    struct postgres_engine *self = self_of(engine);
    if (send_statement(self, statement, true) && ++self->unanswered == MAX_UNANSWERED)
        drain_pipeline(self);
}

static void query(struct engine *engine, const struct statement *statement)
{
    struct postgres_engine *self = self_of(engine);
    drain_pipeline(self);
    if (send_statement(self, statement, false))
        PQsetSingleRowMode(self->connection);
}

static struct cell read_cell(const PGresult *row, int column)
{
    struct bytes value = { PQgetvalue(row, 0, column), (size_t)PQgetlength(row, 0, column) };
    uint64_t number;
    if (PQgetisnull(row, 0, column))
        return (struct cell){ 0 };
    if (PQftype(row, column) != INT8_OID)
        return (struct cell)BYTES(value);
    memcpy(&number, value.data, sizeof number);
    return (struct cell)NUMBER(be64toh(number));
}

static size_t next_row(struct engine *engine, struct cell row[MAX_CELLS])
{
    struct postgres_engine *self = self_of(engine);
    for (PQclear(self->row); (self->row = PQgetResult(self->connection)); PQclear(self->row)) {
        if (PQresultStatus(self->row) == PGRES_FATAL_ERROR)
            fail(self, self->row);
        if (PQresultStatus(self->row) != PGRES_SINGLE_TUPLE)
            continue;
        int width = MIN(PQnfields(self->row), MAX_CELLS);
        for (int i = 0; i < width; i++)
            row[i] = read_cell(self->row, i);
        return (size_t)width;
    }
    return 0;
}

static void finish(struct engine *engine)
{
    struct postgres_engine *self = self_of(engine);
    struct cell unread[MAX_CELLS];
    drain_pipeline(self);
    while (next_row(engine, unread))
        ;
    if (PQtransactionStatus(self->connection) == PQTRANS_INERROR)
        PQclear(PQexec(self->connection, "ROLLBACK"));
}

static bool read_format(struct engine *engine, int64_t *format, struct error *err)
{
    PGconn *connection = self_of(engine)->connection;
    AUTO_RESULT PGresult *tables = postgres_run(
        connection, engine->name, "SELECT WHERE to_regclass('rota_format') IS NOT NULL", NULL, err);
    *format = 0;
    if (!PQntuples(tables))
        return tables;
    struct cell row[MAX_CELLS] = { 0 };
    query(engine, PLAIN_STATEMENT("SELECT format FROM rota_format"));
    next_row(engine, row);
    *format = row[0].number.value;
    return engine_finish(engine, err);
}

static bool upgrade(struct engine *engine, const char *statements, int64_t format, struct error *err)
{
    if (!*statements)
        return true;
    AUTO_BUFFER struct buffer sql = { 0 };
    respell(statements, &sql);
    buffer_printf(&sql,
                  "DROP TABLE IF EXISTS rota_format; CREATE TABLE rota_format AS SELECT %" PRId64
                  "::bigint AS format",
                  format);
    AUTO_RESULT PGresult *result =
        postgres_run(self_of(engine)->connection, engine->name, buffer_text(&sql), NULL, err);
    return result;
}

static bool take_lead(struct engine *engine, struct error *err)
{
    struct postgres_engine *self = self_of(engine);
    self->lead = lead_take(self->connection, self->url, engine->name, err);
    return self->lead;
}

static bool still_leads(const struct engine *engine)
{
    const struct postgres_engine *self = self_of(engine);
    return self->lead && !self->lost && lead_is_held(self->lead);
}

static void close_engine(struct engine *engine)
{
    struct postgres_engine *self = self_of(engine);
    PQfinish(self->connection);
    lead_free(self->lead);
    map_free(&self->prepared, free);
    free(self->url);
    free(engine->name);
    free(self);
}

/* Overrides the server's defaults. A commit must reach the server's disk. The connection must survive any
 * idle time, since the lead ends with it; older servers lack some of these timeouts. Every query is meant to
 * use an index, although the statistics of a table that was empty a minute ago would suggest a scan. */
static bool set_up(struct postgres_engine *self, struct error *err)
{
    AUTO_RESULT PGresult *result = postgres_run(
        self->connection, self->engine.name,
        "SELECT set_config(name, 'on', false) FROM pg_settings WHERE name = "
        "'synchronous_commit' AND setting = 'off';"
        "SET default_transaction_isolation = 'read committed';"
        "SELECT set_config(name, '0', false) FROM pg_settings WHERE name IN ('statement_timeout',"
        " 'idle_session_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout');"
        "SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off",
        NULL, err);
    return result;
}

struct engine *postgres_open(const char *url, struct error *err)
{
    static const struct engine_calls calls = { write_statement,
                                               query,
                                               next_row,
                                               finish,
                                               read_format,
                                               upgrade,
                                               take_lead,
                                               still_leads,
                                               close_engine,
                                               "BEGIN ISOLATION LEVEL REPEATABLE READ",
                                               POSTGRES_MAX_WAIT_S,
                                               POSTGRES_WHEN_HUNG };
    struct postgres_engine *self = xcalloc(1, sizeof *self);
    self->engine.calls = &calls;
    self->url = xstrdup(url);
    if ((self->engine.name = postgres_describe(url, err)) &&
        (self->connection = postgres_connect(url, self->engine.name, err)) && set_up(self, err))
        return &self->engine;
    close_engine(&self->engine);
    return NULL;
}
