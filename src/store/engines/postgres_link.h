/* postgres_link.h: one connection to PostgreSQL, and what its failures mean. */
#pragma once

#include "base/error.h"

#include <libpq-fe.h>

#define AUTO_RESULT CLEANUP(postgres_clear)

/* "the PostgreSQL database D at H", for messages. The caller frees it. NULL if the URL cannot be read. */
char *postgres_describe(const char *url, struct error *err);
PGconn *postgres_connect(const char *url, const char *name, struct error *err);
/* ERR_DISCONNECTED if the connection is lost, and then it is unknown what became of a commit. Gives false. */
bool postgres_explain(const PGconn *connection, const PGresult *result, const char *name, struct error *err);
/* Runs statements that have no parameters, or one that has one. NULL if they fail. */
PGresult *postgres_run(PGconn *connection, const char *name, const char *sql, const char *argument,
                       struct error *err);
void postgres_clear(PGresult **result);
