#include "core/planner/planner.h"

#include "base/text.h"

/* How many blocked queues a pass looks past in one lane. */
enum {
    LANE_DEPTH = 100
};

/* The queues that name the same partitions. A crowded lane is given up early without hiding the others. */
struct lane {
    struct list_link link;
    char *key;
    size_t queue_count;
    struct heap queues; /* Those with tickets. */
    uint32_t tier;
    uint32_t blocked; /* In this pass. */
};

struct queue {
    struct heap_link link;
    struct lane *lane;
    struct shape *shape; /* A clone. */
    size_t users;
    struct heap tickets;
    bool set_aside; /* For the rest of this pass. */

    /* Worked out from the inventory's layout of this generation. */
    uint64_t generation;
    VECTOR(struct demand) demands;
    struct arena arena;
};

struct planner {
    struct inventory *inventory;
    struct map queues, lanes_by_key;
    struct list lanes;
    uint64_t pass;
    VECTOR(struct queue *) set_aside;
    gres_vector kept_licenses;
};

bool ticket_comes_before(const struct heap_link *a, const struct heap_link *b)
{
    const struct ticket *left = CONTAINER_OF(a, struct ticket, link),
                        *right = CONTAINER_OF(b, struct ticket, link);
    if (left->priority != right->priority)
        return left->priority > right->priority;
    return left->family != right->family ? left->family < right->family : left->task < right->task;
}

static bool queue_comes_before(const struct heap_link *a, const struct heap_link *b)
{
    return ticket_comes_before(heap_first(&CONTAINER_OF(a, struct queue, link)->tickets),
                               heap_first(&CONTAINER_OF(b, struct queue, link)->tickets));
}

struct planner *planner_new(struct inventory *inventory)
{
    struct planner *planner = xcalloc(1, sizeof *planner);
    planner->inventory = inventory;
    return planner;
}

void planner_free(struct planner *planner)
{
    map_free(&planner->queues, NULL);
    map_free(&planner->lanes_by_key, NULL);
    vector_free(&planner->set_aside);
    vector_free(&planner->kept_licenses);
    free(planner);
}

static struct lane *join_lane(struct planner *planner, const char *partitions)
{
    struct lane *lane = map_get_text(&planner->lanes_by_key, partitions);
    if (!lane) {
        lane = xmalloc(sizeof *lane);
        *lane = (struct lane){ .key = xstrdup(partitions), .queues.comes_before = queue_comes_before };
        map_put_text(&planner->lanes_by_key, partitions, lane);
        list_append(&planner->lanes, &lane->link);
    }
    lane->queue_count++;
    return lane;
}

static void leave_lane(struct planner *planner, struct lane *lane)
{
    if (--lane->queue_count)
        return;
    map_put_text(&planner->lanes_by_key, lane->key, NULL);
    list_remove(&planner->lanes, &lane->link);
    heap_free(&lane->queues);
    free(lane->key);
    free(lane);
}

struct queue *planner_acquire_queue(struct planner *planner, const struct shape *shape)
{
    AUTO_BUFFER struct buffer key = { 0 };
    record_fingerprint(&shape_type, shape, &key);
    struct queue *queue = map_get(&planner->queues, key.data, key.size);
    if (!queue) {
        queue = xmalloc(sizeof *queue);
        *queue = (struct queue){ .lane = join_lane(planner, shape->partition),
                                 .shape = record_clone(&shape_type, shape),
                                 .tickets.comes_before = ticket_comes_before };
        map_put(&planner->queues, key.data, key.size, queue);
    }
    queue->users++;
    return queue;
}

void planner_release_queue(struct planner *planner, struct queue *queue)
{
    if (--queue->users)
        return;
    AUTO_BUFFER struct buffer key = { 0 };
    record_fingerprint(&shape_type, queue->shape, &key);
    map_put(&planner->queues, key.data, key.size, NULL);
    leave_lane(planner, queue->lane);
    heap_free(&queue->tickets);
    arena_free(&queue->arena);
    free(queue->shape);
    free(queue);
}

static int compare_tiers(const void *a, const void *b)
{
    const struct pool *left = ((const struct demand *)a)->pool, *right = ((const struct demand *)b)->pool;
    int order = COMPARE(right->partition.tier, left->partition.tier);
    return order ? order : COMPARE((uintptr_t)left, (uintptr_t)right);
}

/* `err` gets the first partition's objection. */
static void work_out(struct planner *planner, struct queue *queue, struct error *err)
{
    arena_free(&queue->arena);
    queue->demands = (__typeof__(queue->demands)){ 0 };
    queue->generation = planner->inventory->generation;
    string_vector partitions = text_split(&queue->arena, queue->shape->partition, ",");
    error_fill(err, ERR_NO_PARTITION, "no partition is named; `sinfo` lists them");
    struct error later;
    vector_each (partition, &partitions) {
        struct demand demand;
        if (demand_work_out(&queue->arena, planner->inventory, queue->shape, *partition, &demand,
                            partition == partitions.items ? err : &later))
            arena_push(&queue->arena, &queue->demands, demand);
    }
    vector_sort(&queue->demands, compare_tiers);
}

static void refresh(struct planner *planner, struct queue *queue)
{
    inventory_lay_out(planner->inventory);
    if (queue->generation != planner->inventory->generation)
        work_out(planner, queue, &(struct error){ 0 });
}

const struct demand *planner_demand(struct planner *planner, struct queue *queue)
{
    refresh(planner, queue);
    return queue->demands.count ? queue->demands.items : NULL;
}

bool planner_check(struct planner *planner, struct queue *queue, struct error *err)
{
    inventory_lay_out(planner->inventory);
    if (queue->generation != planner->inventory->generation || !queue->demands.count)
        work_out(planner, queue, err);
    return queue->demands.count;
}

static void reposition(struct queue *queue)
{
    if (heap_first(&queue->tickets) && !queue->set_aside)
        heap_place(&queue->lane->queues, &queue->link);
    else
        heap_remove(&queue->lane->queues, &queue->link);
}

void planner_enter(struct queue *queue, struct ticket *ticket)
{
    ticket->queue = queue;
    heap_place(&queue->tickets, &ticket->link);
    reposition(queue);
}

void planner_withdraw(struct ticket *ticket)
{
    if (!ticket->queue)
        return;
    heap_remove(&ticket->queue->tickets, &ticket->link);
    reposition(ticket->queue);
    ticket->queue = NULL;
}

static bool starts_jobs(const struct pool *pool)
{
    return pool->partition.state == PARTITION_UP || pool->partition.state == PARTITION_DRAIN;
}

static bool has_spare_cpu(const struct pool *pool)
{
    vector_each (host, &pool->members) {
        if ((*host)->used_cpus < (*host)->hardware->cpus && host_is_usable(*host))
            return true;
    }
    return false;
}

void planner_begin(struct planner *planner)
{
    inventory_lay_out(planner->inventory);
    planner->pass++;
    AUTO_ARENA struct arena scratch = { 0 };
    list_each (link, &planner->lanes) {
        struct lane *lane = CONTAINER_OF(link, struct lane, link);
        string_vector partitions = text_split(&scratch, heap_first(&lane->queues) ? lane->key : NULL, ",");
        lane->blocked = LANE_DEPTH;
        lane->tier = 0;
        vector_each (partition, &partitions) {
            const struct pool *pool = inventory_find_pool(planner->inventory, *partition);
            if (pool && starts_jobs(pool) && has_spare_cpu(pool)) {
                lane->blocked = 0;
                lane->tier = MAX(lane->tier, pool->partition.tier);
            }
        }
    }
}

struct ticket *planner_next(struct planner *planner)
{
    const struct lane *best = NULL;
    list_each (link, &planner->lanes) {
        const struct lane *lane = CONTAINER_OF(link, struct lane, link);
        if (lane->blocked >= LANE_DEPTH || !heap_first(&lane->queues))
            continue;
        if (!best || lane->tier > best->tier ||
            (lane->tier == best->tier &&
             queue_comes_before(heap_first(&lane->queues), heap_first(&best->queues))))
            best = lane;
    }
    if (!best)
        return NULL;
    struct queue *queue = CONTAINER_OF(heap_first(&best->queues), struct queue, link);
    return CONTAINER_OF(heap_first(&queue->tickets), struct ticket, link);
}

static bool licenses_free(const struct planner *planner, const gres_vector *wanted)
{
    const struct inventory *inventory = planner->inventory;
    vector_each (license, wanted) {
        uint64_t needed = gres_count(wanted, license->name, NULL) +
                          gres_count(&inventory->used_licenses, license->name, NULL) +
                          gres_count(&planner->kept_licenses, license->name, NULL);
        if (needed > gres_count(&inventory->config->licenses, license->name, NULL))
            return false;
    }
    return true;
}

static bool place(const struct planner *planner, const struct queue *queue, enum room room,
                  struct arena *arena, struct proposal *proposal)
{
    vector_each (demand, &queue->demands) {
        proposal->demand = demand;
        if ((room == ROOM_CONFIGURED || starts_jobs(demand->pool)) &&
            placement_find(arena, demand, room, planner->pass, &proposal->placement))
            return true;
    }
    return false;
}

bool planner_propose(struct planner *planner, struct ticket *ticket, struct arena *arena,
                     struct proposal *proposal)
{
    struct queue *queue = ticket->queue;
    refresh(planner, queue);
    const gres_vector *licenses = &queue->shape->resources.licenses;
    bool licensed = licenses_free(planner, licenses);
    if (licensed && place(planner, queue, ROOM_UNCLAIMED, arena, proposal))
        return true;

    /* A job that waits for a node to come back, or for a licence, leaves the nodes to others meanwhile. */
    if (place(planner, queue, ROOM_USABLE, arena, proposal)) {
        if (licensed)
            placement_keep_back(proposal->demand, planner->pass);
        vector_each (license, licenses)
            vector_push(&planner->kept_licenses, *license);
    }
    queue->set_aside = true;
    queue->users++;
    queue->lane->blocked++;
    reposition(queue);
    vector_push(&planner->set_aside, queue);
    return false;
}

void planner_end(struct planner *planner)
{
    planner->kept_licenses.count = 0;
    vector_each (queue, &planner->set_aside) {
        (*queue)->set_aside = false;
        reposition(*queue);
        planner_release_queue(planner, *queue);
    }
    planner->set_aside.count = 0;
}

bool planner_try(struct planner *planner, struct queue *queue, struct arena *arena, struct proposal *proposal,
                 bool *at_once)
{
    refresh(planner, queue);
    *at_once = place(planner, queue, ROOM_FREE, arena, proposal);
    return *at_once || place(planner, queue, ROOM_USABLE, arena, proposal) ||
           place(planner, queue, ROOM_CONFIGURED, arena, proposal);
}

enum job_reason planner_reason(struct planner *planner, const struct ticket *ticket)
{
    struct queue *queue = ticket->queue;
    refresh(planner, queue);
    if (!queue->demands.count)
        return REASON_PARTITION_CONFIG;
    bool open = false;
    vector_each (demand, &queue->demands)
        open |= starts_jobs(demand->pool);
    if (!open)
        return queue->demands.items[0].pool->partition.state == PARTITION_DOWN ? REASON_PARTITION_DOWN
                                                                               : REASON_PARTITION_INACTIVE;
    if (!licenses_free(planner, &queue->shape->resources.licenses))
        return REASON_LICENSES;
    if (heap_first(&queue->tickets) != &ticket->link)
        return REASON_PRIORITY;

    AUTO_ARENA struct arena scratch = { 0 };
    struct proposal unused;
    if (!place(planner, queue, ROOM_USABLE, &scratch, &unused))
        return REASON_NODE_UNAVAILABLE;
    return place(planner, queue, ROOM_FREE, &scratch, &unused) ? REASON_PRIORITY : REASON_RESOURCES;
}
