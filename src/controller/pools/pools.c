#include "controller/pools/pools.h"

#include "controller/loop/open_commit.h"
#include "controller/loop/reply.h"
#include "controller/loop/store_health.h"
#include "controller/loop/worker.h"
#include "controller/nodes/members.h"
#include "controller/nodes/remote_peer.h"
#include "controller/nodes/removal.h"
#include "controller/pools/provider.h"
#include "core/node_events.h"
#include "os/clock.h"
#include "os/log.h"
#include "tls/token.h"
#include "wire/timer.h"

enum {
    TICK_MS = 200,
    /* The pause after a review is at least this many times as long as the review took. However long the queue
     * is, reviews then take only a small part of the loop's time. */
    REST_FACTOR = 20,
    SHUTDOWN_TIMEOUT_MS = 30 * 1000,
    /* A join token lasts this much longer than the pool's start timeout, to cover the calls and restarts that
     * may come before that timeout begins. */
    TOKEN_SPARE_S = 3600,
};

struct pool_actions {
    struct timer *timer;
    struct worker *spawner;
    VECTOR(struct provider_call *) calls;
    struct maybe shutdown_ms;
};

/* Calls to providers that must wait until their orders are on disk. A read that reads nothing provides that
 * wait. */
struct pending_calls {
    struct store_read store_read;
    struct controller *controller;
    VECTOR(struct provider_call *) calls;
};

static bool read_nothing(struct store_read *store_read, struct store *store, struct error *err)
{
    (void)store_read, (void)store, (void)err;
    return true;
}

static bool begin_calls(struct store_read *store_read, struct peer *nobody)
{
    (void)nobody;
    struct pending_calls *pending = CONTAINER_OF(store_read, struct pending_calls, store_read);
    struct controller *controller = pending->controller;
    vector_each (call, &pending->calls) {
        if (store_health_error(controller))
            (*call)->answer.failure = "the controller's store could not be written";
        provider_begin(*call, controller->pool_actions->spawner);
        (*call)->committed = true;
    }
    return false;
}

static void invite(struct controller *controller, const struct pool_action *action, struct arena *arena)
{
    struct join_token join_token = { .expires_ms = clock_wall_ms() +
                                                   1000 * (action->pool->start_timeout_s + TOKEN_SPARE_S),
                                     .single_use = true,
                                     .node = action->order->node };
    members_put_join_token(controller, token_key(arena, provider_secret(controller, action->order, arena)),
                           &join_token);
    log_info("pool %s asks for node %s", action->pool->name, action->order->node);
}

static void expel(struct controller *controller, const struct pool_action *action, struct arena *arena)
{
    const char *node = action->order->node;
    members_put_join_token(controller, token_key(arena, provider_secret(controller, action->order, arena)),
                           NULL);
    if (!action->pool->has_fixed_nodes && members_find(controller, node)) {
        /* An agent that is told to quit exits with success, so a pilot job that runs the agent does not count
         * as failed. */
        struct peer *agent = peers_find_agent(controller, node);
        if (agent && !core_node_is_busy(controller->core, node)) {
            peer_reply(agent, MSG_QUIT, NULL);
            remote_peer_ignore(agent);
        }
        removal_remove_node(controller, node);
    }
    log_info("pool %s gives back node %s", action->pool->name, node);
}

static bool has_joined(void *controller, const char *node)
{
    return members_find(controller, node);
}

static void scale_pools(struct controller *controller)
{
    AUTO_ARENA struct arena arena = { 0 };
    pool_action_vector actions = core_scale_pools(controller->core, clock_wall_ms(),
                                                  (struct membership_test){ has_joined, controller }, &arena);
    struct pending_calls *pending = NULL;
    bool expelled = false;
    vector_each (action, &actions) {
        if (action->kind == POOL_ACTION_INVITE) {
            invite(controller, action, &arena);
        } else if (action->kind == POOL_ACTION_EXPEL) {
            expel(controller, action, &arena);
            expelled = true;
        } else {
            if (!pending)
                pending = (struct pending_calls *)open_commit_add_read(controller, 0, sizeof *pending);
            struct provider_call *call = provider_prepare(controller, action);
            vector_push(&controller->pool_actions->calls, call);
            arena_push(&pending->store_read.arena, &pending->calls, call);
        }
    }
    if (expelled)
        removal_dismiss_revoked(controller);
    if (!pending)
        return;
    pending->controller = controller;
    pending->store_read.read = read_nothing;
    pending->store_read.use = begin_calls;
}

static void report_answer(struct core *core, const struct provider_call *call)
{
    vector_each (node, &call->silent_nodes) {
        vector_each (exit, &node->exits)
            core_run_exited(core, clock_wall_ms(), node->name, exit);
    }
    core_provider_answered(core, clock_wall_ms(), &call->answer);
}

static void take_answers(struct controller *controller)
{
    struct pool_actions *actions = controller->pool_actions;
    size_t kept = 0;
    vector_each (each, &actions->calls) {
        struct provider_call *call = *each;
        if (!call->committed || !provider_poll(call)) {
            actions->calls.items[kept++] = call;
            continue;
        }
        if (call->answer.failure)
            log_warning("pool %s: %s", call->answer.pool, call->answer.failure);
        /* While the store is failing, the core has been loaded again, and knows nothing of this call. */
        if (!store_health_error(controller))
            report_answer(controller->core, call);
        provider_free(call);
    }
    actions->calls.count = kept;
}

static void on_tick(void *context)
{
    struct controller *controller = context;
    int64_t start_us = clock_thread_cpu_us();
    take_answers(controller);
    if (!store_health_error(controller) && !controller->stopping)
        scale_pools(controller);
    int64_t rest_ms = MAX(REST_FACTOR * (clock_thread_cpu_us() - start_us) / 1000, TICK_MS);
    if (core_has_pools(controller->core) || controller->pool_actions->calls.count)
        timer_in_ms(controller->pool_actions->timer, rest_ms);
}

void pools_follow(struct controller *controller)
{
    if (!core_has_pools(controller->core))
        return;
    if (!controller->pool_actions) {
        controller->pool_actions = xmalloc(sizeof *controller->pool_actions);
        *controller->pool_actions = (struct pool_actions){ timer_new(controller->base, on_tick, controller),
                                                           worker_new(controller->base) };
    }
    timer_in_ms_unless_set(controller->pool_actions->timer, 0);
}

bool pools_delay_shutdown(struct controller *controller)
{
    struct pool_actions *actions = controller->pool_actions;
    if (!actions || !core_is_returning_nodes(controller->core) || store_health_error(controller))
        return false;
    actions->shutdown_ms = maybe_of(maybe_or(actions->shutdown_ms, clock_steady_ms()));
    return clock_steady_ms() - actions->shutdown_ms.value < SHUTDOWN_TIMEOUT_MS;
}

void pools_close(struct controller *controller)
{
    struct pool_actions *actions = controller->pool_actions;
    if (!actions)
        return;
    worker_free(actions->spawner);
    vector_each (call, &actions->calls)
        provider_free(*call);
    vector_free(&actions->calls);
    timer_free(actions->timer);
    free(actions);
}

void pools_handle_list(struct peer *peer, const struct message *message)
{
    (void)message;
    AUTO_ARENA struct arena arena = { 0 };
    struct pool_listing listing = { .now_ms = clock_wall_ms() };
    listing.pools = core_list_pools(peer->controller->core, listing.now_ms, &arena);
    vector_each (view, &listing.pools) {
        view->tag = provider_tag(peer->controller, view->pool.name, &arena);
        if (!members_caller_owns_cluster(&peer->caller))
            view->settings = (string_vector){ 0 };
    }
    peer_reply(peer, MSG_POOLS, &listing);
}

/* A pool names programs that run as the controller's user, so an operator may not add a pool or change its
 * settings. */
static bool check_change(const struct peer *peer, const struct pool_change *change, struct error *err)
{
    return caller_check_operator(&peer->caller, "change a pool", err) &&
           ((change->verb != POOL_ADD && change->verb != POOL_SET) ||
            members_caller_owns_cluster(&peer->caller) ||
            error_set(err, ERR_PERMISSION,
                      "only the user who started the cluster may add a pool or change its settings"));
}

void pools_handle_change(struct peer *peer, const struct message *message)
{
    struct error err;
    bool done = check_change(peer, message->body, &err) &&
                core_change_pool(peer->controller->core, clock_wall_ms(), message->body, &err);
    peer_answer(peer, done, &err);
}
