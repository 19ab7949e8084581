/* postgres_link.h: one connection to PostgreSQL, and what its failures mean. */
#pragma once

#include "base/error.h"

#include <libpq-fe.h>

#define AUTO_RESULT CLEANUP(postgres_clear)
#define POSTGRES_MAX_WAIT_S 3
#define POSTGRES_WHEN_HUNG                                                                              \
    "has not confirmed a commit for several seconds, as when a synchronous replica is away; check the " \
    "server and its replicas"

/* Returns "the PostgreSQL database D at H", for use in messages. The caller frees the text. Returns NULL if
 * the URL cannot be parsed. */
char *postgres_describe(const char *url, struct error *err);
/* Fails with ERR_CONFIG if the URL leads to a connection pooler. */
PGconn *postgres_connect(const char *url, const char *name, struct error *err);
/* Describes a failure in `err`, and returns false. The code is ERR_DISCONNECTED if the connection is lost, in
 * which case the fate of any commit is unknown. */
bool postgres_explain(const PGconn *connection, const PGresult *result, const char *name, struct error *err);
/* Runs any number of statements that have no parameters, or one statement whose one parameter is `argument`.
 * Returns NULL on failure. */
PGresult *postgres_run(PGconn *connection, const char *name, const char *sql, const char *argument,
                       struct error *err);
/* As postgres_run, for one statement with one parameter whose commit may hang. Fails with ERR_DISCONNECTED if
 * the commit hangs. */
PGresult *postgres_run_in_time(PGconn *connection, const char *name, const char *sql, const char *argument,
                               struct error *err);
void postgres_clear(PGresult **result);
