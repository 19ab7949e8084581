#include "core/planner/capacity.h"

#include "core/planner/gpu_capacity.h"
#include "core/planner/pool_limits.h"
#include "core/planner/reserved_parts.h"

static uint64_t taken(const struct host *host, size_t track, uint64_t present, enum capacity_basis basis,
                      const struct window *window)
{
    uint64_t planned = capacity_planned(host, track, basis, window);
    return MAX(planned, basis >= CAPACITY_FREE ? present : 0);
}

/* Returns what one entry of the hardware's list could give of a resource that is only counted. */
static uint64_t capacity_of_entry(const struct host *host, size_t entry, const struct gres *wanted,
                                  enum capacity_basis basis, const struct window *window)
{
    const struct gres *offered = &host->hardware->gres.items[entry];
    if (!gres_suits(offered, wanted))
        return 0;
    return amount_less(offered->count,
                       taken(host, TRACK_GRES + entry, host->used_gres[entry], basis, window));
}

uint64_t capacity_of_gres(const struct host *host, const struct gres *wanted, enum capacity_basis basis,
                          const struct window *window)
{
    if (gres_is_gpu(wanted))
        return gpu_capacity_whole(host, &(struct gpu_need){ wanted->type }, basis, window);
    if (gres_is_gpu_part(wanted))
        return gpu_capacity_parts(host, wanted, basis, window);
    uint64_t count = 0;
    for (size_t i = 0; i < host->hardware->gres.count; i++)
        count += capacity_of_entry(host, i, wanted, basis, window);
    return count;
}

bool capacity_has_gres(const struct demand *demand, const struct host *host, enum capacity_basis basis,
                       const struct window *window)
{
    vector_each (gres, &demand->asked->gres) {
        if (!gres_is_gpu_part(gres) && capacity_of_gres(host, gres, basis, window) < gres->count)
            return false;
    }
    return !resources_want_share(demand->asked) ||
           gpu_capacity_find_share(demand, host, basis, window, &(struct gpu_share){ 0 });
}

void capacity_pick(struct arena *arena, const struct demand *demand, const struct host *host, uint64_t gpus,
                   enum capacity_basis basis, const struct window *window, struct node_alloc *alloc)
{
    /* A job that takes its nodes whole gets their GPUs whole, even if it asked for a share. */
    if (gpus)
        gpu_capacity_pick_whole(arena, demand, host, gpus, basis, window, alloc);
    else if (resources_want_share(demand->asked))
        gpu_capacity_pick_share(arena, demand, host, basis, window, alloc);
    vector_each (wanted, &demand->asked->gres) {
        uint64_t left = gres_is_gpu_part(wanted) ? 0 : wanted->count;
        for (size_t i = 0; left && i < host->hardware->gres.count; i++) {
            struct gres given = host->hardware->gres.items[i];
            given.count = MIN(left, capacity_of_entry(host, i, wanted, basis, window));
            left -= given.count;
            if (given.count)
                arena_push(arena, &alloc->gres, given);
        }
    }
}

static const struct reserved *find_reserved(const struct demand *demand, const struct host *host,
                                            struct span span, bool of_parts)
{
    const struct reserved *own =
        demand->reservation ? inventory_find_reservation(demand->inventory, demand->reservation) : NULL;
    vector_each (other, &demand->inventory->reservations) {
        /* A job may use its own reservation where that overlaps another. The exception is an overlap with
         * maintenance, which excludes the jobs of ordinary reservations. */
        bool shared = own && (other == own || own->record->maintenance || !other->record->maintenance);
        if (!shared && (other->record->parts.count > 0) == of_parts && host_set_has(other->hosts, host) &&
            reserved_meets_job(other, span))
            return other;
    }
    return NULL;
}

const struct reserved *capacity_reserved_by(const struct demand *demand, const struct host *host,
                                            struct span span)
{
    const struct reserved *whole = find_reserved(demand, host, span, false);
    return whole ? whole : find_reserved(demand, host, span, true);
}

static bool admits(const struct demand *demand, const struct host *host, const struct window *window)
{
    if (maybe_or(host->stored->owner, window->uid) != window->uid)
        return false;
    if (window->timeless)
        return true;
    /* A job with no time limit may start on a node that has an end time, although it may not finish there. */
    struct span span = window->span;
    int64_t end_ms = host_end_ms(host);
    bool open_ended = span.until_ms >= NEVER_MS;
    if (end_ms < NEVER_MS && (open_ended ? span.from_ms + 1000 : span.until_ms) > end_ms)
        return false;
    span.until_ms = MIN(span.until_ms, end_ms);
    return !find_reserved(demand, host, span, false);
}

static uint64_t partition_cpus_used(const struct demand *demand, const struct host *host)
{
    uint64_t cpus = 0;
    list_each (link, &host->node_uses) {
        const struct node_use *use = CONTAINER_OF(link, struct node_use, link);
        if (!use->cpus_lent && text_equal(use->partition, demand->partition_name))
            cpus += use->alloc->cpus;
    }
    return cpus;
}

static struct amounts without_kept(const struct demand *demand, const struct host *host, struct amounts left)
{
    const struct kept_back *kept = &host->kept;
    bool is_share = resources_want_share(demand->asked);
    if (demand->exclusive || (kept->other_gres && (demand->asked->gres.count || is_share)))
        return (struct amounts){ 0 };
    /* Any share would put off the time when its GPU is free for the blocked job. */
    if (is_share && kept->amounts.gpus && left.gpus <= kept->amounts.gpus)
        return (struct amounts){ 0 };
    return (struct amounts){ amount_less(left.cpus, kept->amounts.cpus),
                             amount_less(left.memory_bytes, kept->amounts.memory_bytes),
                             amount_less(left.gpus, kept->amounts.gpus) };
}

/* Each resource is counted by itself here, within the partition's limits for a node. */
static struct amounts amounts_left(const struct demand *demand, const struct host *host, uint64_t taken_cpus,
                                   enum capacity_basis basis, const struct window *window)
{
    const struct partition *partition = &demand->partition->settings;
    struct gpu_need need = gpu_need_of(demand);
    struct amounts left = {
        amount_less(host->hardware->cpus, taken_cpus),
        amount_less(host->hardware->memory_bytes,
                    taken(host, TRACK_MEMORY, host->used_memory_bytes + host->measured_bytes, basis, window)),
        gpu_capacity_whole(host, &need, basis, window),
    };
    if (partition->max_cpus_per_node.set)
        left.cpus =
            MIN(left.cpus, amount_less(partition->max_cpus_per_node.value,
                                       basis >= CAPACITY_FREE ? partition_cpus_used(demand, host) : 0));
    left.memory_bytes =
        MIN(left.memory_bytes, (uint64_t)maybe_or(partition->max_memory_per_node_bytes, INT64_MAX));
    return left;
}

struct amounts capacity_free_amounts(const struct demand *demand, const struct host *host)
{
    return amounts_left(demand, host, host->used_cpus, CAPACITY_FREE, NULL);
}

struct amounts capacity_for(const struct demand *demand, const struct host *host, enum capacity_basis basis,
                            const struct window *window)
{
    if ((basis >= CAPACITY_USABLE && !host_is_usable(host)) || (window && !admits(demand, host, window)))
        return (struct amounts){ 0 };
    if (basis == CAPACITY_CONFIGURED && pool_limits_rule_out(demand, host))
        return (struct amounts){ 0 };
    uint64_t cpus = taken(host, TRACK_CPUS, host->used_cpus, basis, window);
    bool has_reservations = demand->inventory->reservations.count;
    if (has_reservations)
        cpus += reserved_parts_kept_cpus(demand, host, basis, window);
    if (cpus >= host->hardware->cpus || (demand->exclusive && cpus))
        return (struct amounts){ 0 };
    if (!capacity_has_gres(demand, host, basis, window))
        return (struct amounts){ 0 };
    struct amounts left = amounts_left(demand, host, cpus, basis, window);
    if (has_reservations)
        left = reserved_parts_cut(demand, host, basis, window, left);
    bool is_kept = basis == CAPACITY_UNCLAIMED && window && window->span.until_ms >= NEVER_MS &&
                   window->round && host->kept.round == window->round &&
                   window->likely_until_ms > host->kept.from_ms;
    return is_kept ? without_kept(demand, host, left) : left;
}
