/* database.h: the SQLite connection behind the store, for the files in this folder. */
#pragma once

#include "store/store.h"
#include "wire/codec.h"

#include <sqlite3.h>

/* These follow the statements of enum write_kind. */
enum query {
    QUERY_BEGIN = WRITE_KIND_COUNT,
    QUERY_COMMIT,
    QUERY_NEW_EPOCH,
    QUERY_NEXT_ID,
    QUERY_ENTRIES,
    QUERY_NODES,
    QUERY_OVERRIDES,
    QUERY_LIVE_ARRAYS,
    QUERY_LIVE_JOBS,
    QUERY_PAYLOAD,
    QUERY_RETRY,
    QUERY_ARRAY,
    QUERY_LAST_ATTEMPT,
    QUERY_SERIES,
    QUERY_STEPS,
    QUERY_HISTORY_OF_JOB,
    QUERY_HISTORY_OF_USER,
    QUERY_HISTORY,
};

#define STATEMENT_COUNT (QUERY_HISTORY + 1)
#define AUTO_RESET CLEANUP(database_reset)

struct store {
    sqlite3 *db;
    char *path;
    sqlite3_stmt *statements[STATEMENT_COUNT];
};

extern const char *const statement_texts[STATEMENT_COUNT];

/* Sets the error from the connection's last failure, and returns false. */
bool database_fail(const struct store *store, struct error *err);
/* Binds the numbers to ?1, ?2... and the blobs to ?11, ?12... The blobs must outlast the statement's use. */
sqlite3_stmt *database_start(struct store *store, int statement, const struct maybe *numbers,
                             size_t number_count, const struct bytes *blobs, size_t blob_count);
void database_reset(sqlite3_stmt **statement);
/* Sets *found if there is another row. */
bool database_step(const struct store *store, sqlite3_stmt *statement, bool *found, struct error *err);
/* The record in the row's first column. */
void *database_decode(const struct store *store, sqlite3_stmt *statement, const struct codec *codec,
                      struct arena *arena, struct error *err);

/* Refuses a file that is not rota's or is from a newer release, without writing to it. */
bool migrations_check(const struct store *store, int64_t *version, struct error *err);
bool migrations_apply(struct store *store, int64_t version, struct error *err);
