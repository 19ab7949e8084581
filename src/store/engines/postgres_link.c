#include "store/engines/postgres_link.h"

#include "base/text.h"

#include <string.h>

static const char *option_of(const PQconninfoOption *options, const char *keyword, const char *otherwise)
{
    while (options->keyword && !text_equal(options->keyword, keyword))
        options++;
    return text_or(options->val, otherwise);
}

char *postgres_describe(const char *url, struct error *err)
{
    /* libpq's own complaint would quote the URL, password and all. */
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    if (!options) {
        error_fill(err, ERR_CONFIG,
                   "StateDatabase is no URL that libpq reads; write it as postgresql://USER@HOST/DATABASE");
        return NULL;
    }
    char *name = xasprintf("the PostgreSQL database %s at %s", option_of(options, "dbname", "of this user"),
                           option_of(options, "host", "localhost"));
    PQconninfoFree(options);
    return name;
}

static void ignore_notice(void *context, const char *text)
{
    (void)context;
    (void)text;
}

PGconn *postgres_connect(const char *url, const char *name, struct error *err)
{
    /* The URL comes last, so that it can override the rest. A dead link must fail rather than hang. */
    const char *const keywords[] = {
        "connect_timeout",      "tcp_user_timeout", "keepalives_idle", "keepalives_interval",
        "target_session_attrs", "application_name", "dbname",          NULL
    };
    const char *const values[] = { "3", "4000", "2", "1", "read-write", "rota", url, NULL };
    PGconn *connection = PQconnectdbParams(keywords, values, true);
    if (PQstatus(connection) == CONNECTION_OK) {
        PQsetNoticeProcessor(connection, ignore_notice, NULL);
        return connection;
    }
    postgres_explain(connection, NULL, name, err);
    PQfinish(connection);
    return NULL;
}

bool postgres_explain(const PGconn *connection, const PGresult *result, const char *name, struct error *err)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *cause =
        text_or(PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY), PQerrorMessage(connection));
    int size = (int)strcspn(cause, "\n");
    bool is_error = text_equal(PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED), "ERROR");
    if (!is_error || PQstatus(connection) != CONNECTION_OK)
        return error_set(err, ERR_DISCONNECTED, "%s is away (%.*s); check the server and StateDatabase", name,
                         size, cause);
    if (text_equal(state, "53100"))
        return error_set(err, ERR_STORE, "the disk that holds %s is full; free some space there", name);
    /* Only the check of the epoch can put a NULL where none may be. */
    if (text_equal(state, "23502"))
        return error_set(err, ERR_DISCONNECTED, "another controller has taken over %s", name);
    return error_set(err, ERR_STORE, "cannot use %s: %.*s; check the server's log and the user's rights",
                     name, size, cause);
}

PGresult *postgres_run(PGconn *connection, const char *name, const char *sql, const char *argument,
                       struct error *err)
{
    PGresult *result =
        argument ? PQexecParams(connection, sql, 1, NULL, &argument, NULL, NULL, 0) : PQexec(connection, sql);
    if (PQresultStatus(result) == PGRES_COMMAND_OK || PQresultStatus(result) == PGRES_TUPLES_OK)
        return result;
    postgres_explain(connection, result, name, err);
    PQclear(result);
    return NULL;
}

void postgres_clear(PGresult **result)
{
    PQclear(*result);
}
