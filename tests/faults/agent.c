/* What node/agent/agent.c does to tie an uplink to its runs. */
#include "world.h"

#include "node/liaison/notices.h"

static void on_dialled(void *context, const char *own_host)
{
    (void)own_host;
    struct sim_node *node = context;
    AUTO_ARENA struct arena arena = { 0 };
    struct machine machine = { .hardware = { NODE_CPUS, 1, NODE_CPUS, 1, 1 << 30 },
                               .incarnation = arena_printf(&arena, "boot %u", node->boots) };
    node->settled = false;
    uplink_send(
        node->uplink, MSG_HELLO,
        &(struct agent_hello){ OUR_CAPABILITIES, node->name, machine, runs_list(node->runs, &arena) });
}

static void on_message(void *context, const struct message *message)
{
    struct sim_node *node = context;
    if (node->settled || message->kind == MSG_WELCOME)
        runs_handle(node->runs, message);
    if (node->settled || message->kind != MSG_WELCOME)
        return;
    node->saved_lease = *uplink_lease(node->uplink);
    node->settled = true;
    runs_repeat_exits(node->runs);
}

static void on_failure(void *context, const struct error *why)
{
    (void)why;
    ((struct sim_node *)context)->settled = false;
}

static void on_lease(void *context)
{
    struct sim_node *node = context;
    node->saved_lease = *uplink_lease(node->uplink);
    notices_give(node->runs, MSG_LEASE, &(struct lease){ node->saved_lease.until_ms });
}

static void on_run_exit(void *context, const struct run_exit *exit)
{
    const struct sim_node *node = context;
    if (node->settled)
        uplink_send(node->uplink, MSG_RUN_EXIT, exit);
}

static void on_run_dropped(void *context)
{
    struct sim_node *node = context;
    node->settled = false;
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
    node->settled = false;
    node->lease_until_ms = 0;
}
