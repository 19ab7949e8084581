#include "controller/standby.h"

#include "cluster/cluster_claim.h"
#include "cluster/cluster_dir.h"
#include "cluster/config_file.h"
#include "cluster/leader_mark.h"
#include "controller/copies/high_water.h"
#include "controller/loop/keys.h"
#include "controller/loop/worker.h"
#include "controller/nodes/controller_list.h"
#include "os/clock.h"
#include "os/daemon.h"
#include "os/log.h"
#include "uplink/command_proxy.h"
#include "uplink/membership.h"
#include "wire/agent_messages.h"
#include "wire/timer.h"
#include "wire/unix_socket.h"

#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

enum {
    TRY_EVERY_MS = 250,
    TRY_TIMEOUT_MS = 2500, /* A try that takes longer is waiting for a database that hangs. */
    /* For this long after a start, the apparent leader may be only this host's previous controller, whose end
     * the database has yet to notice. */
    STALE_LEADER_TIMEOUT_MS = 6000,
};

/* One try for the lead. A try runs on a thread, because the database may not answer. */
struct lead_try {
    struct work_item work;
    const struct standby_state *candidate;
    struct leadership *leadership;
    bool networked;
    bool is_listed; /* This controller was on the list of controllers when that list was last read. */
    bool won;
    struct error why;
};

struct standby {
    struct lead_try try;
    /* Why the last try failed. The loop has this copy, since the thread may be changing the try's own. */
    struct error reason;
    struct event_base *base;
    struct worker *worker;
    struct timer *timer, *overdue_timer;
    struct command_proxy *proxy;
    struct membership controller_host;
    struct uplink *uplink; /* NULL if the cluster has no other controller. */
    bool stopping;
};

static bool open_store(struct lead_try *try, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct leadership *leadership = try->leadership;
    const char *url = leadership->config->database_url,
               *path = arena_printf(&arena, "%s/rota.db", try->candidate->settings.dir);
    leadership->store = store_open(&(struct store_place){ url, path, .networked = try->networked }, err);
    if (leadership->store && url && store_is_empty(leadership->store) && access(path, F_OK) == 0)
        return error_set(
            err, ERR_CONFIG,
            "%s is empty, while this cluster's jobs are in %s; move them with `rota restore %s --config %s`",
            store_name(leadership->store), path, path, leadership->config->path);
    return leadership->store;
}

static bool check_listed(struct lead_try *try, struct error *err)
{
    try->is_listed = controller_list_follow(try->leadership->store, &try->candidate->settings,
                                            &try->leadership->advertise, err);
    return try->is_listed;
}

/* The list of controllers is read again with each new connection to the database, since the list may have
 * changed while the database was away. */
static void try_to_lead(struct lead_try *try, bool as_follower)
{
    struct leadership *leadership = try->leadership;
    struct error *err = &try->why;
    bool fresh = !leadership->store;
    try->won = (!fresh || open_store(try, err)) &&
               (!as_follower || (try->is_listed && !fresh) || check_listed(try, err)) &&
               store_lead(leadership->store, &leadership->epoch, err);
    if (try->won || err->code == ERR_BUSY)
        return;
    store_close(leadership->store);
    leadership->store = NULL;
}

/* If the database is later loaded from an older dump, this controller may be the first to start on it. */
static void follow_high_water(const struct lead_try *try)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct store *store = try->leadership->store;
    struct high_water mark = { try->candidate->settings.dir, keys_find_cluster_id(store, &arena) };
    struct error ignored;
    if (mark.cluster_id && store_find_epoch(store, &mark.epoch, &ignored) &&
        store_find_last_event(store, &mark.event, &ignored))
        high_water_set(&mark);
}

static void run_try(struct work_item *work)
{
    struct lead_try *try = CONTAINER_OF(work, struct lead_try, work);
    try_to_lead(try, try->is_listed || try->candidate->follows);
    if (!try->won && try->leadership->store)
        follow_high_water(try);
}

static void on_try_over(struct work_item *work)
{
    struct standby *standby = CONTAINER_OF(work, struct standby, try.work);
    const struct lead_try *try = &standby->try;
    timer_cancel(standby->overdue_timer);
    if (try->won || try->why.code == ERR_CONFIG) {
        event_base_loopbreak(standby->base);
        return;
    }
    if (!text_equal(try->why.text, standby->reason.text))
        log_info("standing by: %s", try->why.text);
    standby->reason = try->why;
    timer_in_ms(standby->timer, TRY_EVERY_MS);
}

static void on_try_due(void *context)
{
    struct standby *standby = context;
    standby->try.work = (struct work_item){ .run = run_try, .finish = on_try_over };
    worker_submit(standby->worker, &standby->try.work);
    timer_in_ms(standby->overdue_timer, TRY_TIMEOUT_MS);
}

static void on_try_overdue(void *context)
{
    struct standby *standby = context;
    if (standby->reason.code != ERR_BUSY)
        return; /* The last try has blamed the database already, in more detail. */
    error_fill(&standby->reason, ERR_DISCONNECTED,
               "the database hangs: it has not answered for several seconds; check the server and its disk");
    log_info("standing by: %s", standby->reason.text);
}

static void on_dialled(void *context, const char *own_host)
{
    (void)own_host;
    uplink_send(((struct standby *)context)->uplink, MSG_HELLO,
                &(struct agent_hello){ .capabilities = OUR_CAPABILITIES });
}

static void on_leaders_message(void *context, const struct message *message)
{
    if (message->kind == MSG_WELCOME)
        command_proxy_resume(((struct standby *)context)->proxy);
}

static void on_leader_lost(void *context, const struct error *why)
{
    if (why->code == ERR_TIMEOUT)
        command_proxy_cut_off(((struct standby *)context)->proxy);
}

static void explain_no_leader(void *context, struct error *why)
{
    const struct standby *standby = context;
    error_fill(why, ERR_NO_CLUSTER, "no controller can be reached: %s", standby->reason.text);
}

static bool on_request(void *context, struct link *command, uint32_t uid, const struct message *request)
{
    (void)uid;
    const struct standby *standby = context;
    bool has_leader = standby->uplink && uplink_is_welcomed(standby->uplink);
    if (request->kind == MSG_GET_AGENT_STATUS) {
        link_send(command, MSG_AGENT_STATUS,
                  &(struct agent_status){ .controller = has_leader ? uplink_address(standby->uplink) : NULL,
                                          .role = ROLE_CONTROLLER,
                                          .pid = (uint32_t)getpid(),
                                          .problem = has_leader ? NULL : standby->reason.text });
    } else if (request->kind == MSG_HELLO) {
        /* Where no other controller can be leading, ERR_NO_CLUSTER lets the agent renew its lease, as a
         * refused connection would. */
        bool alone = !standby->uplink && standby->reason.code != ERR_BUSY;
        link_send(command, MSG_REFUSAL,
                  &(struct refusal){ alone ? ERR_NO_CLUSTER : ERR_DISCONNECTED, standby->reason.text });
    } else {
        return false;
    }
    return true;
}

static void on_stop_signal(evutil_socket_t number, short what, void *context)
{
    (void)what;
    struct standby *standby = context;
    log_info("stopping on signal %d", number);
    standby->stopping = true;
    event_base_loopbreak(standby->base);
}

static void open_proxy(struct standby *standby, const struct standby_state *candidate, uint32_t lease_s)
{
    static const struct uplink_handlers uplink_handlers = { on_dialled, on_leaders_message, on_leader_lost,
                                                            NULL };
    static const struct command_proxy_handlers command_proxy_handlers = { on_request, explain_no_leader };
    AUTO_ARENA struct arena arena = { 0 };
    if (membership_open(&standby->controller_host,
                        cluster_controller_host_dir(&arena, candidate->settings.dir), &(struct error){ 0 })) {
        standby->uplink = uplink_new(standby->base, &uplink_handlers, standby);
        uplink_use_network(standby->uplink, standby->controller_host.tls,
                           &standby->controller_host.controllers);
    }
    standby->try.is_listed |= standby->uplink != NULL;
    int timeout_s = lease_s ? (int)MIN(lease_s, COMMAND_PROXY_TIMEOUT_S) : COMMAND_PROXY_TIMEOUT_S;
    standby->proxy = command_proxy_open(standby->base, fcntl(candidate->socket_fd, F_DUPFD_CLOEXEC, 0),
                                        standby->uplink, timeout_s, &command_proxy_handlers, standby);
}

static bool stand_by(struct standby_state *candidate, const struct lead_try *last, struct error *err)
{
    struct standby standby = { .try = *last, .reason = last->why, .base = event_base_new() };
    struct event *signals[] = { evsignal_new(standby.base, SIGTERM, on_stop_signal, &standby),
                                evsignal_new(standby.base, SIGINT, on_stop_signal, &standby) };
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        event_add(signals[i], NULL);
    standby.worker = worker_new(standby.base);
    standby.timer = timer_new(standby.base, on_try_due, &standby);
    standby.overdue_timer = timer_new(standby.base, on_try_overdue, &standby);
    open_proxy(&standby, candidate, last->leadership->config->lease_s);
    daemon_report_start(&candidate->ready_fd, NULL);
    log_info("standing by: %s", standby.reason.text);
    timer_now(standby.timer);
    event_base_dispatch(standby.base);

    worker_free(standby.worker);
    command_proxy_close(standby.proxy);
    uplink_free(standby.uplink);
    membership_close(&standby.controller_host);
    timer_free(standby.timer);
    timer_free(standby.overdue_timer);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        event_free(signals[i]);
    event_base_free(standby.base);
    *err = standby.stopping ? (struct error){ 0 } : standby.try.why;
    return standby.try.won && !standby.stopping;
}

/* Whoever has started the controller is waiting for the result. So at first, the only obstacle that is waited
 * out is another leader. */
static bool make_first_tries(struct lead_try *try)
{
    for (int64_t end_ms = clock_steady_ms() + STALE_LEADER_TIMEOUT_MS;; clock_pause_ms(TRY_EVERY_MS)) {
        try_to_lead(try, try->candidate->follows);
        if (try->won || try->why.code != ERR_BUSY || !try->leadership->store ||
            !try->leadership->config->database_url)
            return try->won;
        struct error why_not;
        if (try->is_listed || check_listed(try, &why_not))
            return true;
        if (clock_steady_ms() > end_ms)
            return error_set(&try->why, ERR_CONFIG, "%s, and %s", try->why.text, why_not.text);
    }
}

/* Reads the configuration again, since the file may have been edited during a long wait, as the old leader's
 * was. */
static void reread_config(struct leadership *leadership)
{
    struct error err;
    struct config *config = config_file_load(leadership->config->path, &err);
    if (config && text_equal(config->database_url, leadership->config->database_url)) {
        config_free(leadership->config);
        leadership->config = config;
        return;
    }
    log_warning("keeping the settings as they were read at the start: %s",
                config ? "StateDatabase has changed" : err.text);
    config_free(config);
}

bool standby_open_socket(struct standby_state *candidate, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    if (candidate->socket_fd < 0)
        candidate->socket_fd =
            unix_socket_listen(cluster_socket_path(&arena, candidate->settings.dir), 0666, err);
    return candidate->socket_fd >= 0;
}

static bool become_leader(struct standby_state *candidate, struct leadership *leadership, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *dir = candidate->settings.dir;
    struct lead_try try = { .candidate = candidate,
                            .leadership = leadership,
                            .why = { ERR_BUSY, "it has just lost the database or the lead" } };
    if (candidate->follows && !leadership->config->database_url)
        return error_set(err, ERR_CONFIG,
                         "a standby shares a PostgreSQL database with the leader; set StateDatabase in the "
                         "file given to --config");
    if (!cluster_claim(dir, cluster_controller_pid_path(&arena, dir), &try.networked, err))
        return false;
    leader_mark_clear(dir);
    if (!candidate->deposed && !make_first_tries(&try)) {
        *err = try.why;
        return false;
    }
    if (try.won)
        return true;
    if (!standby_open_socket(candidate, err) || !stand_by(candidate, &try, err))
        return false;
    reread_config(leadership);
    return true;
}

bool standby_await_lead(struct standby_state *candidate, struct leadership *leadership, struct error *err)
{
    *leadership = (struct leadership){ config_file_load(candidate->settings.config_path, err),
                                       .advertise = xstrdup(candidate->settings.advertise) };
    if (leadership->config && become_leader(candidate, leadership, err))
        return true;
    store_close(leadership->store);
    config_free(leadership->config);
    free(leadership->advertise);
    return false;
}
