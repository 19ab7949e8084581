#include "uplink/uplink.h"

#include "base/text.h"
#include "os/clock.h"
#include "wire/agent_messages.h"
#include "wire/timer.h"
#include "wire/unix_socket.h"

#include <errno.h>
#include <event2/util.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_PAUSE_MS = 4,
    MAX_LOCAL_PAUSE_MS = 100,
    MAX_PAUSE_MS = 2000,
    DIAL_TIMEOUT_S = 5,
    WELCOME_TIMEOUT_S = 30,
    /* With several controllers, a silent one is skipped after this long. The timeout doubles after each round
     * in which a controller was silent and none served. */
    FIRST_FAILOVER_TIMEOUT_S = 2,
    PROBE_EVERY_S = 1,
};

struct target {
    const char *address;
    struct endpoint endpoint;
};

/* A round is one try at every address. */
struct round {
    struct arena arena;
    VECTOR(struct target) targets;
    size_t tried;
    int64_t start_ms;
    bool all_refused;
    /* A controller accepted the connection but did not answer in time, and so may only be busy. */
    bool timed_out;
    struct error why;
};

struct uplink {
    struct event_base *base;
    const struct uplink_handlers *handlers;
    void *context;

    struct arena address_arena;
    const char *socket_path;
    const struct tls *tls;
    string_vector addresses;

    struct round round;
    size_t first_target; /* The index of the target that served last. */
    struct target target;
    struct tcp_dial *dial;
    struct link *link;
    bool welcomed;
    struct timer *redial, *heartbeat_timer;
    int64_t pause_ms, last_heartbeat_ms;
    struct uplink_lease lease;

    /* The members below matter only where there are several controllers. */
    uint64_t epoch; /* The epoch in the last welcome. */
    int failover_timeout_s;
    struct timer *probe_timer;
    struct tcp_dial *probe;
    size_t probed_target; /* The index of the target that `probe` dials. */
};

static void extend_lease(struct uplink *uplink, int64_t from_ms, uint32_t length_s)
{
    int64_t until_ms = from_ms + length_s * INT64_C(1000);
    if (!length_s || until_ms <= uplink->lease.until_ms)
        return;
    uplink->lease.until_ms = until_ms;
    if (uplink->handlers->on_lease)
        uplink->handlers->on_lease(uplink->context);
}

/* Extends the lease when no controller is running. This is safe because the next controller to start waits a
 * whole lease before it declares this node lost. A lease that has already expired is not extended, since the
 * last controller may have requeued the node's jobs. */
static void extend_lease_unopposed(struct uplink *uplink)
{
    const struct uplink_lease *lease = &uplink->lease;
    int64_t left_ms = lease->until_ms - clock_steady_ms();
    if (left_ms > 0 && left_ms < lease->length_s * INT64_C(1000) - heartbeat_interval_ms(lease->length_s) / 2)
        extend_lease(uplink, uplink->round.start_ms, lease->length_s);
}

static void drop_link(struct uplink *uplink)
{
    tcp_dial_cancel(uplink->dial);
    link_hang_up(uplink->link);
    tcp_dial_cancel(uplink->probe);
    timer_cancel(uplink->heartbeat_timer);
    timer_cancel(uplink->probe_timer);
    uplink->dial = uplink->probe = NULL;
    uplink->link = NULL;
    uplink->welcomed = false;
}

/* The pause is random, so that the nodes of a restarted controller do not all dial at once. */
void uplink_redial(struct uplink *uplink)
{
    drop_link(uplink);
    uint16_t random;
    evutil_secure_rng_get_bytes(&random, sizeof random);
    timer_in_ms(uplink->redial, uplink->pause_ms / 2 + random % (uplink->pause_ms / 2 + 1));
    int64_t longest_ms = uplink->socket_path ? MAX_LOCAL_PAUSE_MS : MAX_PAUSE_MS;
    longest_ms = MIN(longest_ms, heartbeat_interval_ms(uplink->lease.length_s) / 2);
    uplink->pause_ms = MIN(2 * uplink->pause_ms, longest_ms);
}

static void end_round(struct uplink *uplink)
{
    if (uplink->round.all_refused)
        extend_lease_unopposed(uplink);
    if (uplink->round.timed_out)
        uplink->failover_timeout_s = MIN(2 * uplink->failover_timeout_s, WELCOME_TIMEOUT_S);
    uplink_redial(uplink);
    uplink->handlers->on_failure(uplink->context, &uplink->round.why);
}

static void note_failure(struct uplink *uplink, const struct error *why, bool refused)
{
    struct round *round = &uplink->round;
    round->all_refused &= refused;
    /* An answer from another cluster's controller tells the user more than silence from a later address
     * does. */
    if (round->why.code == ERR_PERMISSION)
        return;
    round->why = *why;
    if (uplink->target.address)
        error_prefix(&round->why, "%s", uplink->target.address);
}

static int timeout_s(const struct uplink *uplink, int max_s)
{
    int heartbeat_s = heartbeat_timeout_s(uplink->lease.length_s);
    max_s = MIN(max_s, heartbeat_s);
    return uplink->addresses.count > 1 ? MIN(max_s, uplink->failover_timeout_s) : max_s;
}

static void send_heartbeat(void *context)
{
    struct uplink *uplink = context;
    int64_t now_ms = clock_steady_ms(), left_s = (uplink->lease.until_ms - now_ms + 999) / 1000;
    /* The time that is left may be longer than a whole lease, if the admin has just shortened the leases. */
    uint32_t held_s = (uint32_t)MAX(left_s, (int64_t)uplink->lease.length_s);
    struct machine_load load;
    bool has_load = uplink->handlers->measure && uplink->handlers->measure(&load);
    link_send(uplink->link, MSG_HEARTBEAT, &(struct heartbeat){ now_ms, held_s, has_load ? &load : NULL });
    timer_in_ms(uplink->heartbeat_timer, heartbeat_interval_ms(uplink->lease.length_s));
    uplink->last_heartbeat_ms = now_ms;
}

void uplink_hasten_heartbeat(struct uplink *uplink)
{
    enum {
        MIN_GAP_MS = 5000
    };
    int64_t gap_ms = MIN(MIN_GAP_MS, heartbeat_interval_ms(uplink->lease.length_s));
    if (timer_is_set(uplink->heartbeat_timer))
        timer_in_ms(uplink->heartbeat_timer, MAX(uplink->last_heartbeat_ms + gap_ms - clock_steady_ms(), 0));
}

/* Only a leader listens. So if the probe reaches another controller, the present controller must answer a
 * heartbeat at once, or the uplink leaves it. This finds a new leader within seconds and costs the present
 * leader nothing, whereas frequent heartbeats would load it. */
static void on_probe_over(void *context, int fd, int failure)
{
    (void)failure;
    struct uplink *uplink = context;
    uplink->probe = NULL;
    timer_in_ms(uplink->probe_timer, 1000 * (fd < 0 ? PROBE_EVERY_S : WELCOME_TIMEOUT_S));
    if (fd < 0)
        return;
    close(fd);
    uplink->first_target = uplink->probed_target;
    send_heartbeat(uplink);
    link_set_timeout(uplink->link, PROBE_EVERY_S);
}

static void on_probe_due(void *context)
{
    struct uplink *uplink = context;
    const struct round *round = &uplink->round;
    for (size_t i = 0; i < round->targets.count && !uplink->probe; i++) {
        uplink->probed_target = (uplink->probed_target + 1) % round->targets.count;
        const struct target *target = &round->targets.items[uplink->probed_target];
        if (!text_equal(target->address, uplink->target.address))
            uplink->probe = tcp_dial(uplink->base, &target->endpoint, PROBE_EVERY_S, on_probe_over, uplink);
    }
}

/* A welcome does not renew the lease. Only the echo of a heartbeat does, because the echo arrives after the
 * controller has told the agent of every run that was requeued meanwhile. */
static void take_welcome(struct uplink *uplink, const struct agent_welcome *welcome)
{
    if (!uplink->welcomed && uplink->round.tried) {
        uplink->first_target += uplink->round.tried - 1;
        timer_in_ms(uplink->probe_timer, 1000 * PROBE_EVERY_S);
    }
    uplink->epoch = welcome->epoch;
    uplink->failover_timeout_s = FIRST_FAILOVER_TIMEOUT_S;
    uplink->welcomed = true;
    uplink->pause_ms = FIRST_PAUSE_MS;
    uplink->lease.length_s = welcome->lease_s;
    link_set_timeout(uplink->link, heartbeat_timeout_s(welcome->lease_s));
    send_heartbeat(uplink);
}

static void try_next(struct uplink *uplink);

static void skip_target(struct uplink *uplink, const struct error *why, bool refused)
{
    drop_link(uplink);
    note_failure(uplink, why, refused);
    uplink->round.timed_out |= why->code == ERR_TIMEOUT;
    try_next(uplink);
}

/* Whether the controller's first answer shows that it is not serving. A controller with a lower epoch is
 * accepted once the lease has expired, since the cluster may have been restored from a backup. */
static bool is_not_serving(const struct uplink *uplink, const struct message *message, struct error *why)
{
    if (message->kind == MSG_REFUSAL && !message_expect(message, MSG_WELCOME, why))
        return why->code == ERR_NO_CLUSTER || why->code == ERR_DISCONNECTED || why->code == ERR_STORE;
    error_fill(why, ERR_DISCONNECTED, "a later controller has taken its place");
    return message->kind == MSG_WELCOME && uplink->addresses.count > 1 &&
           ((const struct agent_welcome *)message->body)->epoch < uplink->epoch &&
           clock_steady_ms() < uplink->lease.until_ms;
}

static void on_message(void *context, const struct message *message)
{
    struct uplink *uplink = context;
    struct error why;
    if (!uplink->welcomed && is_not_serving(uplink, message, &why)) {
        skip_target(uplink, &why, why.code == ERR_NO_CLUSTER);
    } else if (message->kind == MSG_HEARTBEAT) {
        const struct heartbeat *echo = message->body;
        link_set_timeout(uplink->link, heartbeat_timeout_s(uplink->lease.length_s));
        extend_lease(uplink, echo->sent_ms, MIN(echo->lease_s, uplink->lease.length_s));
    } else {
        if (message->kind == MSG_WELCOME)
            take_welcome(uplink, message->body);
        uplink->handlers->on_message(uplink->context, message);
    }
}

static void on_close(void *context, const struct error *cause)
{
    static const struct error hung_up = { ERR_DISCONNECTED, "it hung up" };
    struct uplink *uplink = context;
    cause = cause ? cause : &hung_up;
    if (uplink->welcomed) {
        uplink_redial(uplink);
        uplink->handlers->on_failure(uplink->context, cause);
    } else {
        skip_target(uplink, cause, false);
    }
}

static const struct link_handlers link_handlers = { on_message, on_close };

static void start_link(struct uplink *uplink, struct link *link, const char *own_host)
{
    uplink->link = link;
    link_set_timeout(link, timeout_s(uplink, WELCOME_TIMEOUT_S));
    uplink->handlers->on_dialled(uplink->context, own_host);
}

static void on_dial_over(void *context, int fd, int failure)
{
    struct uplink *uplink = context;
    uplink->dial = NULL;
    if (fd >= 0) {
        struct endpoint own = tcp_own_end(fd);
        start_link(uplink, tls_link_new(uplink->base, uplink->tls, fd, &link_handlers, uplink),
                   endpoint_host(&own).text);
        return;
    }
    struct error why;
    error_fill(&why, ERR_DISCONNECTED, "%s", strerror(failure));
    note_failure(uplink, &why, failure == ECONNREFUSED);
    try_next(uplink);
}

static void try_next(struct uplink *uplink)
{
    struct round *round = &uplink->round;
    if (round->tried == round->targets.count) {
        end_round(uplink);
        return;
    }
    uplink->target = round->targets.items[(uplink->first_target + round->tried++) % round->targets.count];
    uplink->dial = tcp_dial(uplink->base, &uplink->target.endpoint, timeout_s(uplink, DIAL_TIMEOUT_S),
                            on_dial_over, uplink);
}

static void dial_socket(struct uplink *uplink)
{
    struct error why;
    int fd = unix_socket_connect(uplink->socket_path, &why);
    if (fd >= 0) {
        start_link(uplink, link_new(uplink->base, fd, &link_handlers, uplink), NULL);
        return;
    }
    note_failure(uplink, &why, errno == ECONNREFUSED || errno == ENOENT);
    end_round(uplink);
}

/* Names are resolved afresh in each round, since a controller may have moved. Resolving can block, but it
 * happens only while the controller is away. */
static void list_targets(struct uplink *uplink)
{
    struct round *round = &uplink->round;
    vector_each (address, &uplink->addresses) {
        endpoint_vector endpoints = { 0 };
        struct error why;
        if (!tcp_resolve(&round->arena, *address, &endpoints, &why))
            note_failure(uplink, &why, false);
        vector_each (endpoint, &endpoints)
            arena_push(&round->arena, &round->targets,
                       (struct target){ arena_strdup(&round->arena, *address), *endpoint });
    }
}

static void on_redial(void *context)
{
    struct uplink *uplink = context;
    arena_free(&uplink->round.arena);
    uplink->round = (struct round){ .start_ms = clock_steady_ms(), .all_refused = true };
    uplink->target.address = NULL;
    if (uplink->socket_path) {
        dial_socket(uplink);
    } else {
        list_targets(uplink);
        try_next(uplink);
    }
}

struct uplink *uplink_new(struct event_base *base, const struct uplink_handlers *handlers, void *context)
{
    struct uplink *uplink = xmalloc(sizeof *uplink);
    *uplink = (struct uplink){ .base = base,
                               .handlers = handlers,
                               .context = context,
                               .redial = timer_new(base, on_redial, uplink),
                               .heartbeat_timer = timer_new(base, send_heartbeat, uplink),
                               .pause_ms = FIRST_PAUSE_MS,
                               .failover_timeout_s = FIRST_FAILOVER_TIMEOUT_S,
                               .probe_timer = timer_new(base, on_probe_due, uplink) };
    timer_in_ms(uplink->redial, 0);
    return uplink;
}

void uplink_use_socket(struct uplink *uplink, const char *path)
{
    arena_free(&uplink->address_arena);
    uplink->addresses = (string_vector){ 0 };
    uplink->socket_path = arena_strdup(&uplink->address_arena, path);
}

void uplink_use_network(struct uplink *uplink, const struct tls *tls, const string_vector *addresses)
{
    arena_free(&uplink->address_arena);
    uplink->socket_path = NULL;
    uplink->tls = tls;
    uplink->addresses = (string_vector){ 0 };
    vector_each (address, addresses)
        arena_push(&uplink->address_arena, &uplink->addresses,
                   arena_strdup(&uplink->address_arena, *address));
}

void uplink_list_again(struct uplink *uplink)
{
    uplink->round.targets.count = 0;
    list_targets(uplink);
}

void uplink_free(struct uplink *uplink)
{
    if (!uplink)
        return;
    drop_link(uplink);
    timer_free(uplink->redial);
    timer_free(uplink->heartbeat_timer);
    timer_free(uplink->probe_timer);
    arena_free(&uplink->round.arena);
    arena_free(&uplink->address_arena);
    free(uplink);
}

void uplink_send(struct uplink *uplink, enum message_kind kind, const void *body)
{
    if (uplink->link)
        link_send(uplink->link, kind, body);
}

bool uplink_is_welcomed(const struct uplink *uplink)
{
    return uplink->welcomed;
}

const char *uplink_address(const struct uplink *uplink)
{
    return uplink->target.address ? uplink->target.address : uplink->addresses.items[0];
}

const struct endpoint *uplink_endpoint(const struct uplink *uplink)
{
    return &uplink->target.endpoint;
}

const struct tls *uplink_tls(const struct uplink *uplink)
{
    return uplink->tls;
}

struct uplink_lease *uplink_lease(struct uplink *uplink)
{
    return &uplink->lease;
}
