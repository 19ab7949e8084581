#include "controller/nodes/welcome.h"

#include "controller/loop/keys.h"
#include "controller/loop/open_commit.h"
#include "controller/loop/reply.h"
#include "controller/nodes/agents.h"
#include "controller/nodes/lease_timer.h"
#include "controller/nodes/members.h"
#include "controller/nodes/remote_peer.h"
#include "controller/nodes/tls_listener.h"
#include "core/node_events.h"
#include "core/shared_hosts.h"
#include "model/config/site_plugins.h"
#include "wire/agent_messages.h"

#include <unistd.h>

bool welcome_agent_runs_jobs(const struct peer *peer)
{
    const struct member *member = members_of(peer);
    if (peer_is_from_member(peer))
        return member && member->role == ROLE_COMPUTE;
    return !peer->remote || !peer->remote->is_standby;
}

/* Only the agent that was there when the reboot was issued hears of it. A later agent may connect while the
 * store cannot record that the reboot is over, and must not reboot its machine again. */
static void add_reboot(const struct peer *peer, struct agent_welcome *terms)
{
    const struct core *core = peer->controller->core;
    const struct node *node = core_node_record(core, peer->node);
    if (!node || !node->reboot || !node->reboot->issued_ms.set || !node->machine || !peer->agent->machine ||
        node->machine->agent_start_ms != peer->agent->machine->agent_start_ms)
        return;
    terms->reboot_command = core_config(core)->reboot_command;
    terms->reboot_issued_ms = node->reboot->issued_ms.value;
}

void welcome_send(struct peer *peer)
{
    const struct controller *controller = peer->controller;
    const struct config *config = core_config(controller->core);
    const struct hardware *hardware = core_node_hardware(controller->core, peer->node);
    const struct member *member = members_of(peer);
    struct agent_welcome terms = {
        .capabilities = OUR_CAPABILITIES,
        .epoch = controller->epoch,
        .cluster_name = config->cluster_name,
        .hardware = hardware ? *hardware : (struct hardware){ 0 },
        .kill_wait_s = config->kill_wait_s,
        .over_time_s = config->over_time_s,
        .idle_gpu_s = config->idle_gpu_s,
        .lease_s = config->lease_s,
        .tenancy = core_node_tenancy(controller->core, peer->node, peer_is_from_member(peer)),
        .cluster_id = keys_cluster_id(controller),
        .outlasts_folder = config->database_url,
        .withheld_limits = config->withheld_limits,
        .freeze_when_cut_off = !config->cut_off_jobs_run_on,
        .controllers =
            peer->remote ? *tls_listener_advertised(controller->tls_listener) : (string_vector){ 0 },
    };
    /* The site's scripts are for the site's own machines, and not for machines that its users have joined. */
    if (welcome_agent_runs_jobs(peer) && !(member && member->owner && geteuid() == 0)) {
        terms.prolog = (struct site_script){ config->prolog, config->prolog_epilog_timeout_s };
        terms.epilog = (struct site_script){ config->epilog, config->prolog_epilog_timeout_s };
        terms.health_check = (struct site_script){ config->health_program, config->health_timeout_s };
        terms.task_prolog = config->task_prolog;
        terms.task_epilog = config->task_epilog;
        const struct private_folders_config *private = site_plugins_private_folders(config, peer->node);
        terms.private_base = private ? private->base : NULL;
        terms.private_folders = private ? private->folders : (string_vector){ 0 };
        terms.container_runtime = config->container_runtime;
        terms.container_folder = config->container_folder;
        terms.adopts_logins = config->adopts_logins;
        terms.health_interval_s = config->health_interval_s;
        add_reboot(peer, &terms);
    }
    peer_reply(peer, MSG_WELCOME, &terms);
}

void welcome_all(struct controller *controller)
{
    AUTO_ARENA struct arena arena = { 0 };
    VECTOR(struct peer *) dropped = { 0 };
    map_each (entry, peers_agents(controller)) {
        struct peer *peer = entry->value;
        const struct member *member = members_of(peer);
        if (member && !members_check_owner(controller, member->owner, &(struct error){ 0 }))
            arena_push(&arena, &dropped, peer);
        else if (!welcome_agent_runs_jobs(peer) || core_node_record(controller->core, peer->node))
            welcome_send(peer);
        else if (peer_is_from_member(peer))
            arena_push(&arena, &dropped, peer);
        else
            peer_reply(peer, MSG_QUIT, NULL);
    }
    /* A node that has joined needs no line in the configuration, so it dials again and comes back with the
     * hardware that it reports. */
    vector_each (peer, &dropped)
        peer_close(*peer);
    lease_timer_start(controller);
}

void welcome_again(struct controller *controller, const char *node)
{
    struct peer *peer = peers_find_agent(controller, node);
    if (peer)
        welcome_send(peer);
}
