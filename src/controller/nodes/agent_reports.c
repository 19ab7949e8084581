#include "controller/nodes/agent_reports.h"

#include "base/text.h"
#include "controller/loop/reply.h"
#include "controller/loop/store_health.h"
#include "controller/nodes/agents.h"
#include "controller/nodes/enrolment.h"
#include "controller/nodes/hello_check.h"
#include "controller/nodes/lease_timer.h"
#include "controller/nodes/node_claims.h"
#include "controller/nodes/remote_peer.h"
#include "controller/nodes/removal.h"
#include "core/idle_gpus.h"
#include "core/memory_use.h"
#include "core/node_events.h"
#include "model/limits.h"
#include "os/clock.h"
#include "os/log.h"

enum {
    MAX_FAULT_BYTES = 500,
    MAX_UUID_BYTES = 200,
};

/* A node cannot make the controller keep more samples than a node may have GPUs. */
static void keep_load(struct agent_state *agent, const struct machine_load *load)
{
    arena_free(&agent->load_arena);
    agent->has_load = load;
    if (!load)
        return;
    agent->load = *load;
    agent->load.gpus = (gpu_sample_vector){ 0 };
    for (size_t i = 0; i < MIN(load->gpus.count, LIMIT_GPUS_PER_NODE); i++) {
        struct gpu_sample sample = load->gpus.items[i];
        sample.uuid = arena_printf(&agent->load_arena, "%.*s", MAX_UUID_BYTES, text_or(sample.uuid, ""));
        arena_push(&agent->load_arena, &agent->load.gpus, sample);
    }
}

void agent_reports_handle_heartbeat(struct peer *peer, const struct message *message)
{
    const struct heartbeat *heartbeat = message->body;
    keep_load(peer->agent, heartbeat->load);
    node_claims_refuse_claimants(peer);
    if (peer->agent->stale_runs.count || !store_still_leads(peer->controller->store))
        return;
    lease_timer_renew(peer->controller, peer->node, heartbeat->lease_s);
    /* A silent node is disconnected, and so gets no new jobs, well before its running jobs are given up. */
    link_set_timeout(peer->link, heartbeat_timeout_s(heartbeat->lease_s));
    /* The echo does not wait for a commit, or a slow disk here would freeze jobs on every node. */
    link_pass_on(peer->link, message);
    enrolment_prompt_renewal(peer);
}

static const char *as_reason(struct arena *arena, const char *fault)
{
    if (!fault)
        return NULL;
    AUTO_BUFFER struct buffer safe = { 0 };
    text_append_printable(&safe, arena_printf(arena, "%.*s", MAX_FAULT_BYTES, fault));
    return arena_strdup(arena, buffer_text(&safe));
}

/* A run whose end is in a commit that hangs looks stale. Once that run has ended, it must no longer keep the
 * node's other runs from their lease. */
static void forget_stale_run(struct peer *peer, const struct run_id *ended)
{
    vector_each (run, &peer->agent->stale_runs) {
        if (run->job == ended->job && run->attempt == ended->attempt &&
            maybe_or(run->step, -1) == maybe_or(ended->step, -1)) {
            *run = peer->agent->stale_runs.items[--peer->agent->stale_runs.count];
            return;
        }
    }
}

/* While the store is failing, the report is not acknowledged. The agent therefore keeps the report, and sends
 * it again after its next hello. */
void agent_reports_handle_exit(struct peer *peer, const struct message *message)
{
    const struct run_exit *report = message->body;
    struct core *core = peer->controller->core;
    AUTO_ARENA struct arena arena = { 0 };
    forget_stale_run(peer, &report->run);
    if (store_health_error(peer->controller))
        return;
    if (report->node_fault && report->prolog_failed)
        core_prolog_failed(core, clock_wall_ms(), peer->node, &report->run,
                           as_reason(&arena, report->node_fault));
    else if (report->node_fault)
        core_node_failed(core, clock_wall_ms(), peer->node, as_reason(&arena, report->node_fault));
    core_run_exited(core, clock_wall_ms(), peer->node, report);
}

void agent_reports_handle_memory(struct peer *peer, const struct message *message)
{
    core_note_memory_use(peer->controller->core, clock_wall_ms(), peer->node, message->body);
}

void agent_reports_handle_idle_gpus(struct peer *peer, const struct message *message)
{
    core_note_idle_gpus(peer->controller->core, clock_wall_ms(), peer->node, message->body);
}

void agent_reports_handle_health(struct peer *peer, const struct message *message)
{
    const struct health_report *report = message->body;
    AUTO_ARENA struct arena arena = { 0 };
    core_node_checked(peer->controller->core, clock_wall_ms(), peer->node, as_reason(&arena, report->fault));
}

void agent_reports_handle_gpus(struct peer *peer, const struct message *message)
{
    struct error err;
    if (hello_check_gpus(message->body, &err))
        core_node_gpus_reported(peer->controller->core, clock_wall_ms(), peer->node, message->body);
    else
        log_warning("node %s: %s", peer->node, err.text);
}

void agent_reports_handle_leaving(struct peer *peer, const struct message *message)
{
    struct controller *controller = peer->controller;
    const struct leave_request *leave_request = message->body;
    if (!peer_is_from_member(peer))
        return;
    core_node_leaving(controller->core, clock_wall_ms(), peer->node, leave_request->grace_s);
    if (core_node_is_busy(controller->core, peer->node))
        return;
    log_info("node %s has %s", peer->node, leave_request->for_good ? "left the cluster" : "stopped");
    peer_reply(peer, MSG_DONE, NULL);
    const char *node = peer->node;
    remote_peer_ignore(peer);
    if (leave_request->for_good) {
        removal_remove_node(controller, node);
        removal_dismiss_revoked(controller);
    }
}
