/* live_pools.h: the core's records of pools and their orders, both in memory and among the changes to
 * store. */
#pragma once

#include "core/lifecycle/state.h"
#include "core/pools.h"

struct live_order {
    struct pool_order *record; /* The order owns this clone. */
    /* A provider call about this order has not been answered yet. */
    bool calling;
    bool done;       /* The provider has carried out what the order's stage asks for. */
    int64_t done_ms; /* When `done` was set. */
    /* When a job last used or wanted the node. */
    int64_t needed_ms;
    uint64_t use_count; /* The host's use count at the last scaling pass. */
    uint32_t absences;  /* How many of the provider's lists in a row lacked the machine. */
    uint32_t failures;  /* How many calls to stop the machine have failed. */
    int64_t retry_ms;
    bool expelled;
    bool has_connected; /* The node may connect and leave again between two scaling passes. */
    /* The orders of one machine form a ring. Mostly, an order is alone in its ring. */
    struct live_order *sibling;
    int64_t used_ms; /* When the node joined, or last had a job. */
};

/* Visits every order of the machine that `order` belongs to. */
#define sibling_each(each, order) \
    for (struct live_order *each = (order); each; each = each->sibling == (order) ? NULL : each->sibling)

struct live_pool {
    struct pool_record *record; /* The pool owns this clone. */
    bool defined;               /* The configuration has this pool. */
    size_t rank;                /* The pool's position in the configuration. */
    string_vector nodes;        /* The names are allocated in `arena`. */
    struct arena arena;
    VECTOR(struct live_order *) orders;
    /* How many calls to start or stop machines are under way. */
    uint32_t calls;

    char *last_error;
    bool error_is_from_list;
    uint32_t failures;
    int64_t failed_ms, retry_ms;

    /* A refused pilot of several nodes holds back only the pilots of its size or more, until `wide_retry_ms`.
     */
    uint32_t refused_nodes, wide_failures;
    int64_t wide_retry_ms;

    int64_t used_ms;        /* When a node of the pool last had a job. */
    int64_t wasted_ms;      /* When a pilot last ended without having run a job. */
    uint32_t wasted_rounds; /* How often in a row such a pilot has been replaced. */

    bool listing, cannot_list;
    int64_t listed_ms;     /* When the provider was last asked for its list. 0 means never. */
    int64_t last_order_ms; /* When the pool last had an order. */
};

struct live_pools {
    /* The pools are in the order in which they are asked for machines. */
    VECTOR(struct live_pool *) pools;
    struct map orders_by_node;
    uint64_t last_number;
};

/* Call this before the inventory is configured. */
void live_pools_open(struct core *core);
void live_pools_close(struct core *core);
struct live_pool *live_pools_find(const struct core *core, const char *name);
struct live_pool *live_pools_ensure(struct core *core, const char *name);
void live_pools_save(struct core *core, struct live_pool *pool, const struct pool_record *record);
/* Pauses the pool on rota's own decision. */
void live_pools_pause(struct core *core, struct live_pool *pool, const char *why);
void live_pools_drop(struct core *core, struct live_pool *pool);
/* Returns what the pool has cost, including the machines that are still running. */
uint64_t live_pools_spent(const struct live_pool *pool, int64_t now_ms);
/* Returns the pool's state. The time matters because running machines may have taken the pool over its
 * budget. */
enum pool_state live_pools_state(const struct live_pool *pool, int64_t now_ms);
void live_pools_set_error(struct live_pool *pool, const char *last_error);
struct live_order *live_pools_find_order(const struct live_pool *pool, uint64_t number);
struct live_order *live_pools_add_order(struct core *core, struct live_pool *pool,
                                        const struct pool_order *record);
/* `record` must be a changed copy of the order's own record. Pointers to the earlier record become invalid.
 */
void live_pools_save_order(struct core *core, struct live_order *order, const struct pool_order *record);
void live_pools_set_stage(struct core *core, struct live_order *order, enum order_stage stage);
/* Returns whether the order's machine is a pilot that still waits in the outer queue, or a machine that has
 * yet to boot. */
bool live_pools_is_waiting(const struct live_order *order);
/* Adds the order's cost to the pool's spending, and frees the order. */
void live_pools_close_order(struct core *core, struct live_pool *pool, struct live_order *order);
/* Returns NULL if the order has no node, or the core does not know the node. */
struct host *live_pools_host_of(const struct core *core, const struct live_order *order);
/* Adds the pools that were made with `rota pool add` to a configuration that is about to take effect. */
bool live_pools_extend_config(const struct core *core, struct config *config, struct error *err);
void live_pools_load_entry(struct core *core, const struct entry *entry);
/* Updates the live pools from the configuration. Call it once the configuration is in force and everything is
 * restored. */
void live_pools_follow_config(struct core *core);
/* Call this when the host's agent has connected. */
void live_pools_note_connection(struct core *core, struct host *host);
