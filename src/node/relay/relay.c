#include "node/relay/relay.h"

#include "model/step_layout.h"
#include "node/relay/state.h"
#include "tls/tls_link.h"
#include "wire/timer.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>

enum {
    LAUNCH_TIMEOUT_S = 30,
    /* How long a branch may stay silent after it was told to kill its tasks. */
    KILL_TIMEOUT_S = 20,
    /* Once a node is going away, relays send heartbeats, and a branch that is silent for this long is dead.
     */
    LOST_NODE_TIMEOUT_S = 2,
    HEARTBEAT_MS = 400,
};

static void set_paused(struct relay *relay, bool is_paused)
{
    relay->is_paused = is_paused;
    vector_each (branch, &relay->branches) {
        if (branch->link)
            link_pause(branch->link, is_paused);
    }
}

static void on_backlog_changed(struct evbuffer *backlog, const struct evbuffer_cb_info *change, void *context)
{
    (void)change;
    struct relay *relay = context;
    size_t size = evbuffer_get_length(backlog);
    if (relay->is_paused ? size < STEP_BACKLOG_BYTES / 2 : size >= STEP_BACKLOG_BYTES)
        set_paused(relay, !relay->is_paused);
}

/* The message repeats what the parent already knows, and so only shows that this relay is alive. */
static void send_heartbeat(void *context)
{
    struct relay *relay = context;
    link_send(relay->above, MSG_INPUT_TAKEN, &(struct input_taken){ relay->taken_bytes });
}

/* Starts timing the branches of a step that is being stopped. A host that has vanished closes no connection,
 * and must not keep the step from ending. */
static void expect_silence(struct relay *relay, enum stop_cause cause)
{
    if (cause == STOP_NODE_LOST && !relay->heartbeat) {
        relay->heartbeat = timer_new(relay->base, send_heartbeat, relay);
        timer_every_ms(relay->heartbeat, HEARTBEAT_MS);
    }
    if (relay->timeout_s != LOST_NODE_TIMEOUT_S)
        relay->timeout_s = cause == STOP_NODE_LOST ? LOST_NODE_TIMEOUT_S : KILL_TIMEOUT_S;
    vector_each (branch, &relay->branches) {
        if (branch->link && !branch->has_ended && !branch->is_shepherd)
            link_set_timeout(branch->link, relay->timeout_s);
    }
}

/* When a node is going away, the tasks get SIGTERM and KillWait, so that they can save their work. Any other
 * fault kills them at once. */
static void stop_all_below(struct relay *relay, enum stop_cause cause)
{
    bool at_once = cause != STOP_NODE_LOST;
    if (at_once ? !relay->is_killing : !relay->heartbeat) {
        vector_each (branch, &relay->branches)
            branch_send(branch, MSG_STEP_STOP, &(struct step_stop){ cause, at_once });
    }
    relay->is_stopping = true;
    relay->is_killing |= at_once;
    expect_silence(relay, cause);
}

void relay_fault(struct relay *relay, const struct step_fault *fault)
{
    link_send(relay->above, MSG_STEP_FAULT, fault);
    stop_all_below(relay, fault->cause);
}

/* Input counts as taken once the slowest branch has taken it. */
static void ask_for_input(struct relay *relay)
{
    uint64_t taken_bytes = relay->input_bytes;
    vector_each (branch, &relay->branches) {
        if (branch->takes_input && !branch->has_ended)
            taken_bytes = MIN(taken_bytes, branch->taken_bytes);
    }
    if (taken_bytes <= relay->taken_bytes)
        return;
    relay->taken_bytes = taken_bytes;
    link_send(relay->above, MSG_INPUT_TAKEN, &(struct input_taken){ taken_bytes });
}

static void end_if_done(struct relay *relay)
{
    vector_each (branch, &relay->branches) {
        if (!branch->has_ended)
            return;
    }
    if (!relay->has_ended)
        link_send(relay->above, MSG_BRANCH_END, NULL);
    relay->has_ended = true;
}

void relay_end_branch(struct branch *branch)
{
    branch->has_ended = true;
    ask_for_input(branch->relay);
    end_if_done(branch->relay);
}

/* A shepherd knows only its own part's nodes, and srun numbers the nodes of all the parts. */
static void pass_up_from_part(struct relay *relay, const struct message *message)
{
    if (message->kind == MSG_TASK_EXIT)
        ((struct task_exit *)message->body)->node = relay->node;
    else
        ((struct step_stopping *)message->body)->node = relay->node;
    link_send(relay->above, message->kind, message->body);
}

void relay_take_from_below(struct branch *branch, const struct message *message)
{
    struct relay *relay = branch->relay;
    if (message->kind == MSG_FENCE_PIECE || message->kind == MSG_PMI_ROUTED) {
        mpi_take(relay, branch, message);
    } else if (message->kind == MSG_INPUT_TAKEN) {
        branch->taken_bytes = ((const struct input_taken *)message->body)->total_bytes;
        ask_for_input(relay);
    } else if (message->kind == MSG_BRANCH_END) {
        relay_end_branch(branch);
    } else if (message->kind == MSG_STEP_FAULT) {
        relay_fault(relay, message->body);
    } else if (message->kind == MSG_REFUSAL) {
        struct error refusal;
        message_expect(message, MSG_BRANCH_END, &refusal);
        branch_fail(branch, STOP_CANCEL, refusal.text);
    } else if (relay->parts && branch->is_shepherd &&
               (message->kind == MSG_TASK_EXIT || message->kind == MSG_STEP_STOPPING)) {
        pass_up_from_part(relay, message);
    } else {
        link_pass_on(relay->above, message);
    }
    relay->is_stopping |= message->kind == MSG_STEP_STOPPING;
    /* A rank that dies of the step's SIGTERM must not abort the other ranks, which may be saving their
     * work. */
    if (message->kind == MSG_TASK_EXIT && branch->is_shepherd && !relay->is_stopping)
        mpi_note_exit(relay, message->body);
    if (message->kind == MSG_STEP_STOPPING &&
        ((const struct step_stopping *)message->body)->cause == STOP_NODE_LOST)
        stop_all_below(relay, STOP_NODE_LOST);
}

static void open_branches(struct relay *relay)
{
    relay->branches.items = arena_alloc(&relay->arena, (TREE_FAN_OUT + 1) * sizeof(struct branch));
    if (!relay->setup->node) {
        branch_open(relay, 0, false);
        return;
    }
    uint64_t first = tree_first_child(relay->node);
    for (uint64_t node = first; node < MIN(first + TREE_FAN_OUT, relay->ticket->step.node_allocs.count);
         node++)
        branch_open(relay, (uint32_t)node, false);
    /* The local shepherd is dialled last, because the other branches take longer to reach. */
    branch_open(relay, relay->node, true);
}

static bool takes_input(const struct branch *branch, const struct step_launch *launch)
{
    const u32_vector *node_of_rank = &branch->relay->node_of_rank;
    uint32_t rank = launch->terminal ? 0 : launch->input_rank;
    bool is_for_one = launch->terminal || launch->input == INPUT_TO_RANK;
    return !is_for_one || (rank < node_of_rank->count && branch_leads_to(branch, node_of_rank->items[rank]));
}

static bool join_parts(struct relay *relay, const struct step_parts *parts, struct error *err)
{
    relay->parts = record_copy(&relay->arena, &step_parts_type, parts);
    if (!step_parts_join(&relay->arena, relay->parts, &relay->joined, err))
        return false;
    relay->grant = &relay->parts->parts.items->grant;
    relay->ticket = &relay->joined.ticket;
    return true;
}

static bool lay_out_parts(struct relay *relay, struct error *err)
{
    uint32_t first_node = 0;
    for (size_t i = 0; i < relay->parts->parts.count; i++) {
        const struct job_step *step = &relay->joined.tickets.items[i]->step;
        u32_vector nodes;
        if (!step_layout(&relay->arena, step, &relay->parts->parts.items[i].launch.task_nodes, &nodes, err))
            return false;
        vector_each (node, &nodes)
            arena_push(&relay->arena, &relay->node_of_rank, first_node + *node);
        first_node += (uint32_t)step->node_allocs.count;
    }
    return true;
}

static void launch_own_part(struct branch *shepherd)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct relay *relay = shepherd->relay;
    struct step_launch launch =
        step_parts_launch(&arena, relay->parts, relay->joined.part_of_node.items[relay->node]);
    branch_send(shepherd, MSG_STEP_LAUNCH, &launch);
}

/* In a step of several parts, the first part's launch says where the input goes and what MPI is served. */
static bool launch_below(struct relay *relay, const struct message *message, struct error *err)
{
    if (message->kind == MSG_STEP_PARTS && !join_parts(relay, message->body, err))
        return false;
    const struct step_launch *launch = relay->parts ? &relay->parts->parts.items->launch : message->body;
    const struct step_ticket *ticket = relay->ticket;
    const char *node = relay->setup->node;
    if (!ticket || !ticket->addresses.count || ticket->addresses.count != ticket->step.node_allocs.count ||
        (node && !step_find_node(&ticket->step, node, &relay->node)))
        return error_set(err, ERR_PROTOCOL, "the step's ticket is malformed, or is not for this node");
    if (!(relay->parts
              ? lay_out_parts(relay, err)
              : step_layout(&relay->arena, &ticket->step, &launch->task_nodes, &relay->node_of_rank, err)) ||
        (node && !ticket->attach_only && !mpi_open(relay, launch, err)))
        return false;
    open_branches(relay);
    vector_each (branch, &relay->branches) {
        branch->takes_input = takes_input(branch, launch);
        if (relay->parts && branch->is_shepherd)
            launch_own_part(branch);
        else
            branch_pass_on(branch, message);
    }
    return true;
}

static void take_before_launch(struct relay *relay, const struct message *message)
{
    struct error err;
    if (message->kind == MSG_STEP_GRANT && !relay->grant) {
        if (relay->setup->node)
            send_heartbeat(relay); /* The parent learns that the agent has handed the connection over. */
        relay->grant = record_copy(&relay->arena, &step_grant_type, message->body);
        relay->ticket = codec_decode(&step_ticket_codec, relay->grant->ticket, &relay->arena, NULL);
    } else if (message->kind == MSG_STEP_LAUNCH || message->kind == MSG_STEP_PARTS) {
        link_set_timeout(relay->above, 0);
        if (launch_below(relay, message, &err))
            return;
        error_prefix(&err, "%s", text_or(relay->setup->node, "cannot launch the step"));
        relay_fault(relay, &(struct step_fault){ err.text, EXIT_FAILURE, STOP_CANCEL });
        end_if_done(relay);
    }
}

static void pass_down(struct relay *relay, const struct message *message)
{
    bool is_input = message->kind == MSG_STEP_INPUT;
    vector_each (branch, &relay->branches) {
        if (!branch->has_ended && (!is_input || branch->takes_input))
            branch_pass_on(branch, message);
    }
    if (is_input) {
        relay->input_bytes += ((const struct step_input *)message->body)->data.size;
        ask_for_input(relay);
    }
    const struct step_stop *stop = message->kind == MSG_STEP_STOP ? message->body : NULL;
    relay->is_stopping |= stop != NULL;
    if (stop && (stop->at_once || stop->cause == STOP_NODE_LOST))
        expect_silence(relay, stop->cause);
}

static void on_message(void *context, const struct message *message)
{
    struct relay *relay = context;
    if (!relay->branches.count && !relay->has_ended)
        take_before_launch(relay, message);
    else if (message->kind == MSG_FENCE_PIECE || message->kind == MSG_PMI_ROUTED)
        mpi_take(relay, NULL, message);
    else
        pass_down(relay, message);
}

static void on_close(void *context, const struct error *cause)
{
    (void)cause;
    event_base_loopbreak(((struct relay *)context)->base);
}

void relay_serve(const struct relay_setup *setup, int above_fd)
{
    static const struct link_handlers handlers = { on_message, on_close };
    struct relay relay = { .base = event_base_new(), .setup = setup };
    if (!relay.base)
        return;
    if (setup->tls_key.size) {
        relay.tls_above = tls_for_step(true, setup->tls_key);
        relay.above = tls_link_new(relay.base, relay.tls_above, above_fd, &handlers, &relay);
    } else {
        relay.above = link_new(relay.base, above_fd, &handlers, &relay);
    }
    link_set_timeout(relay.above, LAUNCH_TIMEOUT_S);
    struct evbuffer *backlog = bufferevent_get_output(link_stream(relay.above));
    evbuffer_add_cb(backlog, on_backlog_changed, &relay);
    event_base_dispatch(relay.base);

    evbuffer_remove_cb(backlog, on_backlog_changed, &relay);
    /* MPI is closed first, because the shepherd removes MPI's files once its link closes. */
    mpi_close(&relay);
    vector_each (branch, &relay.branches)
        branch_close(branch);
    timer_free(relay.heartbeat);
    link_free(relay.above);
    link_free_loop(relay.base);
    tls_free(relay.tls_above);
    tls_free(relay.tls_below);
    vector_each (branch, &relay.branches)
        tls_free(branch->tls);
    arena_free(&relay.arena);
}
