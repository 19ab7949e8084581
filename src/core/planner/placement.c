#include "core/planner/placement.h"

#include "base/text.h"
#include "core/planner/offers.h"
#include "core/planner/ranking.h"
#include "core/planner/switches.h"
#include "model/memory_use.h"

/* Once this many nodes have made offers that cover the demand, the search stops looking for better nodes. */
enum {
    OFFERS_ENOUGH = 256
};

struct amounts placement_capacity(const struct demand *demand, const struct host *host,
                                  enum capacity_basis basis)
{
    return capacity_for(demand, host, basis, NULL);
}

uint64_t placement_starting_memory(const struct demand *demand, const struct host *host)
{
    uint64_t max_bytes = (uint64_t)maybe_or(demand->partition->settings.max_memory_per_node_bytes, INT64_MAX);
    return MIN(MIN(max_bytes, host->hardware->memory_bytes / 2), MIN_STARTING_MEMORY_BYTES);
}

/* Returns the amounts that this many tasks and loose GPUs need on the host, which may be NULL. */
static struct amounts amounts_of(const struct demand *demand, const struct host *host, uint64_t tasks,
                                 uint64_t loose_gpus)
{
    const struct resources *asked = demand->asked;
    const struct partition *partition = &demand->partition->settings;
    struct amounts amounts = { .gpus =
                                   MAX(MAX(loose_gpus, asked->gpus_per_node), tasks * asked->gpus_per_task) };
    if (asked->tasks_per_gpu)
        amounts.gpus = MAX(amounts.gpus, number_divide_up(tasks, asked->tasks_per_gpu));
    amounts.cpus = (asked->overcommit ? 1 : tasks) * MAX(asked->cpus_per_task, 1);
    amounts.cpus =
        MAX(MAX(amounts.cpus, asked->min_cpus_per_node), number_multiply(amounts.gpus, demand->cpus_per_gpu));

    struct amounts whole =
        host ? placement_capacity(demand, host, CAPACITY_CONFIGURED) : (struct amounts){ 0 };
    amounts.memory_bytes =
        memory_request_bytes(demand->memory, amounts.cpus, amounts.gpus, whole.memory_bytes);
    /* A default amount of memory is cut to what the node has. An amount that the user asked for is not. */
    if (host && asked->memory.basis == MEMORY_NONE)
        amounts.memory_bytes = MIN(amounts.memory_bytes, whole.memory_bytes);
    /* As in Slurm, a job that needs more memory than MaxMemPerCPU allows is given more CPUs. */
    if (maybe_or(partition->max_memory_per_cpu_bytes, 0) > 0)
        amounts.cpus = MAX(amounts.cpus,
                           number_divide_up(amounts.memory_bytes, partition->max_memory_per_cpu_bytes.value));
    return amounts;
}

static bool within(struct amounts amounts, struct amounts capacity)
{
    return amounts.cpus <= capacity.cpus && amounts.memory_bytes <= capacity.memory_bytes &&
           amounts.gpus <= capacity.gpus;
}

struct amounts placement_even_amounts(const struct demand *demand, const struct host *host, uint32_t nodes)
{
    uint64_t tasks = demand->tasks ? number_divide_up(demand->tasks, nodes) : demand->min_node_tasks;
    return amounts_of(demand, host, tasks, number_divide_up(demand->loose_gpus, nodes));
}

/* Returns the most loose GPUs that fit on the host beside this many tasks. */
static uint32_t max_gpus(const struct demand *demand, const struct offer *offer, uint32_t tasks)
{
    uint32_t gpus = (uint32_t)MIN(demand->loose_gpus, offer->capacity.gpus);
    while (gpus > 1 && !within(amounts_of(demand, offer->host, tasks, gpus), offer->capacity))
        gpus--;
    return gpus;
}

/* A job that reserves no memory may pass a blocked job whose slot takes all the memory. It may not while
 * other jobs without a memory reservation are using memory on the host, because a stream of such jobs would
 * starve the blocked job. */
static bool has_starting_memory(const struct demand *demand, const struct offer *offer,
                                enum capacity_basis basis)
{
    uint64_t needed = placement_starting_memory(demand, offer->host);
    return offer->capacity.memory_bytes >= needed ||
           (basis == CAPACITY_UNCLAIMED && !offer->host->measured_bytes &&
            placement_capacity(demand, offer->host, CAPACITY_FREE).memory_bytes >= needed);
}

/* Returns whether the host has less memory free than half of the proportion that goes with this many of its
 * CPUs. */
static bool is_low_on_memory(const struct demand *demand, const struct offer *offer, uint64_t cpus)
{
    const struct hardware *whole = offer->host->hardware;
    uint64_t max_bytes = (uint64_t)maybe_or(demand->partition->settings.max_memory_per_node_bytes, INT64_MAX);
    return offer->capacity.memory_bytes < MIN(whole->memory_bytes / whole->cpus * cpus / 2, max_bytes);
}

static bool make_offer(const struct demand *demand, struct host *host, enum capacity_basis basis,
                       const struct window *window, struct offer *offer)
{
    if (window)
        ++*window->work;
    *offer = (struct offer){ host, capacity_for(demand, host, basis, window) };
    if (!offer->capacity.cpus)
        return false;
    uint32_t low = demand->min_node_tasks, high = demand->max_node_tasks, gpus = demand->loose_gpus > 0;
    struct amounts smallest = amounts_of(demand, host, low, gpus);
    if (!within(smallest, offer->capacity))
        return false;
    if (!smallest.memory_bytes && !has_starting_memory(demand, offer, basis))
        return false;
    offer->is_low_on_memory = !smallest.memory_bytes && is_low_on_memory(demand, offer, smallest.cpus);
    while (low < high) {
        uint32_t middle = high - (high - low) / 2;
        if (within(amounts_of(demand, host, middle, gpus), offer->capacity))
            low = middle;
        else
            high = middle - 1;
    }
    offer->tasks = low;
    offer->gpus = max_gpus(demand, offer, demand->min_node_tasks);
    return true;
}

bool placement_suits(const struct demand *demand, struct host *host)
{
    return make_offer(demand, host, CAPACITY_CONFIGURED, NULL, &(struct offer){ 0 });
}

/* Returns whether no other host could make a better offer. Enough ample offers end the search. */
static bool is_ample(const struct demand *demand, const struct offer *offer)
{
    return offer->tasks >= demand->max_node_tasks && offer->gpus >= demand->loose_gpus &&
           !offer->is_low_on_memory;
}

/* As in Slurm, the first nodes are filled, and one task is left for each of the other nodes. The tasks are
 * dealt evenly instead if the job spreads, overcommits, takes whole nodes or has loose GPUs. */
static void deal_tasks(const struct demand *demand, const offer_vector *offers,
                       struct placed_node *placed_nodes)
{
    bool evenly =
        demand->asked->spread || demand->asked->overcommit || demand->exclusive || demand->loose_gpus;
    for (size_t i = 0; i < offers->count; i++)
        placed_nodes[i] =
            (struct placed_node){ .host = offers->items[i].host, .tasks = demand->min_node_tasks };
    for (uint64_t left = amount_less(demand->tasks, offers->count); left && offers->count;) {
        uint64_t per_node = evenly ? MAX(left / offers->count, 1) : left;
        for (size_t i = 0; i < offers->count; i++) {
            uint32_t dealt =
                (uint32_t)MIN(MIN(per_node, left), offers->items[i].tasks - placed_nodes[i].tasks);
            placed_nodes[i].tasks += dealt;
            left -= dealt;
        }
    }
}

static void widen_to_whole_node(const struct demand *demand, struct amounts capacity, struct amounts *amounts)
{
    uint64_t for_all =
        memory_request_bytes(demand->memory, capacity.cpus, capacity.gpus, capacity.memory_bytes);
    *amounts =
        (struct amounts){ capacity.cpus, MIN(MAX(amounts->memory_bytes, for_all), capacity.memory_bytes),
                          capacity.gpus };
}

static bool place_offers(struct arena *arena, const struct demand *demand, const offer_vector *offers,
                         struct placement *placement)
{
    struct placed_node *placed_nodes = arena_alloc(arena, offers->count * sizeof *placed_nodes);
    deal_tasks(demand, offers, placed_nodes);
    uint64_t gpus_left = demand->loose_gpus;
    for (size_t i = 0; i < offers->count; i++) {
        uint64_t gpus = max_gpus(demand, &offers->items[i], placed_nodes[i].tasks);
        gpus = MIN(gpus, amount_less(gpus_left, offers->count - 1 - i));
        placed_nodes[i].amounts = amounts_of(demand, placed_nodes[i].host, placed_nodes[i].tasks, gpus);
        gpus_left -= gpus;
        if (demand->exclusive)
            widen_to_whole_node(demand, offers->items[i].capacity, &placed_nodes[i].amounts);
    }
    *placement = (struct placement){ .items = placed_nodes, .count = offers->count };
    return !gpus_left;
}

/* Uses the inventory's bit sets to drop the hosts that have no free CPU, and for a job that needs a GPU, the
 * hosts that have no free GPU. */
static const host_set *narrow(struct arena *arena, const struct demand *demand, const host_set *hosts,
                              enum capacity_basis basis, const struct window *window)
{
    const struct inventory *inventory = demand->inventory;
    if (window && window->only) {
        host_set *one = inventory_new_set(inventory, arena);
        host_set_put(one, window->only, host_set_has(hosts, window->only));
        return one;
    }
    if (basis < CAPACITY_FREE)
        return hosts;
    host_set *open = inventory_new_set(inventory, arena);
    uint64_t any_gpus = resources_gpu_count(demand->asked, 1) ? 0 : UINT64_MAX;
    for (size_t i = 0; i < inventory->set_words; i++)
        open[i] = hosts[i] & inventory->with_free_cpus[i] & (inventory->with_free_gpus[i] | any_gpus);
    return open;
}

/* A search for offers among some hosts. */
struct search {
    struct arena *arena;
    const struct demand *demand;
    const host_set *hosts;
    enum capacity_basis basis;
    const struct window *window;
    bool is_ranked; /* The hosts are visited from the best to the worst, and not in the order of their places.
                     */
    bool is_exhaustive;
};

static struct host *next_host(const struct search *search, const struct host *previous)
{
    if (!search->is_ranked)
        return inventory_next_in(search->demand->inventory, search->hosts,
                                 previous ? previous->place + 1 : 0);
    if (!previous)
        ranking_begin(search->window->ranking, search->demand, search->hosts, search->window);
    return ranking_next(search->window->ranking);
}

/* Returns memory that a host must have free now if it is to make an offer, or 0. */
static uint64_t least_memory_bytes(const struct search *search)
{
    const struct demand *demand = search->demand;
    bool is_fixed = search->basis >= CAPACITY_FREE && demand->asked->memory.basis != MEMORY_NONE;
    return is_fixed ? amounts_of(demand, NULL, demand->min_node_tasks, demand->loose_gpus > 0).memory_bytes
                    : 0;
}

/* A search that fails passes thousands of hosts, and this test reads far less of each than an offer does. */
static bool lacks_memory(const struct search *search, const struct host *host, uint64_t bytes)
{
    bool lacks = amount_less(host->hardware->memory_bytes, host->used_memory_bytes) < bytes;
    if (lacks && search->window)
        ++*search->window->work;
    return lacks;
}

/* Returns false if a required node makes no offer. */
static bool gather(const struct search *search, offer_vector *offers)
{
    const struct demand *demand = search->demand;
    struct offer offer;
    uint64_t ample = 0, tasks = 0, gpus = 0, least_bytes = least_memory_bytes(search);
    offers->count = 0;
    vector_each (host, &demand->required) {
        if (!make_offer(demand, *host, search->basis, search->window, &offer))
            return false;
        arena_push(search->arena, offers, offer);
        ample += is_ample(demand, &offer);
    }
    for (struct host *host = NULL;;) {
        bool covered = offers->count >= MAX(OFFERS_ENOUGH, demand->wanted_nodes) &&
                       offers->count <= demand->max_nodes && tasks >= demand->tasks &&
                       gpus >= demand->loose_gpus;
        if ((!search->is_exhaustive && (covered || ample >= demand->wanted_nodes)) ||
            !(host = next_host(search, host)))
            return true;
        if (lacks_memory(search, host, least_bytes) ||
            !make_offer(demand, host, search->basis, search->window, &offer))
            continue;
        offer.rank = offers->count;
        arena_push(search->arena, offers, offer);
        ample += is_ample(demand, &offer);
        tasks += offer.tasks;
        gpus += offer.gpus;
    }
}

/* Most jobs fit under one leaf, and then a large cluster's other nodes need not be examined. */
static bool keep_under_one_leaf(struct search search, offer_vector *chosen)
{
    offer_vector all = { 0 }, close = *chosen;
    search.hosts = switches_shortlist(search.arena, search.demand, search.hosts, chosen->count);
    if (!search.hosts || !gather(&search, &all) ||
        !switches_choose(search.arena, search.demand, &all, 1, &close) ||
        close.count < MIN(chosen->count, search.demand->wanted_nodes) ||
        switches_cost_more(search.demand, &close, chosen))
        return false;
    *chosen = close;
    return true;
}

/* Replaces the chosen offers with those that span the fewest switches. */
static bool keep_close(struct search search, offer_vector *chosen)
{
    offer_vector all = { 0 };
    uint32_t max_leaves = search.window && search.basis >= CAPACITY_LATER ? search.window->max_switches : 0;
    /* Only a job that starts now needs the best nodes. Any other search asks whether the job fits. */
    if (!switches_matter(search.demand, chosen) ||
        (search.basis != CAPACITY_UNCLAIMED && switches_allow(search.demand, chosen, max_leaves)))
        return true;
    search.is_exhaustive = true;
    return keep_under_one_leaf(search, chosen) ||
           (gather(&search, &all) && switches_choose(search.arena, search.demand, &all, max_leaves, chosen));
}

static bool place_among(struct arena *arena, const struct demand *demand, const host_set *hosts,
                        enum capacity_basis basis, const struct window *window, struct placement *placement)
{
    struct search search = { arena, demand, narrow(arena, demand, hosts, basis, window), basis, window };
    offer_vector offers = { 0 };
    /* Most searches in a busy cluster fail, so the hosts are ranked only once the job is known to fit. */
    if (!gather(&search, &offers) || !offers_choose(demand, &offers))
        return false;
    search.is_ranked = basis == CAPACITY_UNCLAIMED && window && window->ranking && !window->only;
    if (search.is_ranked) {
        offer_vector better = { 0 };
        if (gather(&search, &better) && offers_choose(demand, &better))
            offers = better;
    }
    return keep_close(search, &offers) && place_offers(arena, demand, &offers, placement);
}

bool placement_find(struct arena *arena, const struct demand *demand, enum capacity_basis basis,
                    const struct window *window, struct placement *placement)
{
    vector_each (hosts, &demand->choices) {
        if (place_among(arena, demand, *hosts, basis, window, placement))
            return true;
    }
    return false;
}

struct amounts placement_total(const struct placement *placement)
{
    struct amounts total = { 0 };
    vector_each (placed, placement) {
        total.cpus += placed->amounts.cpus;
        total.memory_bytes += placed->amounts.memory_bytes;
        total.gpus += placed->amounts.gpus;
    }
    return total;
}

struct node_alloc placement_alloc_in(struct arena *arena, const struct demand *demand,
                                     const struct placed_node *placed, enum capacity_basis basis,
                                     const struct window *window)
{
    struct node_alloc alloc = { .node = host_name(placed->host),
                                .tasks = placed->tasks,
                                .cpus = (uint32_t)placed->amounts.cpus,
                                .memory_bytes = placed->amounts.memory_bytes };
    capacity_pick(arena, demand, placed->host, placed->amounts.gpus, basis, window, &alloc);
    alloc.price = host_price_of(placed->host, &alloc);
    alloc.on_user_node = placed->host->stored->owner.set;
    return alloc;
}

struct node_alloc placement_alloc(struct arena *arena, const struct demand *demand,
                                  const struct placed_node *placed)
{
    return placement_alloc_in(arena, demand, placed, CAPACITY_FREE, NULL);
}

static void keep_back_on(const struct demand *demand, struct host *host, const struct window *window,
                         int64_t from_ms)
{
    struct offer offer;
    if (!make_offer(demand, host, CAPACITY_USABLE, window, &offer))
        return;
    struct amounts amounts =
        demand->exclusive ? offer.capacity : placement_even_amounts(demand, host, demand->node_count);
    /* Nodes may differ in size, and then the larger nodes have to take more than an even part of the
     * tasks. */
    if (demand->node_count > 1 && demand->tasks > demand->node_count)
        amounts = amounts_of(demand, host, offer.tasks, amounts.gpus);
    struct kept_back *kept = &host->kept;
    if (kept->round != window->round)
        *kept = (struct kept_back){ window->round, from_ms };
    kept->from_ms = MIN(kept->from_ms, from_ms);
    kept->amounts.cpus = MAX(kept->amounts.cpus, demand->exclusive ? host->hardware->cpus : amounts.cpus);
    kept->amounts.memory_bytes = MAX(kept->amounts.memory_bytes, amounts.memory_bytes);
    kept->amounts.gpus = MAX(kept->amounts.gpus, amounts.gpus);
    kept->other_gres |= demand->asked->gres.count || resources_want_share(demand->asked);
}

void placement_keep_back(const struct demand *demand, const struct window *window, int64_t from_ms)
{
    vector_each (host, &demand->required)
        keep_back_on(demand, *host, window, from_ms);
    if (demand->required.count >= demand->node_count)
        return;
    vector_each (hosts, &demand->choices) {
        host_set_each (host, demand->inventory, *hosts)
            keep_back_on(demand, host, window, from_ms);
    }
}
