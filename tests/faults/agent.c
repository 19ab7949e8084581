/* A stand-in for node/agent/agent.c, which ties the real uplink to the real table of runs. */
#include "world.h"

#include "node/agent/local_messages.h"

static void on_dialled(void *context, const char *own_host)
{
    (void)own_host;
    struct sim_node *node = context;
    AUTO_ARENA struct arena arena = { 0 };
    struct machine machine = { .hardware = { NODE_CPUS, 1, NODE_CPUS, 1, 1 << 30 },
                               .incarnation = arena_printf(&arena, "boot %u", node->boots),
                               .folder_id = node->folder_id,
                               .address = node->address };
    struct agent_hello hello = { OUR_CAPABILITIES, node->name, machine,
                                 .describes_runs = node->describes_runs };
    runs_describe(node->runs, &hello, &arena);
    node->is_welcomed = false;
    if (!node->is_leaving)
        uplink_send(node->uplink, MSG_HELLO, &hello);
}

static void on_message(void *context, const struct message *message)
{
    struct sim_node *node = context;
    node->is_leaving |= message->kind == MSG_REFUSAL;
    if (message->kind == MSG_DESCRIBE_RUNS) {
        node->describes_runs = true;
        uplink_redial(node->uplink);
    }
    if (node->is_welcomed || message->kind == MSG_WELCOME)
        runs_handle(node->runs, message);
    if (node->is_welcomed || message->kind != MSG_WELCOME)
        return;
    node->saved_lease = *uplink_lease(node->uplink);
    node->is_welcomed = true;
    node->describes_runs = false;
    runs_repeat_exits(node->runs);
}

static void on_failure(void *context, const struct error *why)
{
    (void)why;
    ((struct sim_node *)context)->is_welcomed = false;
}

static void on_lease(void *context)
{
    struct sim_node *node = context;
    node->saved_lease = *uplink_lease(node->uplink);
    local_message_send(node->runs, MSG_LEASE, &(struct lease){ node->saved_lease.until_ms });
}

static void on_run_exit(void *context, const struct run_exit *exit)
{
    const struct sim_node *node = context;
    if (node->is_welcomed)
        uplink_send(node->uplink, MSG_RUN_EXIT, exit);
}

static void on_run_dropped(void *context)
{
    struct sim_node *node = context;
    node->is_welcomed = false;
    if (node->uplink)
        uplink_redial(node->uplink);
}

void agent_start(void *context)
{
    static const struct runs_handlers runs_handlers = { on_run_exit, on_run_dropped };
    static const struct uplink_handlers uplink_handlers = { on_dialled, on_message, on_failure, on_lease };
    struct sim_node *node = context;
    const char *address = "controller";
    trace("the agent of %s starts", node->name);
    node->runs = runs_open(context, NULL, NULL, &runs_handlers, node, &(struct error){ 0 });
    node->uplink = uplink_new(context, &uplink_handlers, node);
    uplink_use_network(node->uplink, NULL, &(string_vector){ &address, 1 });
    *uplink_lease(node->uplink) = node->saved_lease;
}

void agent_kill(struct sim_node *node)
{
    uplink_free(node->uplink);
    runs_close(node->runs);
    node->uplink = NULL;
    node->runs = NULL;
    node->is_welcomed = node->describes_runs = false;
    node->lease_until_ms = 0;
}

/* A clone is either a copy of the folder on the same host, which has that host's boot id, or an image of the
 * disk, which has the same folder id. In both cases it keeps only the records of runs that have ended. */
void agent_clone(struct sim_node *node)
{
    struct sim_node *twin = node->twin;
    bool is_image = draw(2);
    trace("%s is cloned to %s", node->name, twin->address);
    twin->is_unused = false;
    twin->boots = is_image ? twin->boots + 1 + (uint32_t)world.event_count : node->boots;
    twin->folder_id =
        is_image ? node->folder_id : arena_printf(&world.arena, "copy %" PRIu64, world.event_count);
    twin->saved_lease = (struct uplink_lease){ 0 };
    list_each (link, &node->shepherds) {
        struct shepherd *copy =
            arena_copy(&world.arena, CONTAINER_OF(link, struct shepherd, link), sizeof *copy);
        copy->node = twin;
        if (copy->end)
            list_append(&twin->shepherds, &copy->link);
    }
    agent_start(twin);
}

/* An agent that is turned away ends its jobs and exits. If no other machine has its name by then, it joins
 * again.
 */
void agent_advance(struct sim_node *node)
{
    AUTO_ARENA struct arena arena = { 0 };
    if (!node->is_leaving || !node->runs)
        return;
    run_id_vector ids = runs_list(node->runs, &arena);
    vector_each (id, &ids) {
        local_message_send(node->runs, MSG_DESIRED_STATE,
                           &(struct desired_state){ *id, UINT64_MAX, STOP_NODE_LOST });
        local_message_send(node->runs, MSG_EXIT_ACK, id);
    }
    if (ids.count)
        return;
    trace("%s on %s is turned away", node->name, node->address);
    agent_kill(node);
    node->is_leaving = false;
    node->is_unused = !node->twin->is_unused;
    node->boots++;
    if (!node->is_unused)
        agent_start(node);
}
