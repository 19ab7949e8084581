/* The network listener. Until a peer has proved itself it gets little time, little memory and one message. */
#include "controller/nodes/trust.h"

#include "base/size.h"
#include "base/text.h"
#include "core/restore.h"
#include "os/clock.h"
#include "os/log.h"
#include "wire/listener.h"

#include <errno.h>
#include <event2/event.h>
#include <unistd.h>

enum {
    UNAUTHENTICATED_TIMEOUT_S = 10,
    /* With this many, more are left in the kernel's backlog, so that a crowd is served in turn... */
    MAX_UNAUTHENTICATED = 1024,
    /* ...and those in front must be quick, so that idlers cannot keep everyone else out. */
    CROWDED_TIMEOUT_S = 3,
};

/* For a peer that has no certificate: room for an enrolment with thousands of groups. */
#define UNAUTHENTICATED_MESSAGE_BYTES (64 * KIB)

struct tls_listener {
    struct arena arena;
    struct tls *tls;
    struct listener *listener;
    string_vector addresses, advertised;
    const char *host;
    struct list unauthenticated_peers; /* The oldest first. */
    size_t unauthenticated_count, max_unauthenticated;
    struct list standbys;
    struct event *unauthenticated_timer;
};

const string_vector *tls_listener_addresses(const struct tls_listener *tls_listener)
{
    return tls_listener->advertised.count ? &tls_listener->advertised : &tls_listener->addresses;
}

const string_vector *tls_listener_advertised(const struct tls_listener *tls_listener)
{
    return &tls_listener->advertised;
}

const char *tls_listener_host(const struct tls_listener *tls_listener)
{
    return tls_listener->host;
}

void tls_listener_note(struct peer *peer, const char *why)
{
    log_warning("turned away %s: %s", peer->remote->address.text, why);
}

static struct remote_peer *oldest_unauthenticated(const struct tls_listener *tls_listener)
{
    return tls_listener->unauthenticated_peers.first ? CONTAINER_OF(tls_listener->unauthenticated_peers.first,
                                                                    struct remote_peer, unauthenticated_link)
                                                     : NULL;
}

static int64_t time_left_ms(const struct tls_listener *tls_listener,
                            const struct remote_peer *unauthenticated)
{
    uint32_t lease_s = core_config(unauthenticated->peer->controller->core)->lease_s;
    uint32_t timeout_s = tls_listener->unauthenticated_count >= tls_listener->max_unauthenticated
                             ? CROWDED_TIMEOUT_S
                             : UNAUTHENTICATED_TIMEOUT_S;
    if (lease_s)
        timeout_s = MIN(timeout_s, lease_s);
    return unauthenticated->unauthenticated_since_ms + INT64_C(1000) * timeout_s - clock_steady_ms();
}

static void watch_unauthenticated(struct tls_listener *tls_listener)
{
    listener_pause(tls_listener->listener,
                   tls_listener->unauthenticated_count >= tls_listener->max_unauthenticated);
    if (!tls_listener->unauthenticated_peers.first)
        return;
    int64_t wait_ms = time_left_ms(tls_listener, oldest_unauthenticated(tls_listener));
    wait_ms = MAX(wait_ms, 0);
    evtimer_add(tls_listener->unauthenticated_timer,
                (&(struct timeval){ wait_ms / 1000, wait_ms % 1000 * 1000 }));
}

static void set_kind(struct peer *peer, enum remote_kind kind)
{
    struct tls_listener *tls_listener = peer->controller->tls_listener;
    struct remote_peer *remote = peer->remote;
    if (remote->kind == REMOTE_UNAUTHENTICATED) {
        list_remove(&tls_listener->unauthenticated_peers, &remote->unauthenticated_link);
        tls_listener->unauthenticated_count--;
    }
    remote->kind = kind;
    link_set_limit(peer->link, kind == REMOTE_UNAUTHENTICATED ? UNAUTHENTICATED_MESSAGE_BYTES : SIZE_MAX);
    if (kind == REMOTE_UNAUTHENTICATED) {
        remote->unauthenticated_since_ms = clock_steady_ms();
        list_append(&tls_listener->unauthenticated_peers, &remote->unauthenticated_link);
        tls_listener->unauthenticated_count++;
    }
    watch_unauthenticated(tls_listener);
}

void tls_listener_add_standby(struct peer *peer)
{
    peer->remote->is_standby = true;
    list_append(&peer->controller->tls_listener->standbys, &peer->remote->standby_link);
}

string_vector tls_listener_standbys(const struct tls_listener *tls_listener, struct arena *arena)
{
    string_vector hosts = { 0 };
    list_each (link, &tls_listener->standbys)
        arena_push(arena, &hosts, CONTAINER_OF(link, struct remote_peer, standby_link)->address.text);
    return hosts;
}

void tls_listener_forget(struct peer *peer)
{
    if (!peer->remote)
        return;
    if (peer->remote->is_standby)
        list_remove(&peer->controller->tls_listener->standbys, &peer->remote->standby_link);
    set_kind(peer, REMOTE_NONE);
}

static void on_unauthenticated_due(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct tls_listener *tls_listener = context;
    for (struct remote_peer *oldest;
         (oldest = oldest_unauthenticated(tls_listener)) && time_left_ms(tls_listener, oldest) <= 0;) {
        if (!oldest->ignored)
            tls_listener_note(oldest->peer, "it did not say in time who it is");
        peer_close(oldest->peer);
    }
    watch_unauthenticated(tls_listener);
}

void tls_listener_ignore(struct peer *peer)
{
    agents_forget(peer);
    peer->remote->ignored = true;
    peer->remote->member = NULL;
    set_kind(peer, REMOTE_UNAUTHENTICATED);
}

static bool has_newer_jobs(const struct controller *controller, const char *node,
                           const struct message *message)
{
    const struct agent_hello *hello = message->kind == MSG_HELLO ? message->body : NULL;
    for (size_t i = 0; hello && i < hello->runs.count; i++) {
        if (core_run_postdates_backup(controller->core, node, &hello->runs.items[i]))
            return true;
    }
    return false;
}

/* ERR_NO_CLUSTER has an agent keep its jobs running and try again, where ERR_NO_NODE has it end them and
 * leave. */
static bool identify(struct peer *peer, const struct message *message, struct error *err)
{
    struct subject subject;
    if (!tls_link_peer(peer->link, &peer->arena, &subject))
        return error_set(err, ERR_PERMISSION, "it has no certificate; join with `rota join`");
    peer->remote->is_controller_host = subject.role == ROLE_CONTROLLER_HOST;
    if (peer->remote->is_controller_host)
        return true;
    const struct member *member = members_find(peer->controller, subject.name);
    bool known = member && member->role == subject.role && member_has_key(member, subject.key);
    if (!known && has_newer_jobs(peer->controller, subject.name, message))
        return error_set(err, ERR_NO_CLUSTER,
                         "the cluster was restored from a backup that lacks the certificate of node %s; its "
                         "jobs run on, so join again with a new token from `rota token`",
                         subject.name);
    if (known && member->awaits_confirmation)
        return error_set(err, ERR_NO_CLUSTER,
                         "the cluster was restored from a backup, and node %s may have been removed since; "
                         "on the controller's host, run `rota confirm %s`",
                         subject.name, subject.name);
    if (known && !members_check_owner(peer->controller, member->owner, err))
        return false;
    if (!known || subject.expires_ms + 1000 < clock_wall_ms()) {
        error_fill(err, known ? ERR_PERMISSION : ERR_NO_NODE,
                   "the certificate of node %s %s; join again with a new token from `rota token`",
                   subject.name, known ? "has expired" : "is revoked");
        return false;
    }
    peer->remote->member = subject.name;

    peer->remote->renew_ms = tls_bytes_equal(member->key, subject.key) ? member->renew_ms : 0;
    return true;
}

void tls_listener_greet(struct peer *peer, const struct message *message)
{
    struct error err;
    if (peer->remote->ignored)
        return;
    if (message->kind == MSG_ENROL) {
        enrolment_handle(peer, message);
        return;
    }
    if (!identify(peer, message, &err)) {
        peer_dismiss(peer, &err);
    } else if (message->kind == MSG_HELLO) {
        set_kind(peer, REMOTE_AGENT);
        agents_handle_hello(peer, message);
    } else if (message->kind == MSG_SPEAK_FOR) {
        set_kind(peer, REMOTE_COMMAND);
        access_speak_for(peer, members_of(peer), message->body);
    } else {
        error_fill(&err, ERR_PROTOCOL, "it began with a message of kind %u", message->kind);
        peer_dismiss(peer, &err);
    }
}

/* A hello lists every run of its node, so it may be large. */
static void on_secured(void *context)
{
    const struct peer *peer = context;
    if (tls_link_is_certified(peer->link))
        link_set_limit(peer->link, SIZE_MAX);
}

static void on_accept(void *context, int fd, const struct sockaddr *from)
{
    struct controller *controller = context;
    struct tls_listener *tls_listener = controller->tls_listener;

    struct peer *peer = peer_new(controller);
    struct endpoint source = endpoint_of(from);
    peer->caller = (struct caller){ .uid = UINT32_MAX, .gid = UINT32_MAX };
    peer->remote = arena_new(&peer->arena, struct remote_peer);
    *peer->remote = (struct remote_peer){ .peer = peer, .address = endpoint_host(&source) };
    tcp_tune(fd);
    peer->link = tls_link_new(controller->base, tls_listener->tls, fd, &peer_handlers, peer);
    link_on_open(peer->link, on_secured);
    set_kind(peer, REMOTE_UNAUTHENTICATED);
}

/* Its key never leaves memory, and a new one is made at each start. */
static struct tls *make_tls(const struct authority *authority)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct tls_credentials own = { .private_key = tls_private_key_new(&arena),
                                   .authority = authority->certificate };
    struct subject subject = { "controller", ROLE_CONTROLLER, tls_public_key(&arena, own.private_key),
                               INT64_MAX };
    own.certificate = authority_certify(&arena, authority, &subject, clock_wall_ms());
    return tls_for_controller(&own);
}

static void name_addresses(struct tls_listener *tls_listener, const char *host,
                           const struct endpoint *endpoint)
{
    string_vector hosts = { .items = &host, .count = 1 };
    if (endpoint_is_wildcard(endpoint))
        hosts = tcp_interface_hosts(&tls_listener->arena, endpoint->any.sa_family);
    vector_each (each, &hosts)
        arena_push(&tls_listener->arena, &tls_listener->addresses,
                   tcp_address_format(&tls_listener->arena, *each, endpoint_port(endpoint)));
    tls_listener->host = endpoint_is_wildcard(endpoint)
                             ? hosts.items[0]
                             : arena_strdup(&tls_listener->arena, endpoint_host(endpoint).text);
}

/* A controller whose folder has just been removed holds the port until it notices. */
static int listen_when_free(const struct endpoint *endpoint, struct error *err)
{
    enum {
        TIMEOUT_MS = 1000,
        PAUSE_MS = 20
    };
    for (int64_t deadline_ms = clock_steady_ms() + TIMEOUT_MS;; clock_pause_ms(PAUSE_MS)) {
        int fd = tcp_listen(endpoint, err);
        if (fd >= 0 || errno != EADDRINUSE || clock_steady_ms() > deadline_ms)
            return fd;
    }
}

bool tls_listener_open(struct controller *controller, const char *address, const char *advertise,
                       struct error *err)
{
    struct tls_listener *tls_listener = controller->tls_listener = xcalloc(1, sizeof *tls_listener);
    tls_listener->max_unauthenticated = MIN(MAX_UNAUTHENTICATED, (size_t)sysconf(_SC_OPEN_MAX) / 8);
    tls_listener->unauthenticated_timer = evtimer_new(controller->base, on_unauthenticated_due, tls_listener);
    endpoint_vector endpoints = { 0 };
    const char *host;
    const struct authority *authority = members_authority(controller, err);
    if (!authority ||
        !tcp_address_parse_list(&tls_listener->arena, advertise, &tls_listener->advertised, err) ||
        !tcp_address_parse(&tls_listener->arena, address, &host, &(uint16_t){ 0 }, err) ||
        !tcp_resolve(&tls_listener->arena, address, &endpoints, err))
        return false;
    /* Debian gives a host's own name the address 127.0.1.1. */
    struct endpoint_text found = endpoint_host(&endpoints.items[0]);
    if (tcp_host_is_loopback(found.text) && !text_equal(host, found.text) && !text_equal(host, "localhost"))
        return error_set(
            err, ERR_INVALID,
            "here %s means %s, which no other machine can reach; use --listen :%u for every interface", host,
            found.text, endpoint_port(&endpoints.items[0]));
    int fd = listen_when_free(&endpoints.items[0], err);
    if (fd < 0)
        return error_set(err, err->code, "%s; give --listen an address of this machine, with a free port",
                         err->text);
    tls_listener->tls = make_tls(authority);
    tls_listener->listener = listener_new(controller->base, fd, on_accept, controller);
    name_addresses(tls_listener, host, &endpoints.items[0]);
    log_info("listening on %s", endpoint_address(&endpoints.items[0]).text);
    return true;
}

void tls_listener_close(struct controller *controller)
{
    struct tls_listener *tls_listener = controller->tls_listener;
    if (!tls_listener)
        return;
    listener_free(tls_listener->listener);
    tls_free(tls_listener->tls);
    event_free(tls_listener->unauthenticated_timer);
    arena_free(&tls_listener->arena);
    free(tls_listener);
    controller->tls_listener = NULL;
}
