#include "controller/standby.h"

#include "cluster/cluster_claim.h"
#include "cluster/cluster_dir.h"
#include "cluster/config_file.h"
#include "cluster/leader_mark.h"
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
    BID_EVERY_MS = 250,
    BID_TIMEOUT_MS = 2500, /* A bid that takes longer is waiting for a database that hangs. */
    /* For this long, a leader may be only this host's last controller, whose end the database has yet to see.
     */
    GHOST_TIMEOUT_MS = 6000,
};

/* One try for the lead. It runs on a thread, as the database may not answer. */
struct bid {
    struct work_item work;
    const struct standby_state *candidate;
    struct leadership *leadership;
    bool networked;
    bool enrolled; /* The list of controllers allowed for this controller when it was last read. */
    bool won;
    struct error why;
};

struct standby {
    struct bid bid;
    struct error excuse; /* The last bid's reason, for the loop's own use. */
    struct event_base *base;
    struct worker *worker;
    struct timer *timer, *overdue_timer;
    struct command_proxy *proxy;
    struct membership controller_host;
    struct uplink *uplink; /* NULL where there is no other controller. */
    bool stopping;
};

static bool open_store(struct bid *bid, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct leadership *leadership = bid->leadership;
    const char *url = leadership->config->database_url,
               *path = arena_printf(&arena, "%s/rota.db", bid->candidate->settings.dir);
    leadership->store = store_open(&(struct store_place){ url, path, .networked = bid->networked }, err);
    if (leadership->store && url && store_is_empty(leadership->store) && access(path, F_OK) == 0)
        return error_set(
            err, ERR_CONFIG,
            "%s is empty, while this cluster's jobs are in %s; move them with `rota restore %s --config %s`",
            store_name(leadership->store), path, path, leadership->config->path);
    return leadership->store;
}

static bool enrol(struct bid *bid, struct error *err)
{
    bid->enrolled = controller_list_follow(bid->leadership->store, &bid->candidate->settings,
                                           &bid->leadership->advertise, err);
    return bid->enrolled;
}

/* The list of controllers is read again with each new connection, as it may have changed while the database
 * was away. */
static void make_bid(struct bid *bid, bool as_follower)
{
    struct leadership *leadership = bid->leadership;
    struct error *err = &bid->why;
    bool fresh = !leadership->store;
    bid->won = (!fresh || open_store(bid, err)) &&
               (!as_follower || (bid->enrolled && !fresh) || enrol(bid, err)) &&
               store_lead(leadership->store, &leadership->epoch, err);
    if (bid->won || err->code == ERR_BUSY)
        return;
    store_close(leadership->store);
    leadership->store = NULL;
}

static void run_bid(struct work_item *work)
{
    struct bid *bid = CONTAINER_OF(work, struct bid, work);
    make_bid(bid, bid->enrolled || bid->candidate->follows);
}

static void on_bid_over(struct work_item *work)
{
    struct standby *standby = CONTAINER_OF(work, struct standby, bid.work);
    const struct bid *bid = &standby->bid;
    timer_cancel(standby->overdue_timer);
    if (bid->won || bid->why.code == ERR_CONFIG) {
        event_base_loopbreak(standby->base);
        return;
    }
    if (!text_equal(bid->why.text, standby->excuse.text))
        log_info("standing by: %s", bid->why.text);
    standby->excuse = bid->why;
    timer_in_ms(standby->timer, BID_EVERY_MS);
}

static void on_bid_due(void *context)
{
    struct standby *standby = context;
    standby->bid.work = (struct work_item){ .run = run_bid, .finish = on_bid_over };
    worker_submit(standby->worker, &standby->bid.work);
    timer_in_ms(standby->overdue_timer, BID_TIMEOUT_MS);
}

static void on_bid_overdue(void *context)
{
    struct standby *standby = context;
    if (standby->excuse.code != ERR_BUSY)
        return; /* The last bid has blamed the database already, in more detail. */
    error_fill(&standby->excuse, ERR_DISCONNECTED,
               "the database hangs: it has not answered for several seconds; check the server and its disk");
    log_info("standing by: %s", standby->excuse.text);
}

static void on_dialled(void *context, const char *own_host)
{
    (void)own_host;
    uplink_send(((struct standby *)context)->uplink, MSG_HELLO,
                &(struct agent_hello){ .capabilities = OUR_CAPABILITIES });
}

static void on_leaders_word(void *context, const struct message *message)
{
    if (message->kind == MSG_WELCOME)
        command_proxy_resume(((struct standby *)context)->proxy);
}

static void on_leader_lost(void *context, const struct error *why)
{
    if (why->code == ERR_TIMEOUT)
        command_proxy_cut_off(((struct standby *)context)->proxy);
}

static void excuse(void *context, struct error *why)
{
    const struct standby *standby = context;
    error_fill(why, ERR_NO_CLUSTER, "no controller can be reached: %s", standby->excuse.text);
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
                                          .trouble = has_leader ? NULL : standby->excuse.text });
    } else if (request->kind == MSG_HELLO) {
        /* Where no other controller can be leading, this is as good as a refused connection. */
        bool alone = !standby->uplink && standby->excuse.code != ERR_BUSY;
        link_send(command, MSG_REFUSAL,
                  &(struct refusal){ alone ? ERR_NO_CLUSTER : ERR_DISCONNECTED, standby->excuse.text });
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
    static const struct uplink_handlers uplink_handlers = { on_dialled, on_leaders_word, on_leader_lost,
                                                            NULL };
    static const struct command_proxy_handlers command_proxy_handlers = { on_request, excuse };
    AUTO_ARENA struct arena arena = { 0 };
    if (membership_open(&standby->controller_host,
                        cluster_controller_host_dir(&arena, candidate->settings.dir), &(struct error){ 0 })) {
        standby->uplink = uplink_new(standby->base, &uplink_handlers, standby);
        uplink_use_network(standby->uplink, standby->controller_host.tls,
                           &standby->controller_host.controllers);
    }
    standby->bid.enrolled |= standby->uplink != NULL;
    int timeout_s = lease_s ? (int)MIN(lease_s, COMMAND_PROXY_TIMEOUT_S) : COMMAND_PROXY_TIMEOUT_S;
    standby->proxy = command_proxy_open(standby->base, fcntl(candidate->socket_fd, F_DUPFD_CLOEXEC, 0),
                                        standby->uplink, timeout_s, &command_proxy_handlers, standby);
}

static bool stand_by(struct standby_state *candidate, const struct bid *last, struct error *err)
{
    struct standby standby = { .bid = *last, .excuse = last->why, .base = event_base_new() };
    struct event *signals[] = { evsignal_new(standby.base, SIGTERM, on_stop_signal, &standby),
                                evsignal_new(standby.base, SIGINT, on_stop_signal, &standby) };
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        event_add(signals[i], NULL);
    standby.worker = worker_new(standby.base);
    standby.timer = timer_new(standby.base, on_bid_due, &standby);
    standby.overdue_timer = timer_new(standby.base, on_bid_overdue, &standby);
    open_proxy(&standby, candidate, last->leadership->config->lease_s);
    daemon_report_start(&candidate->ready_fd, NULL);
    log_info("standing by: %s", standby.excuse.text);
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
    *err = standby.stopping ? (struct error){ 0 } : standby.bid.why;
    return standby.bid.won && !standby.stopping;
}

/* Whoever starts a controller is waiting to hear, so at first only another leader is worth waiting for. */
static bool make_first_bids(struct bid *bid)
{
    for (int64_t end_ms = clock_steady_ms() + GHOST_TIMEOUT_MS;; clock_pause_ms(BID_EVERY_MS)) {
        make_bid(bid, bid->candidate->follows);
        if (bid->won || bid->why.code != ERR_BUSY || !bid->leadership->store ||
            !bid->leadership->config->database_url)
            return bid->won;
        struct error obstacle;
        if (bid->enrolled || enrol(bid, &obstacle))
            return true;
        if (clock_steady_ms() > end_ms)
            return error_set(&bid->why, ERR_CONFIG, "%s, and %s", bid->why.text, obstacle.text);
    }
}

/* The file may have been edited during a long wait, as the leader's was. */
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

static bool win(struct standby_state *candidate, struct leadership *leadership, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *dir = candidate->settings.dir;
    struct bid bid = { .candidate = candidate,
                       .leadership = leadership,
                       .why = { ERR_BUSY, "it has just lost the database or the lead" } };
    if (candidate->follows && !leadership->config->database_url)
        return error_set(err, ERR_CONFIG,
                         "a standby shares a PostgreSQL database with the leader; set StateDatabase in the "
                         "file given to --config");
    if (!cluster_claim(dir, cluster_controller_pid_path(&arena, dir), &bid.networked, err))
        return false;
    leader_mark_clear(dir);
    if (!candidate->deposed && !make_first_bids(&bid)) {
        *err = bid.why;
        return false;
    }
    if (bid.won)
        return true;
    if (!standby_open_socket(candidate, err) || !stand_by(candidate, &bid, err))
        return false;
    reread_config(leadership);
    return true;
}

bool standby_await_lead(struct standby_state *candidate, struct leadership *leadership, struct error *err)
{
    *leadership = (struct leadership){ config_file_load(candidate->settings.config_path, err),
                                       .advertise = xstrdup(candidate->settings.advertise) };
    if (leadership->config && win(candidate, leadership, err))
        return true;
    store_close(leadership->store);
    config_free(leadership->config);
    free(leadership->advertise);
    return false;
}
