#include "controller/nodes/remote_peer.h"

#include "base/size.h"
#include "controller/loop/reply.h"
#include "controller/nodes/agents.h"
#include "os/clock.h"
#include "wire/listener.h"
#include "wire/timer.h"

#include <unistd.h>

enum {
    UNAUTHENTICATED_TIMEOUT_S = 10,
    /* With this many unauthenticated peers, further connections are left in the kernel's backlog, so that a
     * crowd is served in turn. */
    MAX_UNAUTHENTICATED = 1024,
    /* While that limit is reached, each peer gets less time, so that idle peers cannot keep everyone else
     * out. */
    CROWDED_TIMEOUT_S = 3,
};

/* The largest message from a peer that has no certificate. An enrolment with thousands of groups fits. */
#define UNAUTHENTICATED_MESSAGE_BYTES (64 * KIB)

struct remote_peers {
    struct listener *listener;
    struct list unauthenticated_peers; /* The oldest is first. */
    size_t unauthenticated_count, max_unauthenticated;
    struct timer *unauthenticated_timer;
    struct list standbys;
};

static struct remote_peer *oldest_unauthenticated(const struct remote_peers *remotes)
{
    return remotes->unauthenticated_peers.first
               ? CONTAINER_OF(remotes->unauthenticated_peers.first, struct remote_peer, unauthenticated_link)
               : NULL;
}

static int64_t time_left_ms(const struct remote_peers *remotes, const struct remote_peer *unauthenticated)
{
    uint32_t lease_s = core_config(unauthenticated->peer->controller->core)->lease_s;
    uint32_t timeout_s = remotes->unauthenticated_count >= remotes->max_unauthenticated
                             ? CROWDED_TIMEOUT_S
                             : UNAUTHENTICATED_TIMEOUT_S;
    if (lease_s)
        timeout_s = MIN(timeout_s, lease_s);
    return unauthenticated->unauthenticated_since_ms + INT64_C(1000) * timeout_s - clock_steady_ms();
}

static void limit_unauthenticated(struct remote_peers *remotes)
{
    listener_pause(remotes->listener, remotes->unauthenticated_count >= remotes->max_unauthenticated);
    if (remotes->unauthenticated_peers.first)
        timer_in_ms(remotes->unauthenticated_timer, time_left_ms(remotes, oldest_unauthenticated(remotes)));
}

void remote_peer_set_kind(struct peer *peer, enum remote_kind kind)
{
    struct remote_peers *remotes = peer->controller->remote_peers;
    struct remote_peer *remote = peer->remote;
    if (remote->kind == REMOTE_UNAUTHENTICATED) {
        list_remove(&remotes->unauthenticated_peers, &remote->unauthenticated_link);
        remotes->unauthenticated_count--;
    }
    remote->kind = kind;
    link_set_limit(peer->link, kind == REMOTE_UNAUTHENTICATED ? UNAUTHENTICATED_MESSAGE_BYTES : SIZE_MAX);
    if (kind == REMOTE_UNAUTHENTICATED) {
        remote->unauthenticated_since_ms = clock_steady_ms();
        list_append(&remotes->unauthenticated_peers, &remote->unauthenticated_link);
        remotes->unauthenticated_count++;
    }
    limit_unauthenticated(remotes);
}

static void on_unauthenticated_due(void *context)
{
    struct remote_peers *remotes = context;
    for (struct remote_peer *oldest;
         (oldest = oldest_unauthenticated(remotes)) && time_left_ms(remotes, oldest) <= 0;) {
        if (!oldest->ignored)
            peer_log_refusal(oldest->peer, "it did not say in time who it is");
        peer_close(oldest->peer);
    }
    limit_unauthenticated(remotes);
}

void remote_peer_mark_standby(struct peer *peer)
{
    peer->remote->is_standby = true;
    list_append(&peer->controller->remote_peers->standbys, &peer->remote->standby_link);
}

string_vector remote_peers_list_standbys(const struct controller *controller, struct arena *arena)
{
    string_vector hosts = { 0 };
    list_each (link, &controller->remote_peers->standbys)
        arena_push(arena, &hosts, CONTAINER_OF(link, struct remote_peer, standby_link)->peer->address);
    return hosts;
}

void remote_peers_forget_peer(struct peer *peer)
{
    if (!peer->remote)
        return;
    if (peer->remote->is_standby)
        list_remove(&peer->controller->remote_peers->standbys, &peer->remote->standby_link);
    remote_peer_set_kind(peer, REMOTE_NONE);
}

void remote_peer_ignore(struct peer *peer)
{
    agents_forget_peer(peer);
    peer->remote->ignored = true;
    peer->remote->member = NULL;
    remote_peer_set_kind(peer, REMOTE_UNAUTHENTICATED);
}

bool peer_is_from_member(const struct peer *peer)
{
    return peer->remote && !peer->remote->is_controller_host;
}

void peer_dismiss(struct peer *peer, const struct error *why)
{
    peer_log_refusal(peer, why->text);
    peer_refuse(peer, why);
    if (peer->remote)
        remote_peer_ignore(peer);
}

void remote_peers_add(struct peer *peer, const char *address)
{
    peer->address = arena_strdup(&peer->arena, address);
    peer->caller = (struct caller){ .uid = UINT32_MAX, .gid = UINT32_MAX };
    peer->remote = arena_new(&peer->arena, struct remote_peer);
    peer->remote->peer = peer;
    remote_peer_set_kind(peer, REMOTE_UNAUTHENTICATED);
}

void remote_peers_set_listener(struct controller *controller, struct listener *listener)
{
    controller->remote_peers->listener = listener;
}

void remote_peers_open(struct controller *controller)
{
    struct remote_peers *remotes = controller->remote_peers = xcalloc(1, sizeof *remotes);
    remotes->max_unauthenticated = MIN(MAX_UNAUTHENTICATED, (size_t)sysconf(_SC_OPEN_MAX) / 8);
    remotes->unauthenticated_timer = timer_new(controller->base, on_unauthenticated_due, remotes);
}

void remote_peers_close(struct controller *controller)
{
    timer_free(controller->remote_peers->unauthenticated_timer);
    free(controller->remote_peers);
}
