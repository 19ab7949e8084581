/* node_pool.h: defines pools, whose nodes a provider starts when jobs wait and stops when they are idle.
 *
 * Prices, budgets and spending are in the unit of money.h. */
#pragma once

#include "base/error.h"
#include "base/record.h"
#include "base/text.h"
#include "model/money.h"
#include "model/node.h"

struct node_pool {
    const char *name;
    const char *provider; /* The name of one of rota's own providers, or the path of a program. */
    const char *nodes;    /* A host list. */
    /* NodeName lines declare the pool's nodes. They are machines that are switched on and off, and keep their
     * identity. */
    bool has_fixed_nodes;
    uint32_t min_nodes, max_nodes;
    uint32_t weight; /* Pools of lower weight are asked first. */
    int64_t idle_s, start_timeout_s, call_timeout_s;
    int64_t lifetime_s; /* How long each node lasts. */
    uint64_t price;     /* What each node costs for an hour. */
    struct maybe budget;
    string_vector variables; /* Each is a NAME=VALUE for the provider's environment. */
    uint32_t grace_s;        /* How long jobs may save their work before a node ends. */
    uint32_t pilot_nodes;    /* The most nodes that one machine may have. Only pilots have several. */
    uint32_t max_queued;     /* The most pilots that may wait in the outer queue. */
    bool allows_local_jobs;  /* Jobs may run on the controller's host, although the pool has pilots. */
};

/* The stored record of a pool. It outlasts the pool's definition for as long as the pool has machines to
 * stop. */
struct pool_record {
    struct node_pool pool;
    string_vector settings; /* The KEY=VALUE settings, if `rota pool add` made the pool. */
    bool paused;
    uint64_t spent; /* What the closed orders have cost. */
    /* If this is not 0, MaxNodes falls to it once the nodes with higher numbers have been given back. */
    uint32_t next_max_nodes;
    const char *pause_reason; /* Set if rota paused the pool by itself. */
};

enum order_stage {
    ORDER_STARTING = 0,
    ORDER_UP = 1,
    ORDER_STOPPING = 2,
};

/* An order tracks one machine, from before the provider is asked for it until it is known to have stopped. */
struct pool_order {
    const char *pool;
    const char *node; /* NULL for a machine that was found with no order. */
    uint64_t number;  /* No number is ever used twice. */
    enum order_stage stage;
    int64_t ordered_ms;
    struct maybe billed_from_ms;
    uint64_t price;
    /* A pilot of several nodes has an order for each, and they all hold the number of the first here. This is
     * 0 for a machine of one node. */
    uint64_t pilot;
    const char *outer_id;    /* The pilot's job in the outer scheduler, once that is known. */
    const char *outer_state; /* What that scheduler last said of the job, such as why it waits. */
    bool is_retired;         /* The node no longer fits the pool's settings, so it takes no more jobs. */
};

enum pool_state {
    POOL_READY = 0,
    POOL_BACKING_OFF = 1,
    POOL_PAUSED = 2,
    POOL_OVER_BUDGET = 3,
    POOL_REMOVED = 4,
};

struct pool_view {
    struct node_pool pool; /* This copy omits the pool's variables, which may hold secrets. */
    enum pool_state state;
    const char *problem; /* The latest failure, which is cleared by the next success. */
    int64_t retry_in_ms;
    uint64_t spent;
    VECTOR(struct pool_order) orders; /* The orders are sorted by node. */
    const char *tag;                  /* The pool's machines are named TAG-NUMBER. */
    string_vector settings; /* Only the cluster's owner gets these, because they may hold secrets. */
};

typedef VECTOR(struct pool_view) pool_view_vector;

struct pool_listing {
    pool_view_vector pools; /* The pools are in the order in which they are asked for nodes. */
    int64_t now_ms;
};

enum pool_verb {
    POOL_ADD = 0,
    POOL_REMOVE = 1,
    POOL_PAUSE = 2,
    POOL_RESUME = 3, /* Resuming also ends a back-off. */
    POOL_RESET = 4,  /* Sets the pool's spending back to 0. */
    POOL_SET = 5,
};

struct pool_change {
    enum pool_verb verb;
    const char *name;
    string_vector settings;
};

extern const struct record_type node_pool_type, pool_record_type, pool_order_type, pool_view_type,
    pool_listing_type, pool_change_type;

/* Returns whether the pool's machines are jobs in another scheduler's queue, where waiting costs nothing. */
bool node_pool_is_queued(const struct node_pool *pool);
/* Returns the longest time limit with which a job fits on a new node of the pool. */
int64_t node_pool_longest_job_s(const struct node_pool *pool);
/* Returns whether a job with this time limit, which may be unlimited, may use the pool's nodes. */
bool node_pool_lasts_for(const struct node_pool *pool, int64_t time_limit_s);
/* Returns the KEY=VALUE `settings` with the `changes` made. A change with no value removes its key. */
string_vector pool_settings_merge(struct arena *arena, const string_vector *settings,
                                  const string_vector *changes);
const char *pool_settings_get(const string_vector *settings,
                              const char *key); /* Returns NULL if it is absent. */
/* Returns the number in the name of the order's machine. */
uint64_t pool_order_machine(const struct pool_order *order);
/* Returns whether a listed node is silent only because its pool has switched it off. */
bool node_is_away(const struct node *node);
const char *pool_state_name(enum pool_state state);
const char *order_stage_name(enum order_stage stage);
uint32_t pool_view_count(const struct pool_view *view, enum order_stage stage);
