/* records.h: the live pools and their orders, shared by the files in this folder. */
#pragma once

#include "core/lifecycle/state.h"
#include "core/pools.h"

struct live_order {
    struct pool_order *record; /* A clone. */
    bool calling;
    bool done;       /* The provider has carried out what the stage asks of it. */
    int64_t done_ms; /* When. */
    int64_t needed_ms;
    uint64_t takings;  /* The host's count, when it was last looked at. */
    uint32_t absences; /* From the provider's lists, in a row. */
    uint32_t failures; /* To stop it. */
    int64_t retry_ms;
    bool expelled;
};

struct live_pool {
    struct pool_record *record; /* A clone. */
    bool defined;               /* The configuration has it. */
    size_t rank;                /* Its place there. */
    string_vector nodes;        /* In the arena. */
    struct arena arena;
    VECTOR(struct live_order *) orders;
    uint32_t calls;

    char *last_error;
    bool error_is_from_list;
    uint32_t failures;
    int64_t failed_ms, retry_ms;

    bool listing, cannot_list;
    int64_t listed_ms;     /* When the latest list was asked for. 0: never. */
    int64_t last_order_ms; /* When it last had an order. */
};

struct live_pools {
    VECTOR(struct live_pool *) pools; /* In the order in which they are asked. */
    struct map orders_by_node;
    uint64_t last_number;
};

void live_pools_open(struct core *core); /* Before the inventory is configured. */
void live_pools_close(struct core *core);
struct live_pool *live_pools_find(const struct core *core, const char *name);
struct live_pool *live_pools_ensure(struct core *core, const char *name);
void live_pools_save(struct core *core, struct live_pool *pool, const struct pool_record *record);
void live_pools_drop(struct core *core, struct live_pool *pool);
uint64_t live_pools_spent(const struct live_pool *pool, int64_t now_ms);
/* Whether it is over its budget depends on the time. */
enum pool_state live_pools_state(const struct live_pool *pool, int64_t now_ms);
void live_pools_set_error(struct live_pool *pool, const char *last_error);
struct live_order *live_pools_find_order(const struct live_pool *pool, uint64_t number);
struct live_order *live_pools_add_order(struct core *core, struct live_pool *pool,
                                        const struct pool_order *record);
/* `record` is a changed copy of its own. */
void live_pools_save_order(struct core *core, struct live_order *order, const struct pool_order *record);
void live_pools_set_stage(struct core *core, struct live_order *order, enum order_stage stage);
/* Adds its cost to the pool's, and frees it. */
void live_pools_close_order(struct core *core, struct live_pool *pool, struct live_order *order);
struct host *live_pools_host_of(const struct core *core, const struct live_order *order); /* May be NULL. */
/* Adds the pools that were made by command to a configuration that is about to take over. */
bool live_pools_extend_config(const struct core *core, struct config *config, struct error *err);
void live_pools_restore_entry(struct core *core, const struct entry *entry);
/* Takes up the configuration's pools, once it is in force and all is restored. */
void live_pools_follow_config(struct core *core);
