/* engine.h: the interface that the store needs from a database.
 *
 * Statements are written in the SQL that SQLite 3.26 and PostgreSQL have in common. The two differ in three
 * things, for which statements use SQLite's spelling: INTEGER, BLOB and ?1. An engine prepares each
 * statement's text only once. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/number.h"

/* A cell is an argument of a statement, or one column of a row. Among arguments, only a number can be
 * NULL. */
struct cell {
    struct maybe number;
    struct bytes bytes; /* If the bytes are present, the cell is not a number. */
};

#define MAX_CELLS 10

struct statement {
    const char *sql;
    const struct cell *arguments;
    size_t argument_count;
};

#define NUMBER(value)                        \
    {                                        \
        .number = { true, (int64_t)(value) } \
    }
#define MAYBE(value)      \
    {                     \
        .number = (value) \
    }
#define BYTES(value)     \
    {                    \
        .bytes = (value) \
    }
#define STATEMENT(sql, ...) \
    (&(struct statement){ sql, (struct cell[]){ __VA_ARGS__ }, COUNT_OF(((struct cell[]){ __VA_ARGS__ })) })
#define PLAIN_STATEMENT(text) (&(struct statement){ .sql = (text) })

struct engine {
    const struct engine_calls *calls;
    char *name; /* The name is used in messages, so it holds no password. */
    /* This holds the first failure since the last `finish`. After a failure, statements do nothing until the
     * next `finish`. */
    struct error failure;
};

struct engine_calls {
    /* These two may return before the statement has run. After a query's rows, the next call must be
     * `finish`. */
    void (*write)(struct engine *engine, const struct statement *statement);
    void (*query)(struct engine *engine, const struct statement *statement);
    /* Fills in the next row, which is valid until the next call. Returns the row's count of cells, or 0 if
     * there are no more rows. */
    size_t (*next_row)(struct engine *engine, struct cell row[MAX_CELLS]);
    /* Waits for the writes, and drops unread rows. After a failure no transaction is left open. */
    void (*finish)(struct engine *engine);

    /* Reads the layout's format, which is 0 for an empty database. It writes nothing, and refuses another
     * program's database. */
    bool (*read_format)(struct engine *engine, int64_t *format, struct error *err);
    /* Runs the statements, if there are any, and records the format, in one transaction. */
    bool (*upgrade)(struct engine *engine, const char *statements, int64_t format, struct error *err);

    /* Fails with ERR_BUSY while another controller may be leading. */
    bool (*take_lead)(struct engine *engine, struct error *err);
    /* Any thread may call this, and it never waits. */
    bool (*still_leads)(const struct engine *engine);
    void (*close)(struct engine *engine);

    /* This statement begins a transaction whose queries all see the same snapshot. */
    const char *begin_snapshot;
    uint32_t max_wait_s; /* A statement that takes longer than this is assumed to hang. */
    /* In the message about a hang, this text follows the engine's name and gives the likely cause and the
     * cure. */
    const char *when_hung;
};

struct engine *sqlite_open(const char *path, bool may_create, bool networked, struct error *err);
struct engine *postgres_open(const char *url, struct error *err);

static inline bool engine_has_failed(const struct engine *engine)
{
    return engine->failure.code != ERR_NONE;
}

/* Calls `finish`. If there was a failure, moves it to `err` and returns false. */
static inline bool engine_finish(struct engine *engine, struct error *err)
{
    engine->calls->finish(engine);
    if (!engine_has_failed(engine))
        return true;
    *err = engine->failure;
    engine->failure.code = ERR_NONE;
    return false;
}
