/* het_placement.c: gives each part of a heterogeneous job nodes of its own.
 *
 * The parts are placed in order, each on nodes that no other part has. A part that finds none takes nodes
 * from earlier parts, which are then placed again. This is the search for an augmenting path in a bipartite
 * graph, so parts of one node each are matched whenever they can be. Wider parts may need an exchange that
 * the search does not find. */
#include "core/planner/parts.h"

#include <string.h>

/* One search may move this many parts, besides one for each part. */
enum {
    SPARE_MOVES = 16
};

struct matching {
    const struct het_search *search;
    struct arena *arena;
    placed_part_vector parts; /* A part that is not placed has an empty placement. */
    /* The hosts that have been taken from a part while the latest part is added. Each is taken only once, so
     * the search ends. */
    host_set *contested;
    size_t moves_left;
};

struct queue het_placement_view(const struct queue *queue, size_t part)
{
    struct queue view = *queue;
    view.class = queue->het->parts.items[part]->class;
    view.user_queues = queue->het->parts.items[part]->user_queues;
    view.het = NULL;
    return view;
}

bool het_placement_exclude(struct arena *arena, struct demand *demand, const host_set *hosts)
{
    vector_each (host, &demand->required) {
        if (host_set_has(hosts, *host))
            return false;
    }
    demand->choices.items =
        arena_copy(arena, demand->choices.items, demand->choices.count * sizeof *demand->choices.items);
    vector_each (choice, &demand->choices) {
        host_set *left = inventory_new_set(demand->inventory, arena);
        for (size_t i = 0; i < demand->inventory->set_words; i++)
            left[i] = (*choice)[i] & ~hosts[i];
        *choice = left;
    }
    return true;
}

void het_placement_mark(const struct placement *placement, host_set *hosts, bool member)
{
    vector_each (placed, placement)
        host_set_put(hosts, placed->host, member);
}

static bool meets(const struct placement *placement, const host_set *hosts)
{
    vector_each (placed, placement) {
        if (host_set_has(hosts, placed->host))
            return true;
    }
    return false;
}

/* The caller has checked the quotas of all the parts together. A part with several partitions must still pass
 * over those whose own quotas it exceeds. */
static bool may_use(const struct het_search *search, const struct queue *view, const struct demand *demand)
{
    if (search->basis == CAPACITY_CONFIGURED)
        return true;
    return view->class->demands.count > 1 ? try_start_is_open(search->planner, view, demand, search->at_ms)
                                          : try_start_obstacle(view, demand, search->at_ms) == REASON_NONE;
}

/* The nodes are not ranked, so that an idle cluster gives the answer that admission got. */
static bool place_outside(struct matching *matching, size_t index, const host_set *hosts)
{
    const struct het_search *search = matching->search;
    const struct queue view = het_placement_view(search->queue, index);
    vector_each (asked, &view.class->demands) {
        struct placed_part part = { asked, *asked };
        if (!may_use(search, &view, asked) || !het_placement_exclude(matching->arena, &part.demand, hosts))
            continue;
        part.demand.wanted_nodes = asked->min_nodes;
        part.demand.time_limit_s = asked->shortest_time_s;
        if (search->basis == CAPACITY_UNCLAIMED)
            try_start_cut_to_reservation(&part.demand, search->at_ms);
        part.window =
            try_start_window(search->planner, &view, span_of(search->at_ms, part.demand.time_limit_s));
        part.window.kind = search->kind;
        part.window.timeless = search->timeless;
        part.window.work = search->work ? search->work : part.window.work;
        part.window.ranking = NULL;
        *part.window.work += QUEUE_WORK;
        if (placement_find(matching->arena, &part.demand, search->basis, &part.window, &part.placement)) {
            matching->parts.items[index] = part;
            return true;
        }
    }
    return false;
}

/* Returns the hosts of the parts that belong to the queue, or of all the parts if the queue is NULL. */
static host_set *hosts_of(const struct matching *matching, const struct queue *queue)
{
    host_set *hosts = inventory_new_set(matching->search->planner->inventory, matching->arena);
    for (size_t i = 0; i < matching->parts.count; i++) {
        if (!queue || matching->search->queue->het->parts.items[i] == queue)
            het_placement_mark(&matching->parts.items[i].placement, hosts, true);
    }
    return hosts;
}

static bool add_part(struct matching *matching, size_t index);

/* Places again the parts that have lost a node to the part at `index`. */
static bool move_others(struct matching *matching, size_t index)
{
    host_set *taken = inventory_new_set(matching->search->planner->inventory, matching->arena);
    u32_vector moved = { 0 };
    het_placement_mark(&matching->parts.items[index].placement, taken, true);
    for (uint32_t i = 0; i < matching->parts.count; i++) {
        struct placement *placement = &matching->parts.items[i].placement;
        if (i == index || !meets(placement, taken))
            continue;
        vector_each (placed, placement) {
            if (host_set_has(taken, placed->host))
                host_set_put(matching->contested, placed->host, true);
        }
        placement->count = 0;
        arena_push(matching->arena, &moved, i);
    }
    vector_each (other, &moved) {
        if (!add_part(matching, *other))
            return false;
    }
    return true;
}

/* Places one part. If that fails, the other parts are left where they were. */
static bool add_part(struct matching *matching, size_t index)
{
    if (place_outside(matching, index, hosts_of(matching, NULL)))
        return true;
    size_t size = matching->parts.count * sizeof *matching->parts.items;
    const struct placed_part *before = arena_copy(matching->arena, matching->parts.items, size);
    while (matching->moves_left) {
        /* A part of the same shape could find no nodes that this part has not found. */
        host_set *closed = hosts_of(matching, matching->search->queue->het->parts.items[index]);
        for (size_t i = 0; i < matching->search->planner->inventory->set_words; i++)
            closed[i] |= matching->contested[i];
        if (!place_outside(matching, index, closed))
            break;
        matching->moves_left--;
        if (move_others(matching, index))
            return true;
        memcpy(matching->parts.items, before, size);
    }
    return false;
}

bool het_placement_find(const struct het_search *search, struct arena *arena, placed_part_vector *parts)
{
    size_t count = search->queue->het->parts.count;
    *parts = (placed_part_vector){ arena_alloc(arena, count * sizeof *parts->items), count, count };
    struct matching matching = { search, arena, *parts, .moves_left = count + SPARE_MOVES };
    for (size_t index = 0; index < count; index++) {
        matching.contested = inventory_new_set(search->planner->inventory, arena);
        if (!add_part(&matching, index))
            return false;
    }
    return true;
}

struct proposal het_placement_propose(struct arena *arena, const placed_part_vector *parts)
{
    struct proposal *chain = arena_alloc(arena, parts->count * sizeof *chain);
    for (size_t i = 0; i < parts->count; i++) {
        chain[i] = (struct proposal){ parts->items[i].asked, parts->items[i].placement };
        chain[i].next_part = i + 1 < parts->count ? &chain[i + 1] : NULL;
    }
    return *chain;
}
