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
    PULSE_MS = 500,
    /* A second less than the silence after which another takes over. */
    VOUCHED_FOR_MS = 4000,
};

#define IS_SILENT "seen < clock_timestamp() - interval '5 seconds'"
#define IS_CONNECTED                                                                                        \
    "EXISTS (SELECT FROM pg_stat_activity a WHERE a.pid = leader.pid AND (a.backend_start = leader.since) " \
    "IS NOT FALSE)"

struct lead {
    PGconn *connection; /* The thread's. */
    const char *name;
    struct short_text holder;
    _Atomic int64_t vouched_ms;
    atomic_bool lapsed;
    pthread_t thread;
    int stop_fd;
};

static bool pulse(struct lead *lead)
{
    int64_t sent_ms = clock_steady_ms();
    struct error ignored;
    AUTO_RESULT PGresult *result = postgres_run(
        lead->connection, lead->name,
        "UPDATE leader SET seen = clock_timestamp() WHERE pid = $1 AND " IS_CONNECTED " RETURNING pid",
        lead->holder.text, &ignored);
    if (PQntuples(result) == 1)
        lead->vouched_ms = sent_ms;
    else
        lead->lapsed = true;
    return !lead->lapsed;
}

static void *keep_pulsing(void *context)
{
    struct lead *lead = context;
    while (poll(&(struct pollfd){ lead->stop_fd, POLLIN, 0 }, 1, PULSE_MS) <= 0 && pulse(lead))
        ;
    return NULL;
}

/* The old leader may have stopped in the middle of a commit, holding locks, so its connection is ended.
 * Only the taking waits for replicas, and not for long, so nobody begins to lead while commits hang. */
static bool claim(PGconn *connection, const char *name, struct error *err)
{
    AUTO_RESULT PGresult *seen =
        postgres_run(connection, name,
                     "SET LOCAL synchronous_commit = local;"
                     "SELECT pg_advisory_xact_lock(x'726f7461'::bigint);"
                     "CREATE TABLE IF NOT EXISTS leader AS SELECT 0 AS pid, now() AS since, now() AS seen, "
                     "text '' AS host;"
                     "SELECT pg_terminate_backend(pid) FROM leader WHERE " IS_SILENT " AND " IS_CONNECTED ";"
                     "SELECT host FROM leader",
                     NULL, err);
    if (!seen)
        return false;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    AUTO_RESULT PGresult *taken = postgres_run_in_time(
        connection, name,
        "UPDATE leader SET pid = pg_backend_pid(), seen = clock_timestamp(), host = $1,"
        " since = (SELECT backend_start FROM pg_stat_activity WHERE pid = pg_backend_pid())"
        " WHERE NOT " IS_CONNECTED " RETURNING pid",
        host, err);
    return taken &&
           (PQntuples(taken) == 1 || error_set(err, ERR_BUSY, "a controller on %s leads the cluster in %s",
                                               text_or(PQgetvalue(seen, 0, 0), "another host"), name));
}

struct lead *lead_take(PGconn *connection, const char *url, const char *name, struct error *err)
{
    int64_t claimed_ms = clock_steady_ms();
    PGconn *own = claim(connection, name, err) ? postgres_connect(url, name, err) : NULL;
    if (!own)
        return NULL;
    PQclear(PQexec(own, "SET synchronous_commit = off")); /* A pulse that a crash undoes is not missed. */
    struct lead *lead = xmalloc(sizeof *lead);
    *lead = (struct lead){ own, name, short_text_printf("%d", PQbackendPID(connection)), claimed_ms,
                           .stop_fd = eventfd(0, EFD_CLOEXEC) };
    if (lead->stop_fd < 0 || !thread_start(&lead->thread, keep_pulsing, lead))
        abort(); /* As with memory: there is nothing useful to do without it. */
    return lead;
}

bool lead_is_held(struct lead *lead)
{
    if (clock_steady_ms() - lead->vouched_ms >= VOUCHED_FOR_MS)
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
