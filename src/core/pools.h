/* pools.h: growing and shrinking the pools of on-demand nodes. The core decides what to do, and the core's
 * caller talks to the providers.
 *
 * An order is one node that a provider has been asked for. A machine has one node, except that a pilot may
 * have several, which are started and stopped together. The order is put among the changes to store before
 * the core asks for any provider call about it, and is removed only after its machine has stopped. Provider
 * calls are safe to repeat, so a restored core simply repeats any call whose result it does not know. */
#pragma once

#include "core/core.h"

enum pool_action_kind {
    /* The first two actions go into the same commit as the changes. */
    POOL_ACTION_INVITE, /* Let the order's machine join the cluster, once. */
    /* Withdraw the invitation. Unless the pool has fixed nodes, also revoke the node's certificate. */
    POOL_ACTION_EXPEL,
    /* The other actions are provider calls. The caller makes them after the commit, and reports each result
     * with core_provider_answered. */
    POOL_ACTION_START,
    POOL_ACTION_STOP,
    POOL_ACTION_LIST,
};

struct pool_action {
    enum pool_action_kind kind;
    const struct node_pool *pool;
    const struct pool_order *order; /* This is NULL for POOL_ACTION_LIST. */
    const struct node_config *node; /* Only POOL_ACTION_START uses this. */
    /* For POOL_ACTION_START, these are all of the machine's nodes. For POOL_ACTION_LIST, they are the silent
     * nodes on which jobs are thought to run. */
    string_vector nodes;
};

typedef VECTOR(struct pool_action) pool_action_vector;

/* A machine that exists or is being started. The texts are NULL unless the machine is a pilot. */
struct listed_machine {
    uint64_t number;
    const char *outer_id, *outer_state;
};

struct provider_answer {
    enum pool_action_kind kind;
    const char *pool;
    uint64_t number;     /* The number of the order that the call was about. */
    const char *failure; /* This is NULL if the call succeeded. */
    bool cannot_list;
    VECTOR(struct listed_machine) listed; /* A start may list the machine that it made. */
};

/* Tells a node that has joined the cluster from a node on the controller's own host, which no pool may switch
 * off. */
struct membership_test {
    bool (*has_joined)(void *context, const char *node);
    void *context;
};

bool core_has_pools(const struct core *core);
/* Returns the actions that are due, copied into `arena`. Call it a few times a second while there are
 * pools. */
pool_action_vector core_scale_pools(struct core *core, int64_t now_ms, struct membership_test test,
                                    struct arena *arena);
void core_provider_answered(struct core *core, int64_t now_ms, const struct provider_answer *answer);
/* Returns whether a halted core is still waiting for machines to stop. A machine whose stop has failed does
 * not count. */
bool core_is_returning_nodes(const struct core *core);

/* Adds, changes, removes, pauses, resumes or resets a pool. The caller must have checked the user's right to
 * do so. */
bool core_change_pool(struct core *core, int64_t now_ms, const struct pool_change *change, struct error *err);
pool_view_vector core_list_pools(const struct core *core, int64_t now_ms, struct arena *arena);
