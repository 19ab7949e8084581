#include "store/engines/postgres_lead.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/thread.h"

#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    HEARTBEAT_MS = 500,
    /* The lead is valid for this long after a heartbeat was sent, which is a second less than the silence
     * after which another controller takes over. */
    LEAD_VALID_MS = 4000,
    EVICTION_TIMEOUT_MS = 1000, /* A healthy session ends well within this time of being told to. */
    EVICTION_POLL_MS = 50,
};

#define IS_OVERDUE "seen < clock_timestamp() - interval '3 seconds'"
#define IS_SILENT "seen < clock_timestamp() - interval '5 seconds'"
#define IS_CONNECTED                                                                                        \
    "EXISTS (SELECT FROM pg_stat_activity a WHERE a.pid = leader.pid AND (a.backend_start = leader.since) " \
    "IS NOT FALSE)"

struct lead {
    PGconn *connection; /* Only the heartbeat thread uses this connection. */
    const char *name;
    struct short_text holder;
    _Atomic int64_t confirmed_ms;
    atomic_bool lapsed;
    pthread_t thread;
    int stop_fd;
};

static bool send_heartbeat(struct lead *lead)
{
    int64_t sent_ms = clock_steady_ms();
    struct error ignored;
    AUTO_RESULT PGresult *result = postgres_run(
        lead->connection, lead->name,
        "UPDATE leader SET seen = clock_timestamp() WHERE pid = $1 AND " IS_CONNECTED " RETURNING pid",
        lead->holder.text, &ignored);
    if (PQntuples(result) == 1)
        lead->confirmed_ms = sent_ms;
    else
        lead->lapsed = true;
    return !lead->lapsed;
}

static void *keep_sending_heartbeats(void *context)
{
    struct lead *lead = context;
    while (poll(&(struct pollfd){ lead->stop_fd, POLLIN, 0 }, 1, HEARTBEAT_MS) <= 0 && send_heartbeat(lead))
        ;
    return NULL;
}

/* These are the columns of the row that evict_if_silent returns. */
enum {
    HOLDER_HOST,
    HOLDER_PID,
    HOLDER_IS_OVERDUE,
    HOLDER_IS_EVICTED,
};

/* A silent leader may have stopped in the middle of a commit, holding locks, so its session is told to end.
 * These statements do not wait for replicas. Returns one row about the holder of the lead. */
static PGresult *evict_if_silent(PGconn *connection, const char *name, struct error *err)
{
    return postgres_run(
        connection, name,
        "SET LOCAL synchronous_commit = local;"
        "SELECT pg_advisory_xact_lock(x'726f7461'::bigint);"
        "CREATE TABLE IF NOT EXISTS leader AS SELECT 0 AS pid, now() AS since, now() AS seen, "
        "text '' AS host;"
        "SELECT host, pid, " IS_OVERDUE ", CASE WHEN " IS_SILENT " AND " IS_CONNECTED
        " THEN pg_terminate_backend(pid) END FROM leader",
        NULL, err);
}

static bool holder_is(const PGresult *holder, int column)
{
    return text_equal(PQgetvalue(holder, 0, column), "t");
}

/* Takes the lead if its holder's session has ended. This statement waits for replicas, though not for long,
 * so that no controller begins to lead while commits hang. */
static bool take_if_free(PGconn *connection, const char *name, bool *is_taken, struct error *err)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    AUTO_RESULT PGresult *taken = postgres_run_in_time(
        connection, name,
        "UPDATE leader SET pid = pg_backend_pid(), seen = clock_timestamp(), host = $1,"
        " since = (SELECT backend_start FROM pg_stat_activity WHERE pid = pg_backend_pid())"
        " WHERE NOT " IS_CONNECTED " RETURNING pid",
        host, err);
    *is_taken = PQntuples(taken) == 1;
    return taken;
}

/* Only ERR_BUSY means that another controller may be leading, and nodes then cannot renew their leases. A
 * holder that was evicted has given up the lead by its own clock, so if its session remains, the fault is the
 * database's. */
static bool explain_refusal(PGconn *connection, const PGresult *holder, const char *name, struct error *err)
{
    const char *pid = PQgetvalue(holder, 0, HOLDER_PID);
    if (holder_is(holder, HOLDER_IS_EVICTED)) {
        AUTO_RESULT PGresult *same =
            postgres_run(connection, name, "SELECT FROM leader WHERE pid = $1 AND " IS_SILENT, pid, err);
        if (!same)
            return false;
        if (!PQntuples(same))
            return error_set(err, ERR_BUSY, "another controller has just taken the lead in %s", name);
        return error_set(err, ERR_DISCONNECTED,
                         "%s hangs: its process %s, which served the last leader, neither answers nor ends; "
                         "check the server and its disk",
                         name, pid);
    }
    const char *host = text_or(PQgetvalue(holder, 0, HOLDER_HOST), "another host");
    if (holder_is(holder, HOLDER_IS_OVERDUE))
        return error_set(err, ERR_BUSY,
                         "%s has not heard from the last leader, on %s, for several seconds; "
                         "that controller or the database hangs",
                         name, host);
    return error_set(err, ERR_BUSY, "a controller on %s leads the cluster in %s", host, name);
}

static bool claim(PGconn *connection, const char *name, int64_t *claimed_ms, struct error *err)
{
    AUTO_RESULT PGresult *holder = evict_if_silent(connection, name, err);
    if (!holder)
        return false;
    int64_t deadline_ms = holder_is(holder, HOLDER_IS_EVICTED) ? clock_steady_ms() + EVICTION_TIMEOUT_MS : 0;
    for (bool is_taken;; clock_pause_ms(EVICTION_POLL_MS)) {
        *claimed_ms = clock_steady_ms();
        if (!take_if_free(connection, name, &is_taken, err))
            return false;
        if (is_taken)
            return true;
        if (*claimed_ms >= deadline_ms)
            return explain_refusal(connection, holder, name, err);
    }
}

struct lead *lead_take(PGconn *connection, const char *url, const char *name, struct error *err)
{
    int64_t claimed_ms;
    PGconn *own = claim(connection, name, &claimed_ms, err) ? postgres_connect(url, name, err) : NULL;
    if (!own)
        return NULL;
    PQclear(PQexec(own, "SET synchronous_commit = off")); /* It does no harm if a crash undoes a heartbeat. */
    struct lead *lead = xmalloc(sizeof *lead);
    *lead = (struct lead){ own, name, short_text_printf("%d", PQbackendPID(connection)), claimed_ms,
                           .stop_fd = eventfd(0, EFD_CLOEXEC) };
    if (lead->stop_fd < 0 || !thread_start(&lead->thread, keep_sending_heartbeats, lead))
        abort(); /* As when memory runs out, the controller cannot go on. */
    return lead;
}

bool lead_is_held(struct lead *lead)
{
    if (clock_steady_ms() - lead->confirmed_ms >= LEAD_VALID_MS)
        lead->lapsed = true;
    return !lead->lapsed;
}

void lead_free(struct lead *lead)
{
    if (!lead)
        return;
    eventfd_write(lead->stop_fd, 1);
    pthread_join(lead->thread, NULL);
    close(lead->stop_fd);
    PQfinish(lead->connection);
    free(lead);
}
