#include "controller/nodes/hello.h"

#include "controller/loop/reply.h"
#include "controller/loop/store_health.h"
#include "controller/nodes/adoption.h"
#include "controller/nodes/agents.h"
#include "controller/nodes/hello_check.h"
#include "controller/nodes/late_signals.h"
#include "controller/nodes/lease_timer.h"
#include "controller/nodes/members.h"
#include "controller/nodes/node_claims.h"
#include "controller/nodes/remote_peer.h"
#include "controller/nodes/tls_listener.h"
#include "controller/nodes/welcome.h"
#include "core/memory_use.h"
#include "core/node_events.h"
#include "core/restore.h"
#include "os/clock.h"
#include "os/log.h"
#include "wire/tcp_socket.h"

#include <unistd.h>

static void log_unexpected_runs(const struct peer *peer, const run_id_vector *runs)
{
    const struct core *core = peer->controller->core;
    vector_each (run, runs) {
        if (core_run_is_stale(core, peer->node, run))
            log_info("stopping attempt %u of job %" PRIu64 " on %s, as it is no longer meant to run there",
                     run->attempt, run->job, peer->node);
        else if (core_run_postdates_backup(core, peer->node, run))
            log_info("job %" PRIu64 " began on %s after the backup, and is left to finish unrecorded",
                     run->job, peer->node);
    }
}

static void connect_node(struct peer *peer, const struct agent_hello *hello)
{
    struct controller *controller = peer->controller;
    const struct member *member = members_of(peer);
    if (store_health_error(controller)) {
        vector_each (run, &hello->runs) {
            if (core_run_is_stale(controller->core, peer->node, run))
                arena_push(&peer->arena, &peer->agent->stale_runs, *run);
        }
        return;
    }
    /* Only root's cluster has nodes that serve a single user. In a user's own cluster, every job is that
     * user's anyway. */
    bool is_user_node = member && member->owner && geteuid() == 0;
    core_node_set_owner(controller->core, peer->node,
                        is_user_node ? maybe_of(member->owner->uid) : (struct maybe){ 0 },
                        !member || member->trust == TRUST_ADMINS);
    adoption_take_jobs(peer, hello);
    log_unexpected_runs(peer, &hello->runs);
    core_node_connected(controller->core, clock_wall_ms(), peer->node, &hello->machine, &hello->runs);
    core_note_memory_use(controller->core, clock_wall_ms(), peer->node, &hello->memory_use);
    lease_timer_renew(controller, peer->node, UINT32_MAX);
}

/* A standby connects as an agent, under a name with a space, which no node can have. */
static void welcome_standby(struct peer *peer)
{
    agents_admit(peer, short_text_printf("standby %" PRIu64, peer->id).text);
    remote_peer_mark_standby(peer);
    log_info("a controller on %s stands by", peer->address);
    welcome_send(peer);
}

/* After this answer the agent dials again, so nothing more is taken from this connection. */
static void answer_and_ignore(struct peer *peer, enum message_kind kind)
{
    peer_reply(peer, kind, NULL);
    if (peer->remote)
        remote_peer_ignore(peer);
}

void hello_handle(struct peer *peer, const struct message *message)
{
    struct controller *controller = peer->controller;
    const struct agent_hello *hello = message->body;
    struct error err;
    if (peer->remote && peer->remote->is_controller_host && !hello->node) {
        welcome_standby(peer);
        return;
    }
    if (!hello_check(peer, hello, &err)) {
        peer_dismiss(peer, &err);
        return;
    }
    const char *step_host = controller->tls_listener ? tls_listener_host(controller->tls_listener) : NULL;
    bool is_here = !peer->remote || (peer->remote->is_controller_host && tcp_host_is_loopback(peer->address));
    if (is_here && !text_equal(hello->step_host, step_host)) {
        peer_reply(peer, MSG_STEP_HOST, &(struct step_host){ step_host });
        return;
    }
    if (!node_claims_settle(peer, hello))
        return;
    if (adoption_needs_launches(peer, hello)) {
        answer_and_ignore(peer, MSG_DESCRIBE_RUNS);
        return;
    }
    agents_admit(peer, hello->node);
    peer->capabilities = hello->capabilities;
    struct machine bare = { .host_name = hello->machine.host_name,
                            .incarnation = hello->machine.incarnation,
                            .folder_id = hello->machine.folder_id,
                            .address = hello->machine.address,
                            .agent_start_ms = hello->machine.agent_start_ms };
    peer->agent->machine = record_copy(&peer->arena, &machine_type, &bare);
    log_info("node %s is here, with %zu job%s", peer->node, hello->runs.count,
             text_plural(hello->runs.count));
    if (welcome_agent_runs_jobs(peer))
        connect_node(peer, hello);
    welcome_send(peer);
    late_signals_send(peer);
}
