/* fixture.h: a fresh store for each test. It is a SQLite file, or with ROTA_TEST_DATABASE set to a URL, that
 * PostgreSQL database, emptied. tests/system/test_postgres.py starts a server and runs the tests so. */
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

/* Valid until the next one is asked for. */
struct store_place fresh_place(void);
const char *spare_path(void); /* Of a file that is not there. */
struct store *lead_at(struct store_place place);
/* Commits the batch and empties it. */
void commit(struct store *store, struct batch *batch);
void run_sql(struct store *store, const struct statement *statement);
int64_t count_rows(struct store *store, const char *table);

struct job job_of(uint64_t id, const struct job_spec *spec);
struct job ended_job(uint64_t id, const struct job_spec *spec, int64_t end_ms);
/* The next id and those of the live jobs, as "next 3: 1 2". */
const char *loaded_ids(struct store *store);
job_vector whole_history(struct store *store, struct job_query query, struct arena *arena);
