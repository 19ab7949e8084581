/* postgres_link.h: one connection to PostgreSQL, and what its failures mean. */
#pragma once

#include "base/error.h"

#include <libpq-fe.h>

#define AUTO_RESULT CLEANUP(postgres_clear)
#define POSTGRES_MAX_WAIT_S 3
#define POSTGRES_WHEN_HUNG                                                                              \
    "has not confirmed a commit for several seconds, as when a synchronous replica is away; check the " \
    "server and its replicas"

/* "the PostgreSQL database D at H", for messages. The caller frees it. NULL if the URL cannot be read. */
char *postgres_describe(const char *url, struct error *err);
/* ERR_CONFIG if the URL leads to a pooler. */
PGconn *postgres_connect(const char *url, const char *name, struct error *err);
/* ERR_DISCONNECTED if the connection is lost, and then it is unknown what became of a commit. Gives false. */
bool postgres_explain(const PGconn *connection, const PGresult *result, const char *name, struct error *err);
/* Runs statements that have no parameters, or one that has one. NULL if they fail. */
PGresult *postgres_run(PGconn *connection, const char *name, const char *sql, const char *argument,
                       struct error *err);
/* The same for one statement with one parameter, whose commit may hang. ERR_DISCONNECTED if it does. */
PGresult *postgres_run_in_time(PGconn *connection, const char *name, const char *sql, const char *argument,
                               struct error *err);
void postgres_clear(PGresult **result);
