/* engine.h: what the store needs of a database.
 *
 * Statements are written in the SQL that SQLite and PostgreSQL share, with SQLite's spelling of the three
 * things on which they differ: INTEGER, BLOB and ?1. An engine prepares each text once. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/number.h"

/* An argument, or one column of a row. Only a number can be NULL as an argument. */
struct cell {
    struct maybe number;
    struct bytes bytes; /* Unless these are absent, it is no number. */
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
    char *name; /* For messages, so it holds no password. */
    /* The first failure since the last `finish`. Until then, further statements do nothing. */
    struct error failure;
};

struct engine_calls {
    /* Either may return before the statement has run. Only `finish` may follow a query's rows. */
    void (*write)(struct engine *engine, const struct statement *statement);
    void (*query)(struct engine *engine, const struct statement *statement);
    /* Fills in the next row, which lasts until the next call, and gives its width. 0: there is none. */
    size_t (*next_row)(struct engine *engine, struct cell row[MAX_CELLS]);
    /* Waits for the writes, and drops unread rows. After a failure no transaction is left open. */
    void (*finish)(struct engine *engine);

    /* 0 for a database that is empty. It writes nothing, and refuses another program's. */
    bool (*read_format)(struct engine *engine, int64_t *format, struct error *err);
    /* Runs the statements, if there are any, and records the format, in one transaction. */
    bool (*upgrade)(struct engine *engine, const char *statements, int64_t format, struct error *err);

    /* ERR_BUSY while another controller leads. */
    bool (*take_lead)(struct engine *engine, struct error *err);
    /* Any thread may ask, and it never waits. */
    bool (*still_leads)(const struct engine *engine);
    void (*close)(struct engine *engine);

    const char *begin_snapshot; /* Begins a transaction whose queries all see the same moment. */
    uint32_t max_wait_s;        /* A statement that takes longer is taken to hang. */
    const char *when_hung;      /* Follows the name, and gives the likely cause and the cure. */
};

struct engine *sqlite_open(const char *path, bool may_create, bool networked, struct error *err);
struct engine *postgres_open(const char *url, struct error *err);

static inline bool engine_has_failed(const struct engine *engine)
{
    return engine->failure.code != ERR_NONE;
}

/* Finishes, and hands over the failure if there was one. */
static inline bool engine_finish(struct engine *engine, struct error *err)
{
    engine->calls->finish(engine);
    if (!engine_has_failed(engine))
        return true;
    *err = engine->failure;
    engine->failure.code = ERR_NONE;
    return false;
}
