/* fixture.h: a fresh store for each test. The store is a SQLite file, unless ROTA_TEST_DATABASE holds the URL
 * of a PostgreSQL database, which is then emptied and used. tests/system/test_store.py starts a server and
 * runs these tests that way. */
#pragma once

#include "store/database.h"
#include "unit.h"

#define DAY_MS ((int64_t)86400 * 1000)
#define assert_fine(call)             \
    do {                              \
        struct error err = { 0 };     \
        if (!(call))                  \
            fail_msg("%s", err.text); \
    } while (0)

/* Returns the place of an empty store, which is valid until the next call. */
struct store_place fresh_place(void);
const char *spare_path(void); /* Returns the path of a file that does not exist. */
struct store *lead_at(struct store_place place);
/* Commits the batch and empties it. */
void commit(struct store *store, struct batch *batch);
void run_sql(struct store *store, const struct statement *statement);
int64_t count_rows(struct store *store, const char *table);

struct job job_of(uint64_t id, const struct job_spec *spec);
struct job ended_job(uint64_t id, const struct job_spec *spec, int64_t end_ms);
/* Returns the next id and the ids of the live jobs, as in "next 3: 1 2". */
const char *loaded_ids(struct store *store);
job_vector whole_history(struct store *store, struct job_query query, struct arena *arena);
