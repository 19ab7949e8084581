#include "controller/controller.h"

#include "base/text.h"
#include "model/limits.h"
#include "os/clock.h"
#include "os/log.h"
#include "wire/agent_messages.h"

#include <unistd.h>

static void welcome(struct peer *peer, const struct hardware *hardware)
{
    const struct config *config = core_config(peer->controller->core);
    peer_reply(peer, MSG_WELCOME,
               &(struct agent_welcome){ .capabilities = OUR_CAPABILITIES,
                                        .epoch = peer->controller->epoch,
                                        .cluster_name = config->cluster_name,
                                        .hardware = *hardware,
                                        .kill_wait_s = config->kill_wait_s,
                                        .over_time_s = config->over_time_s });
}

static bool check_hello(const struct peer *peer, const struct agent_hello *hello, struct error *err)
{
    if (peer->caller.uid != geteuid())
        return error_set(err, ERR_PERMISSION, "an agent must run as user %u, like its controller", geteuid());
    if (!(hello->capabilities & CAPABILITY_BATCH) || !hello->machine.incarnation)
        return error_set(err, ERR_UNSUPPORTED,
                         "this agent is too unlike the controller; run rota " ROTA_VERSION);
    if (gres_count(&hello->machine.hardware.gres, "gpu", NULL) > LIMIT_GPUS_PER_NODE)
        return error_set(err, ERR_TOO_LARGE, "a node can have at most %d GPUs", LIMIT_GPUS_PER_NODE);
    return node_name_check(text_or(hello->node, ""), err);
}

void agents_handle_hello(struct peer *peer, const struct message *message)
{
    struct controller *controller = peer->controller;
    const struct agent_hello *hello = message->body;
    struct error err;
    if (!check_hello(peer, hello, &err)) {
        log_warning("turned away an agent: %s", err.text);
        peer_refuse(peer, &err);
        return;
    }
    struct peer *earlier = map_get_text(&controller->agents, hello->node);
    if (earlier)
        peer_close(earlier);
    peer->node = arena_strdup(&peer->arena, hello->node);
    map_put_text(&controller->agents, peer->node, peer);
    log_info("node %s is here, with %zu job%s", peer->node, hello->runs.count,
             text_plural(hello->runs.count));

    if (!controller_in_trouble(controller))
        core_node_connected(controller->core, clock_wall_ms(), peer->node, &hello->machine, &hello->runs);
    const struct hardware *hardware = core_node_hardware(controller->core, peer->node);
    welcome(peer, hardware ? hardware : &hello->machine.hardware);
}

/* In trouble the report goes unacknowledged, so the agent keeps it and sends it again after its next hello.
 */
void agents_handle_exit(struct peer *peer, const struct message *message)
{
    if (!controller_in_trouble(peer->controller))
        core_run_exited(peer->controller->core, clock_wall_ms(), peer->node, message->body);
}

void agents_forget(struct peer *peer)
{
    if (!peer->node)
        return;
    map_put_text(&peer->controller->agents, peer->node, NULL);
    core_node_disconnected(peer->controller->core, peer->node);
}

void agents_welcome_all(struct controller *controller)
{
    map_each (entry, &controller->agents) {
        struct peer *peer = entry->value;
        const struct hardware *hardware = core_node_hardware(controller->core, peer->node);
        if (hardware)
            welcome(peer, hardware);
        else
            peer_reply(peer, MSG_QUIT, NULL);
    }
}

void agents_hang_up(struct controller *controller)
{
    for (const struct map_entry *entry; (entry = map_next(&controller->agents, NULL));)
        peer_close(entry->value);
}
