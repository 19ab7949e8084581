/* node_pool.h: nodes that a provider starts when jobs wait, and stops when they are idle.
 *
 * Prices, budgets and spending are as in money.h. */
#pragma once

#include "base/error.h"
#include "base/record.h"
#include "base/text.h"
#include "model/money.h"
#include "model/node.h"

struct node_pool {
    const char *name;
    const char *provider; /* One of rota's own, or a path. */
    const char *nodes;    /* A host list. */
    /* NodeName lines declare the nodes: machines that are switched on and off, and keep their identity. */
    bool has_fixed_nodes;
    uint32_t min_nodes, max_nodes;
    uint32_t weight; /* Lighter pools are asked first. */
    int64_t idle_s, start_timeout_s, call_timeout_s;
    int64_t lifetime_s; /* Of one node. */
    uint64_t price;     /* Of one node. */
    struct maybe budget;
    string_vector variables; /* NAME=VALUE, for the provider. */
};

/* What is stored of a pool. It outlasts the definition for as long as there are machines to stop. */
struct pool_record {
    struct node_pool pool;
    string_vector settings; /* KEY=VALUE, if `rota pool add` made it. */
    bool paused;
    uint64_t spent; /* On the orders that are closed. */
};

enum order_stage {
    ORDER_STARTING = 0,
    ORDER_UP = 1,
    ORDER_STOPPING = 2,
};

/* One machine, from before it is asked for until it is known to have stopped. */
struct pool_order {
    const char *pool;
    const char *node; /* NULL for a machine that was found with no order. */
    uint64_t number;  /* Never used twice. */
    enum order_stage stage;
    int64_t ordered_ms;
    struct maybe billed_from_ms;
    uint64_t price;
};

enum pool_state {
    POOL_READY = 0,
    POOL_BACKING_OFF = 1,
    POOL_PAUSED = 2,
    POOL_OVER_BUDGET = 3,
    POOL_REMOVED = 4,
};

struct pool_view {
    struct node_pool pool; /* Without its variables, which may hold secrets. */
    enum pool_state state;
    const char *trouble; /* The latest failure, until something goes well again. */
    int64_t retry_in_ms;
    uint64_t spent;
    VECTOR(struct pool_order) orders; /* By node. */
    const char *tag;                  /* Its machines are named TAG-NUMBER. */
};

typedef VECTOR(struct pool_view) pool_view_vector;

struct pool_listing {
    pool_view_vector pools; /* In the order in which they are asked. */
    int64_t now_ms;
};

enum pool_verb {
    POOL_ADD = 0,
    POOL_REMOVE = 1,
    POOL_PAUSE = 2,
    POOL_RESUME = 3, /* Ends a back-off too. */
    POOL_RESET = 4,  /* Counts its spending from nothing. */
};

struct pool_change {
    enum pool_verb verb;
    const char *name;
    string_vector settings;
};

extern const struct record_type node_pool_type, pool_record_type, pool_order_type, pool_view_type,
    pool_listing_type, pool_change_type;

/* Whether its machines are jobs that wait in another scheduler's queue, where waiting is free. */
bool node_pool_is_queued(const struct node_pool *pool);
/* Whether a listed node is silent only because its pool has it off. */
bool node_is_away(const struct node *node);
const char *pool_state_name(enum pool_state state);
const char *order_stage_name(enum order_stage stage);
uint32_t pool_view_count(const struct pool_view *view, enum order_stage stage);
