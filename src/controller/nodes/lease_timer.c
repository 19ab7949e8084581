#include "controller/nodes/lease_timer.h"

#include "controller/loop/peer.h"
#include "controller/loop/store_health.h"
#include "controller/nodes/members.h"
#include "core/leases.h"
#include "core/node_events.h"
#include "os/clock.h"
#include "os/log.h"
#include "wire/agent_messages.h"
#include "wire/timer.h"

enum {
    /* A leader that was deposed may go on renewing leases for this long before it finds out. */
    HANDOVER_MS = 5000,
    /* When many nodes are lost together, they are given up in slices of this length, with pauses between. */
    SLICE_US = 2000,
    PAUSE_MS = 10,
};

struct lease_timer {
    struct leases leases;
    struct timer *ticker, *next_slice;
    int64_t tick_ms;
    int64_t earliest_ms; /* No lease is counted from before this time, on the leases' clock. */
    /* The time of the last tick, on the steady clock and on the leases' clock. */
    int64_t ticked_ms, lease_clock_ms;
};

static int64_t now_ms(const struct lease_timer *lease_timer)
{
    return lease_timer->lease_clock_ms +
           MIN(clock_steady_ms() - lease_timer->ticked_ms, 2 * lease_timer->tick_ms);
}

static void catch_up(struct lease_timer *lease_timer)
{
    lease_timer->lease_clock_ms = now_ms(lease_timer);
    lease_timer->ticked_ms = clock_steady_ms();
}

static void on_tick(void *context)
{
    struct controller *controller = context;
    struct lease_timer *lease_timer = controller->lease_timer;
    catch_up(lease_timer);
    if (store_health_error(controller) || controller->stopping)
        return;
    AUTO_ARENA struct arena arena = { 0 };
    int64_t end_us = clock_steady_us() + SLICE_US;
    for (const char *node;
         (node = leases_take_expired(&lease_timer->leases, lease_timer->lease_clock_ms, &arena));) {
        struct peer *agent = peers_find_agent(controller, node);
        const struct node *record = core_node_record(controller->core, node);
        if (agent)
            peer_close(agent);
        if (record && !record->down)
            log_warning("node %s is lost: it was silent for its whole lease", node);
        core_node_lost(controller->core, clock_wall_ms(), node);
        if (clock_steady_us() >= end_us) {
            timer_in_ms(lease_timer->next_slice, PAUSE_MS);
            break;
        }
    }
}

void lease_timer_renew(struct controller *controller, const char *node, uint32_t held_s)
{
    const struct node *record = core_node_record(controller->core, node);
    /* A node that awaits confirmation is refused as if no controller were running, and so goes on renewing
     * its own lease. Such a node must therefore never be given up. */
    const struct member *member = members_find(controller, node);
    if (!controller->lease_timer || !record || (member && member->awaits_confirmation))
        return;
    /* Whatever the agent says, it cannot hold a longer lease than it was once given. */
    held_s = MIN(held_s, record->lease_s);
    uint32_t granted_s = core_config(controller->core)->lease_s, longest_s = MAX(held_s, granted_s);
    int64_t from_ms = now_ms(controller->lease_timer);
    from_ms = MAX(from_ms, controller->lease_timer->earliest_ms);
    /* The length is stored, since the next controller may be configured with a shorter lease than the node
     * holds. */
    if (!store_health_error(controller))
        core_node_set_lease(controller->core, node, longest_s);
    leases_renew(&controller->lease_timer->leases, node, from_ms, granted_s ? longest_s : 0);
}

void lease_timer_start(struct controller *controller)
{
    struct lease_timer *lease_timer = controller->lease_timer;
    if (!lease_timer) {
        lease_timer = controller->lease_timer = xcalloc(1, sizeof *lease_timer);
        lease_timer->ticker = timer_new(controller->base, on_tick, controller);
        lease_timer->next_slice = timer_new(controller->base, on_tick, controller);
        lease_timer->earliest_ms = core_config(controller->core)->database_url ? HANDOVER_MS : 0;
    }
    catch_up(lease_timer);
    lease_timer->tick_ms = heartbeat_interval_ms(core_config(controller->core)->lease_s) / 4;
    timer_every_ms(lease_timer->ticker, lease_timer->tick_ms);

    AUTO_ARENA struct arena arena = { 0 };
    node_vector nodes = { 0 };
    core_list_nodes(controller->core, NULL, SIZE_MAX, &arena, &nodes);
    vector_each (node, &nodes) {
        if (node->machine)
            lease_timer_renew(controller, arena_strdup(&arena, node->name), node->lease_s);
    }
}

void lease_timer_restart(struct controller *controller)
{
    if (controller->lease_timer)
        lease_timer_start(controller);
}

void lease_timer_close(struct controller *controller)
{
    if (!controller->lease_timer)
        return;
    leases_free(&controller->lease_timer->leases);
    timer_free(controller->lease_timer->ticker);
    timer_free(controller->lease_timer->next_slice);
    free(controller->lease_timer);
    controller->lease_timer = NULL;
}
