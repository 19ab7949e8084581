/* database.h: the internals of the store, which only the files in this folder and their tests use. */
#pragma once

#include "store/engines/engine.h"
#include "store/store.h"
#include "wire/codec.h"

#include <stdatomic.h>

/* A job's payloads are marked as used when the job is submitted and when it ends. A mark that is younger than
 * this is not rewritten. */
#define PAYLOAD_MARK_SLACK_MS ((int64_t)3600 * 1000)

struct store {
    struct engine *engine;
    int64_t format;
    uint64_t epoch; /* The epoch is 0 unless this controller leads. */
    _Atomic uint64_t damaged_count, progress;
    bool has_skipped_damage;
};

/* layout.c */

bool layout_check(struct store *store, struct error *err);
bool layout_upgrade(struct store *store, int64_t format, struct error *err);
int64_t layout_latest(void);
/* Returns the names of the tables that hold a cluster in that format. */
string_vector layout_tables(int64_t format, struct arena *arena);

/* seal.c: a stored record is sealed by a checksum that follows it, since neither engine would notice a
 * changed bit. */

struct bytes seal(struct bytes data, struct arena *arena);
/* Removes the checksum from the end. Returns false if the checksum is wrong. */
bool unseal(struct bytes *sealed);

/* rows.c: reading the result of a query. Only one result may be open at a time. */

struct rows {
    struct store *store;
    const char *table;
    struct cell cells[MAX_CELLS]; /* If the query selects a record, the record is the first cell. */
    size_t width;
    size_t count; /* How many rows have been read so far. */
    struct arena arena;
    VECTOR(struct bytes) damaged;
};

struct rows rows_open(struct store *store, const char *table, const struct statement *query);
bool rows_next(struct rows *rows);
int64_t rows_number(const struct rows *rows, size_t column); /* Returns 0 for NULL. */
/* These two return NULL if the row has no record, or if its record is damaged. */
const char *rows_payload(struct rows *rows, struct arena *arena, size_t *size);
void *rows_record(struct rows *rows, const struct codec *codec, struct arena *arena);
/* Sets the damaged records aside, and returns whether the query succeeded. */
bool rows_close(struct rows *rows, struct error *err);
/* Runs the query, and gets the first column of its first row. *number is unset if there is no row. */
bool rows_read_number(struct store *store, const struct statement *query, struct maybe *number,
                      struct error *err);

/* batch.c */

#define NEXT_POSITION(table) "(SELECT coalesce(max(position), 0) + 1 FROM " table ")"

/* Returns the record encoded and sealed, in the batch's arena. */
struct bytes batch_encode(struct batch *batch, const struct codec *codec, const void *record);
void batch_add(struct batch *batch, const struct statement *statement);
void batch_mark_payloads(struct batch *batch, const struct job_spec *spec, int64_t used_ms);
