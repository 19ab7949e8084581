#include "store/engines/postgres_link.h"

#include "base/text.h"

#include <poll.h>
#include <string.h>

static const char *option_of(const PQconninfoOption *options, const char *keyword, const char *otherwise)
{
    while (options->keyword && !text_equal(options->keyword, keyword))
        options++;
    return text_or(options->val, otherwise);
}

char *postgres_describe(const char *url, struct error *err)
{
    /* libpq's own error message is not used, since it would quote the URL with its password. */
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

/* The lead, the settings and the prepared statements all belong to one session of the server. A pooler may
 * share that session with other clients, or keep it open after the controller has gone. A pooler can be
 * recognised because it reports a process id of its own invention. */
static bool check_direct(PGconn *connection, const char *name, struct error *err)
{
    AUTO_RESULT PGresult *result = postgres_run(connection, name, "SELECT pg_backend_pid()", NULL, err);
    return result &&
           (text_equal(PQgetvalue(result, 0, 0), short_text_printf("%d", PQbackendPID(connection)).text) ||
            error_set(
                err, ERR_CONFIG,
                "%s is behind a connection pooler such as PgBouncer, and the controller needs a session of "
                "its own; give StateDatabase the host and port of the server itself",
                name));
}

PGconn *postgres_connect(const char *url, const char *name, struct error *err)
{
    /* The URL comes last, so that it can override the other settings. The timeouts make a dead link fail and
     * not hang. */
    const char *const keywords[] = {
        "connect_timeout",      "tcp_user_timeout", "keepalives_idle", "keepalives_interval",
        "target_session_attrs", "application_name", "dbname",          NULL
    };
    const char *const values[] = { "3", "4000", "2", "1", "read-write", "rota", url, NULL };
    PGconn *connection = PQconnectdbParams(keywords, values, true);
    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    if (PQstatus(connection) != CONNECTION_OK)
        postgres_explain(connection, NULL, name, err);
    else if (check_direct(connection, name, err))
        return connection;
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

static PGresult *check_result(PGconn *connection, const char *name, PGresult *result, struct error *err)
{
    if (PQresultStatus(result) == PGRES_COMMAND_OK || PQresultStatus(result) == PGRES_TUPLES_OK)
        return result;
    postgres_explain(connection, result, name, err);
    PQclear(result);
    return NULL;
}

PGresult *postgres_run(PGconn *connection, const char *name, const char *sql, const char *argument,
                       struct error *err)
{
    return check_result(connection, name,
                        argument ? PQexecParams(connection, sql, 1, NULL, &argument, NULL, NULL, 0)
                                 : PQexec(connection, sql),
                        err);
}

/* Returns false if nothing arrives for too long. Any other failure is left for PQgetResult to report. */
static bool await_result(PGconn *connection)
{
    while (PQconsumeInput(connection) && PQisBusy(connection)) {
        if (poll(&(struct pollfd){ PQsocket(connection), POLLIN, 0 }, 1, POSTGRES_MAX_WAIT_S * 1000) == 0)
            return false;
    }
    return true;
}

PGresult *postgres_run_in_time(PGconn *connection, const char *name, const char *sql, const char *argument,
                               struct error *err)
{
    PGresult *last = NULL;
    PQsendQueryParams(connection, sql, 1, NULL, &argument, NULL, NULL, 0);
    while (await_result(connection)) {
        PGresult *next = PQgetResult(connection);
        if (!next)
            return check_result(connection, name, last, err);
        PQclear(last);
        last = next;
    }
    PQclear(last);
    /* The statement is cancelled, since a session that waits for a replica would not notice the connection
     * closing, and would keep its locks. */
    PGcancel *cancel = PQgetCancel(connection);
    PQcancel(cancel, err->text, sizeof err->text);
    PQfreeCancel(cancel);
    error_fill(err, ERR_DISCONNECTED, "%s " POSTGRES_WHEN_HUNG, name);
    return NULL;
}

void postgres_clear(PGresult **result)
{
    PQclear(*result);
}
