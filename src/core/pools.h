/* pools.h: growing and shrinking the pools of nodes. The core decides; its caller talks to the providers.
 *
 * An order is among the changes before any call about it is asked for, and leaves them only after its machine
 * has stopped. Calls are safe to repeat, so a restored core simply makes those that it is unsure of. */
#pragma once

#include "core/core.h"

enum pool_action_kind {
    /* These go into the same commit as the changes. */
    POOL_ACTION_INVITE, /* Let the order's machine join, once. */
    POOL_ACTION_EXPEL,  /* Take that back, and unless the pool is standing, revoke the node's certificate. */
    /* These are made after it, and each is answered with core_provider_answered. */
    POOL_ACTION_START,
    POOL_ACTION_STOP,
    POOL_ACTION_LIST,
};

struct pool_action {
    enum pool_action_kind kind;
    const struct node_pool *pool;
    const struct pool_order *order; /* NULL for POOL_ACTION_LIST. */
    const struct node_config *node; /* For POOL_ACTION_START. */
};

typedef VECTOR(struct pool_action) pool_action_vector;

struct provider_answer {
    enum pool_action_kind kind;
    const char *pool;
    uint64_t number;     /* The order's. */
    const char *failure; /* NULL if it went well. */
    bool cannot_list;
    u64_vector listed; /* The orders whose machines exist, or are on their way. */
};

/* Tells the nodes that have joined from those on the controller's own host, which no pool may switch off. */
struct membership_test {
    bool (*has_joined)(void *context, const char *node);
    void *context;
};

bool core_has_pools(const struct core *core);
/* Call it a few times a second while there are pools. The pool actions are copies, in `arena`. */
pool_action_vector core_scale_pools(struct core *core, int64_t now_ms, struct membership_test test,
                                    struct arena *arena);
void core_provider_answered(struct core *core, int64_t now_ms, const struct provider_answer *answer);
/* Whether a halted core is still giving machines back, with some hope. */
bool core_is_returning_nodes(const struct core *core);

/* The caller has checked the right to do it. */
bool core_change_pool(struct core *core, int64_t now_ms, const struct pool_change *change, struct error *err);
pool_view_vector core_list_pools(const struct core *core, int64_t now_ms, struct arena *arena);
