/* database.h: the store's insides, for the files in this folder. */
#pragma once

#include "store/engines/engine.h"
#include "store/store.h"
#include "wire/codec.h"

#include <stdatomic.h>

/* A job's payloads are marked as used when it is submitted and when it ends, unless the mark is this fresh.
 */
#define PAYLOAD_MARK_SLACK_MS ((int64_t)3600 * 1000)

struct store {
    struct engine *engine;
    int64_t format;
    uint64_t epoch; /* 0 unless it leads. */
    _Atomic uint64_t damaged_count, progress;
};

/* layout.c */

bool layout_check(struct store *store, struct error *err);
bool layout_upgrade(struct store *store, int64_t format, struct error *err);
int64_t layout_latest(void);
/* The names of the tables that hold a cluster in that format. */
string_vector layout_tables(int64_t format, struct arena *arena);

/* seal.c: a stored record is followed by a checksum, since neither engine would notice a changed bit. */

struct bytes seal(struct bytes data, struct arena *arena);
/* Cuts the checksum off. False if it is wrong. */
bool unseal(struct bytes *sealed);

/* rows.c: reading a query's result. One is open at a time. */

struct rows {
    struct store *store;
    const char *table;
    struct cell cells[MAX_CELLS]; /* The record comes first, where there is one. */
    size_t width;
    size_t count; /* So far. */
    struct arena arena;
    VECTOR(struct bytes) damaged;
};

struct rows rows_open(struct store *store, const char *table, const struct statement *query);
bool rows_next(struct rows *rows);
int64_t rows_number(const struct rows *rows, size_t column); /* 0 for NULL. */
/* Each gives NULL for a row that has no record or a damaged one. */
const char *rows_payload(struct rows *rows, struct arena *arena, size_t *size);
void *rows_record(struct rows *rows, const struct codec *codec, struct arena *arena);
/* Sets the damaged records aside, and says whether the query went well. */
bool rows_close(struct rows *rows, struct error *err);
/* The first column of the first row, if there is one. */
bool rows_read_number(struct store *store, const struct statement *query, struct maybe *number,
                      struct error *err);

/* batch.c */

void batch_add(struct batch *batch, const struct statement *statement);
void batch_mark_payloads(struct batch *batch, const struct job_spec *spec, int64_t used_ms);
