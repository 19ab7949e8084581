#include "core/planner/nodes_needed.h"

#include "core/planner/parts.h"

enum {
    /* The search stops after examining this many nodes. It reaches the remaining jobs later, once the first
     * nodes have joined and taken their jobs. */
    MAX_WORK = 200 * 1000,
};

struct trial {
    struct planner *planner;
    const struct nodes_needed_question *question;
    struct arena *arena;
    host_set *wanted;
    uint32_t *groups, group_count;
    VECTOR(struct node_use *) node_uses;
    VECTOR(const gres_vector *) licenses;
    struct map by_user_usage, by_family; /* These count the placed jobs of each user and of each array. */
    uint64_t work;
};

bool nodes_needed_could_supply(const struct demand *demand)
{
    vector_each (each, &demand->partition->members) {
        const struct host *host = *each;
        if (host->power == POWER_ON || host->stored->drain || host->stored->down ||
            !demand_allows(demand, host))
            continue;
        struct amounts amounts = placement_even_amounts(demand, host, demand->node_count);
        struct amounts capacity = placement_capacity(demand, host, CAPACITY_CONFIGURED);
        if (amounts.cpus <= capacity.cpus && amounts.memory_bytes <= capacity.memory_bytes &&
            amounts.gpus <= capacity.gpus)
            return true;
    }
    return false;
}

static uint32_t *count_in(struct trial *trial, struct map *counts, uint64_t key)
{
    if (!map_get_id(counts, key))
        map_put_id(counts, key, arena_new(trial->arena, uint32_t));
    return map_get_id(counts, key);
}

/* Marks absent nodes as responding for the trial: those that are coming or wanted, and the vacant nodes of
 * the first `open_sources` sources. A NULL demand marks them all as absent again. */
static void assume_present(struct trial *trial, const struct demand *demand, size_t open_sources)
{
    for (size_t i = 0; i < trial->question->sources.count; i++) {
        const struct source *source = &trial->question->sources.items[i];
        bool suits = demand && node_pool_lasts_for(source->pool, demand->shortest_time_s);
        vector_each (host, &source->coming)
            (*host)->responding = suits;
        vector_each (host, &source->vacant)
            (*host)->responding = suits && (i < open_sources || host_set_has(trial->wanted, *host));
        trial->work += (source->coming.count + source->vacant.count) / 64;
    }
}

static bool place(struct trial *trial, const struct queue *queue, const struct demand *demand,
                  enum capacity_basis basis, struct arena *arena, struct placement *placement)
{
    struct window window =
        try_start_window(trial->planner, queue, span_of(trial->question->now_ms, demand->shortest_time_s));
    window.work = &trial->work;
    trial->work += QUEUE_WORK;
    return placement_find(arena, demand, basis, &window, placement);
}

/* Places the job on vacant nodes too, and uses as few sources as possible. */
static bool place_with_more(struct trial *trial, const struct queue *queue, const struct demand *demand,
                            enum capacity_basis basis, struct arena *arena, struct placement *placement)
{
    bool placed = false;
    for (size_t open = 1; !placed && open <= trial->question->sources.count; open++) {
        assume_present(trial, demand, open);
        placed = place(trial, queue, demand, basis, arena, placement);
    }
    return placed;
}

/* Returns whether the job takes all of its nodes in this source from one pilot. */
static bool comes_together(const struct source *source, const struct demand *demand)
{
    return demand->node_count > 1 && demand->node_count <= source->pool->pilot_nodes;
}

static void set_responding(struct trial *trial, const host_vector *hosts, bool responding)
{
    vector_each (host, hosts)
        (*host)->responding = responding;
    trial->work += hosts->count / 64;
}

/* The nodes of a pool of pilots from which a job of several nodes may be served. A mixture would leave some
 * nodes idle, and paid for, while the others wait in the outer queue. */
enum supply {
    SUPPLY_RUNNING,
    SUPPLY_QUEUED,
    SUPPLY_NEW,
};

static void assume_supply(struct trial *trial, const struct source *source, const struct demand *demand,
                          enum supply supply)
{
    bool lasts = node_pool_lasts_for(source->pool, demand->shortest_time_s);
    set_responding(trial, &source->up, supply == SUPPLY_RUNNING);
    set_responding(trial, &source->coming, lasts && supply == SUPPLY_QUEUED);
    set_responding(trial, &source->arriving, lasts && supply == SUPPLY_RUNNING);
    set_responding(trial, &source->alone, false);
    if (supply != SUPPLY_NEW || (source->refused_nodes && demand->node_count >= source->refused_nodes))
        set_responding(trial, &source->vacant, false);
}

static bool place_from(struct trial *trial, const struct queue *queue, const struct demand *demand,
                       enum supply supply, size_t open_sources, struct arena *arena,
                       struct placement *placement)
{
    assume_present(trial, demand, open_sources);
    vector_each (source, &trial->question->sources) {
        if (comes_together(source, demand))
            assume_supply(trial, source, demand, supply);
    }
    bool placed = place(trial, queue, demand, CAPACITY_FREE, arena, placement);
    vector_each (source, &trial->question->sources)
        set_responding(trial, &source->up, true);
    return placed;
}

/* Puts the placement's nodes in one group. Jobs that share a node share its group too. */
static void group(struct trial *trial, const struct placement *placement)
{
    uint32_t number = 0;
    vector_each (placed, placement)
        number = MAX(number, trial->groups[placed->host->place]);
    number = number ? number : ++trial->group_count;
    vector_each (placed, placement) {
        if (!trial->groups[placed->host->place])
            trial->groups[placed->host->place] = number;
    }
}

static bool place_together(struct trial *trial, const struct queue *queue, const struct demand *demand,
                           struct arena *arena, struct placement *placement)
{
    if (place_from(trial, queue, demand, SUPPLY_RUNNING, 0, arena, placement) ||
        place_from(trial, queue, demand, SUPPLY_QUEUED, 0, arena, placement))
        return true;
    for (size_t open = 0; open <= trial->question->sources.count; open++) {
        if (place_from(trial, queue, demand, SUPPLY_NEW, open, arena, placement)) {
            group(trial, placement);
            return true;
        }
    }
    return false;
}

/* Places the job on what is free, and only otherwise on vacant nodes. */
static bool place_anywhere(struct trial *trial, const struct queue *queue, const struct demand *demand,
                           struct arena *arena, struct placement *placement, bool *changed_assumptions)
{
    *changed_assumptions = true;
    vector_each (source, &trial->question->sources) {
        if (comes_together(source, demand))
            return place_together(trial, queue, demand, arena, placement);
    }
    *changed_assumptions = !place(trial, queue, demand, CAPACITY_FREE, arena, placement);
    return !*changed_assumptions || place_with_more(trial, queue, demand, CAPACITY_FREE, arena, placement);
}

static void want(struct trial *trial, const struct placement *placement)
{
    vector_each (placed, placement)
        host_set_put(trial->wanted, placed->host, true);
}

static void take(struct trial *trial, const struct demand *demand, const struct placement *placement)
{
    want(trial, placement);
    vector_each (placed, placement) {
        struct node_alloc alloc = placement_alloc(trial->arena, demand, placed);
        struct node_use *use = arena_new(trial->arena, struct node_use);
        *use = (struct node_use){ .alloc = arena_copy(trial->arena, &alloc, sizeof alloc),
                                  .partition = demand->partition_name,
                                  .until_ms = NEVER_MS };
        host_take(placed->host, use);
        arena_push(trial->arena, &trial->node_uses, use);
    }
    inventory_count_licenses(trial->planner->inventory, &demand->asked->licenses, true);
    arena_push(trial->arena, &trial->licenses, &demand->asked->licenses);
}

static bool is_overtaken(const struct queue_entry *entry, const struct placement *placement)
{
    vector_each (placed, placement) {
        list_each (link, &placed->host->node_uses) {
            const struct running_job *running = CONTAINER_OF(link, struct node_use, link)->running;
            if (running && running->job->allocation->start_ms > entry->since_ms)
                return true;
        }
    }
    return false;
}

/* A job of several nodes that must wait for running jobs anyway would only keep new nodes idle, so none are
 * ordered for it at first. But a backfill slot can hold only nodes that are present. So once later jobs have
 * overtaken the job, its nodes are ordered. */
static void want_if_overtaken(struct trial *trial, const struct queue *queue, const struct demand *demand)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct placement placement;
    assume_present(trial, demand, 0);
    if (demand->node_count > 1 &&
        (place(trial, queue, demand, CAPACITY_USABLE, &scratch, &placement) ||
         place_with_more(trial, queue, demand, CAPACITY_USABLE, &scratch, &placement)) &&
        is_overtaken(queue_head(queue), &placement))
        want(trial, &placement);
}

/* Checks the quotas and licences. The user's jobs that the trial has already placed are assumed to have the
 * size of this job. */
static bool may_start(struct trial *trial, const struct queue *queue, const struct demand *demand,
                      uint32_t placed_jobs)
{
    AUTO_ARENA struct arena scratch = { 0 };
    breach_vector breaches = { 0 };
    try_start_quotas(trial->planner, queue, demand, demand_size(demand), placed_jobs + 1,
                     trial->question->now_ms, &scratch, &breaches);
    return !breaches.count && licenses_free_now(trial->planner, &demand->asked->licenses);
}

static bool place_one(struct trial *trial, const struct queue *queue, const struct demand *demand)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct placement placement;
    uint32_t *placed_jobs = count_in(trial, &trial->by_user_usage, (uintptr_t)planner_user_usage(queue));
    if (trial->work > MAX_WORK || !may_start(trial, queue, demand, *placed_jobs))
        return false;
    bool changed_assumptions;
    if (!place_anywhere(trial, queue, demand, &scratch, &placement, &changed_assumptions)) {
        want_if_overtaken(trial, queue, demand);
        return false;
    }
    take(trial, demand, &placement);
    ++*placed_jobs;
    if (changed_assumptions)
        assume_present(trial, demand, 0);
    return true;
}

/* Returns the first demand at index `from` or later whose partition and reservation allow a start, or
 * NULL. */
static const struct demand *open_demand(struct trial *trial, const struct queue *queue, size_t from)
{
    for (size_t i = from; i < queue->class->demands.count; i++) {
        const struct demand *demand = &queue->class->demands.items[i];
        if (try_start_obstacle(queue, demand, trial->question->now_ms) == REASON_NONE) {
            assume_present(trial, demand, 0);
            return demand;
        }
    }
    return NULL;
}

/* Nodes are wanted for a heterogeneous job only if all of its parts could then start. */
static bool place_parts(struct trial *trial, const struct queue *queue)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct het_search search = { trial->planner, queue, CAPACITY_FREE, trial->question->now_ms,
                                       .work = &trial->work };
    if (!het_start_is_open(trial->planner, queue, search.at_ms))
        return false;
    const struct demand *first = het_start_demand(trial->planner, queue, search.at_ms);
    for (size_t open = 0; open <= trial->question->sources.count && trial->work <= MAX_WORK; open++) {
        placed_part_vector parts;
        assume_present(trial, first, open);
        if (!het_start_place(&search, &scratch, &parts))
            continue;
        vector_each (part, &parts)
            take(trial, part->asked, &part->placement);
        return true;
    }
    return false;
}

/* All the jobs of a queue have one shape, so they can be placed in any order. */
static void place_queue(struct trial *trial, struct queue *queue)
{
    queue_refresh(trial->planner, queue);
    if (queue->het) {
        for (size_t left = queue->entries.links.count; left && place_parts(trial, queue);)
            left--;
        return;
    }
    const struct demand *demand = open_demand(trial, queue, 0);
    for (size_t i = 0; demand && i < queue->entries.links.count; i++) {
        const struct queue_entry *entry =
            CONTAINER_OF(queue->entries.links.items[i], struct queue_entry, link);
        uint32_t *siblings = count_in(trial, &trial->by_family, entry->family);
        uint32_t allowed = trial->question->throttle_left(entry);
        for (uint32_t left = entry->task_count; demand && left && *siblings < allowed;) {
            if (place_one(trial, queue, demand)) {
                left--;
                ++*siblings;
            } else {
                demand = open_demand(trial, queue, (size_t)(demand - queue->class->demands.items) + 1);
            }
        }
    }
}

static int compare_queues(const void *a, const void *b)
{
    const struct queue_entry *left = queue_head(*(struct queue *const *)a),
                             *right = queue_head(*(struct queue *const *)b);
    return planner_is_ahead(right, left) - planner_is_ahead(left, right);
}

static void undo(struct trial *trial)
{
    assume_present(trial, NULL, 0);
    vector_each (use, &trial->node_uses) {
        (*use)->host->use_count--;
        node_use_release(*use);
    }
    vector_each (licenses, &trial->licenses)
        inventory_count_licenses(trial->planner->inventory, *licenses, false);
    map_free(&trial->by_user_usage, NULL);
    map_free(&trial->by_family, NULL);
}

struct nodes_needed nodes_needed_find(struct planner *planner, const struct nodes_needed_question *question,
                                      struct arena *arena)
{
    inventory_lay_out(planner->inventory);
    struct trial trial = { planner, question, arena, inventory_new_set(planner->inventory, arena) };
    trial.groups = arena_alloc(arena, planner->inventory->hosts.count * sizeof *trial.groups);
    VECTOR(struct queue *) queues = { 0 };
    map_each (entry, &planner->queues) {
        if (queue_head(entry->value))
            arena_push(arena, &queues, entry->value);
    }
    vector_sort(&queues, compare_queues);
    for (size_t i = 0; i < queues.count && trial.work <= MAX_WORK; i++)
        place_queue(&trial, queues.items[i]);
    undo(&trial);
    /* The search ran out of work before it reached every job. Those jobs may need any node that is coming, so
     * all such nodes count as wanted. */
    for (size_t i = 0; trial.work > MAX_WORK && i < question->sources.count; i++) {
        vector_each (host, &question->sources.items[i].coming)
            host_set_put(trial.wanted, *host, true);
    }
    return (struct nodes_needed){ trial.wanted, trial.groups };
}
