#include "core/lifecycle/pools/live_pools.h"

#include "base/hostlist.h"
#include "core/lifecycle/pools/own_host.h"
#include "core/lifecycle/tables.h"

void live_pools_open(struct core *core)
{
    core->live_pools = xcalloc(1, sizeof *core->live_pools);
    config_drop_added_pools(core->config);
}

static void free_order(struct live_order *order)
{
    free(order->record);
    free(order);
}

static void free_pool(struct live_pool *pool)
{
    vector_each (order, &pool->orders)
        free_order(*order);
    vector_free(&pool->orders);
    arena_free(&pool->arena);
    free(pool->last_error);
    free(pool->record);
    free(pool);
}

void live_pools_close(struct core *core)
{
    vector_each (pool, &core->live_pools->pools)
        free_pool(*pool);
    vector_free(&core->live_pools->pools);
    map_free(&core->live_pools->orders_by_node, NULL);
    free(core->live_pools);
}

struct live_pool *live_pools_find(const struct core *core, const char *name)
{
    vector_each (pool, &core->live_pools->pools) {
        if (text_equal((*pool)->record->pool.name, name))
            return *pool;
    }
    return NULL;
}

struct live_pool *live_pools_ensure(struct core *core, const char *name)
{
    struct live_pool *pool = live_pools_find(core, name);
    if (pool)
        return pool;
    pool = xcalloc(1, sizeof *pool);
    pool->record = record_clone(&pool_record_type, &(struct pool_record){ { name, .provider = "" } });
    vector_push(&core->live_pools->pools, pool);
    return pool;
}

static void replace_record(struct live_pool *pool, const struct pool_record *record)
{
    struct pool_record *earlier = pool->record;
    pool->record = record_clone(&pool_record_type, record);
    free(earlier);
}

void live_pools_save(struct core *core, struct live_pool *pool, const struct pool_record *record)
{
    replace_record(pool, record);
    tables_save_entry(core, &pool_record_type, pool->record->pool.name, pool->record);
}

void live_pools_pause(struct core *core, struct live_pool *pool, const char *why)
{
    struct pool_record record = *pool->record;
    record.paused = true;
    record.pause_reason = why;
    live_pools_save(core, pool, &record);
}

void live_pools_drop(struct core *core, struct live_pool *pool)
{
    struct live_pools *live_pools = core->live_pools;
    tables_save_entry(core, &pool_record_type, pool->record->pool.name, NULL);
    size_t kept = 0;
    vector_each (other, &live_pools->pools) {
        if (*other != pool)
            live_pools->pools.items[kept++] = *other;
    }
    live_pools->pools.count = kept;
    free_pool(pool);
}

static uint64_t cost_of(const struct pool_order *order, int64_t now_ms)
{
    return money_for_time(order->price, now_ms - maybe_or(order->billed_from_ms, now_ms));
}

uint64_t live_pools_spent(const struct live_pool *pool, int64_t now_ms)
{
    uint64_t spent = pool->record->spent;
    vector_each (order, &pool->orders)
        spent += cost_of((*order)->record, now_ms);
    return spent;
}

enum pool_state live_pools_state(const struct live_pool *pool, int64_t now_ms)
{
    struct maybe budget = pool->record->pool.budget;
    if (!pool->defined)
        return POOL_REMOVED;
    if (budget.set && live_pools_spent(pool, now_ms) >= (uint64_t)budget.value)
        return POOL_OVER_BUDGET;
    if (pool->record->paused)
        return POOL_PAUSED;
    return pool->retry_ms > now_ms ? POOL_BACKING_OFF : POOL_READY;
}

void live_pools_set_error(struct live_pool *pool, const char *last_error)
{
    free(pool->last_error);
    pool->last_error = last_error ? xstrdup(last_error) : NULL;
    pool->error_is_from_list = false;
}

struct live_order *live_pools_find_order(const struct live_pool *pool, uint64_t number)
{
    vector_each (order, &pool->orders) {
        if ((*order)->record->number == number)
            return *order;
    }
    return NULL;
}

struct live_order *live_pools_add_order(struct core *core, struct live_pool *pool,
                                        const struct pool_order *record)
{
    struct live_order *order = xmalloc(sizeof *order);
    *order = (struct live_order){ record_clone(&pool_order_type, record),
                                  .done = record->stage == ORDER_UP,
                                  .done_ms = core->now_ms,
                                  .needed_ms = core->now_ms,
                                  .sibling = order,
                                  .used_ms = core->now_ms };
    for (size_t i = pool->orders.count; record->pilot && i-- > 0;) {
        struct live_order *other = pool->orders.items[i];
        if (other->record->pilot == record->pilot) {
            order->sibling = other->sibling;
            other->sibling = order;
            break;
        }
    }
    vector_push(&pool->orders, order);
    if (record->node) {
        map_put_text(&core->live_pools->orders_by_node, record->node, order);
        core->live_pools->last_number = MAX(core->live_pools->last_number, record->number);
    }
    return order;
}

void live_pools_save_order(struct core *core, struct live_order *order, const struct pool_order *record)
{
    struct pool_order *earlier = order->record;
    order->record = record_clone(&pool_order_type, record);
    free(earlier);
    if (order->record->node)
        tables_save_entry(core, &pool_order_type, order->record->node, order->record);
}

void live_pools_set_stage(struct core *core, struct live_order *order, enum order_stage stage)
{
    struct pool_order record = *order->record;
    record.stage = stage;
    if (stage == ORDER_UP && !record.billed_from_ms.set)
        record.billed_from_ms = maybe_of(core->now_ms);
    if (stage == ORDER_UP && record.outer_id)
        record.outer_state = "running";
    order->done = stage == ORDER_UP;
    order->done_ms = order->needed_ms = order->used_ms = core->now_ms;
    live_pools_save_order(core, order, &record);
}

bool live_pools_is_waiting(const struct live_order *order)
{
    const struct live_order *each = order;
    do {
        if (each->record->stage != ORDER_STARTING || each->has_connected)
            return false;
        each = each->sibling;
    } while (each != order);
    return true;
}

void live_pools_close_order(struct core *core, struct live_pool *pool, struct live_order *order)
{
    if (order->record->node) {
        struct pool_record record = *pool->record;
        record.spent += cost_of(order->record, core->now_ms);
        live_pools_save(core, pool, &record);
        tables_save_entry(core, &pool_order_type, order->record->node, NULL);
        map_put_text(&core->live_pools->orders_by_node, order->record->node, NULL);
    }
    struct live_order *before = order;
    while (before->sibling != order)
        before = before->sibling;
    before->sibling = order->sibling;
    size_t index = pool->orders.count - 1;
    while (pool->orders.items[index] != order)
        index--;
    pool->orders.items[index] = pool->orders.items[--pool->orders.count];
    free_order(order);
}

struct host *live_pools_host_of(const struct core *core, const struct live_order *order)
{
    return order->record->node ? inventory_find_host(&core->inventory, order->record->node) : NULL;
}

static int compare_names(const void *a, const void *b)
{
    return hostlist_compare((*(const struct pool_record *const *)a)->pool.name,
                            (*(const struct pool_record *const *)b)->pool.name);
}

/* The pools are added in order of name, so that a restart does not change their order. A pool that the
 * configuration refuses is left out. */
bool live_pools_extend_config(const struct core *core, struct config *config, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    VECTOR(const struct pool_record *) added = { 0 };
    vector_each (pool, &core->live_pools->pools) {
        if ((*pool)->record->settings.count)
            arena_push(&scratch, &added, (*pool)->record);
    }
    vector_sort(&added, compare_names);
    config_drop_added_pools(config);
    bool all = true;
    vector_each (record, &added) {
        const char *name = (*record)->pool.name;
        if (!config_add_pool(config, name, &(*record)->settings, err))
            all = error_wrap(err, "pool %s, from `rota pool add`", name);
    }
    return all;
}

void live_pools_load_entry(struct core *core, const struct entry *entry)
{
    if (entry->type == &pool_order_type) {
        const struct pool_order *order = entry->record;
        live_pools_add_order(core, live_pools_ensure(core, order->pool), order);
    } else if (entry->type == &pool_record_type) {
        const struct pool_record *record = entry->record;
        replace_record(live_pools_ensure(core, record->pool.name), record);
        live_pools_extend_config(core, core->config, &(struct error){ 0 });
        inventory_configure(&core->inventory, core->config);
    }
}

static int compare_pools(const void *a, const void *b)
{
    const struct live_pool *left = *(struct live_pool *const *)a, *right = *(struct live_pool *const *)b;
    int order = COMPARE(left->record->pool.weight, right->record->pool.weight);
    return order ? order : COMPARE(left->rank, right->rank);
}

void live_pools_follow_config(struct core *core)
{
    vector_each (pool, &core->live_pools->pools) {
        (*pool)->defined = false;
        (*pool)->nodes = (string_vector){ 0 };
        arena_free(&(*pool)->arena);
        vector_each (order, &(*pool)->orders)
            (*order)->needed_ms = core->now_ms;
    }
    vector_each (host, &core->inventory.hosts) {
        if (!map_get_text(&core->live_pools->orders_by_node, host_name(*host)))
            (*host)->power = (*host)->config && (*host)->config->pool ? POWER_OFF : POWER_ON;
    }
    vector_each (definition, &core->config->pools) {
        struct live_pool *pool = live_pools_ensure(core, definition->name);
        struct pool_record record = *pool->record;
        record.pool = *definition;
        live_pools_save(core, pool, &record);
        pool->defined = true;
        pool->cannot_list = false;
        pool->rank = (size_t)(definition - core->config->pools.items);
        hostlist_expand(&pool->arena, definition->nodes, &pool->nodes, &(struct error){ 0 });
    }
    vector_sort(&core->live_pools->pools, compare_pools);
    vector_each (host, &core->inventory.hosts)
        own_host_follow_pools(core, *host);
}

void live_pools_note_connection(struct core *core, struct host *host)
{
    struct live_order *order = map_get_text(&core->live_pools->orders_by_node, host_name(host));
    if (order)
        order->has_connected = true;
    own_host_follow_pools(core, host);
}
