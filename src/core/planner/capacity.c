#include "core/planner/capacity.h"

static bool uses_timeline(const struct host *host, enum capacity_basis basis)
{
    return basis == CAPACITY_LATER || (basis == CAPACITY_UNCLAIMED && host->claims);
}

static uint64_t taken(const struct host *host, size_t track, uint64_t present, enum capacity_basis basis,
                      const struct window *window)
{
    uint64_t peak = window && uses_timeline(host, basis)
                        ? timeline_peak(&host->timelines[window->kind][track], window->span)
                        : 0;
    return MAX(peak, basis >= CAPACITY_FREE ? present : 0);
}

static uint64_t left_of_entry(const struct host *host, size_t entry, enum capacity_basis basis,
                              const struct window *window)
{
    return amount_less(host->hardware->gres.items[entry].count,
                       taken(host, TRACK_GRES + entry, host->used_gres[entry], basis, window));
}

/* Timelines do not record which GPU a shard is on, so on a timeline the shards count as packed into as few
 * GPUs as possible. */
static uint64_t capacity_of_entry(const struct host *host, size_t entry, enum capacity_basis basis,
                                  const struct window *window)
{
    const struct division *division = &host->divisions[entry];
    uint64_t left = left_of_entry(host, entry, basis, window);
    if (!division->shards || !uses_timeline(host, basis))
        return left;
    return MIN(left, left_of_entry(host, division->entry, basis, window) / division->shards);
}

struct shard_source {
    uint32_t device;
    size_t entry;
    uint64_t left;
};

/* Finds the fullest GPU that has enough shards left, so that other GPUs stay whole. If none has enough, finds
 * the emptiest. */
static struct shard_source find_shards(const struct host *host, const struct gres *wanted,
                                       enum capacity_basis basis, const struct window *window)
{
    struct shard_source best = { 0 };
    uint32_t device = 0;
    for (size_t i = 0; i < host->hardware->gres.count; i++) {
        const struct gres *gpus = &host->hardware->gres.items[i];
        const struct division *division = &host->divisions[i];
        bool suits = division->shards && gres_suits(gpus, &(struct gres){ "gpu", wanted->type, 0 });
        uint64_t in_all = suits ? left_of_entry(host, division->entry, basis, window) : 0;
        for (uint64_t n = gres_is_gpu(gpus) ? gpus->count : 0; n; n--, device++) {
            uint64_t used = host->used_shards[device];
            used = used || !host->used_gpus[device] ? used : division->shards;
            uint64_t left = MIN(amount_less(division->shards, basis >= CAPACITY_FREE ? used : 0), in_all);
            if (best.left < wanted->count ? left > best.left : left >= wanted->count && left < best.left)
                best = (struct shard_source){ device, division->entry, left };
        }
    }
    return best;
}

uint64_t capacity_of_gres(const struct host *host, const struct gres *wanted, enum capacity_basis basis,
                          const struct window *window)
{
    if (host->hardware->gres.count && text_equal(wanted->name, SHARD))
        return find_shards(host, wanted, basis, window).left;
    uint64_t count = 0;
    for (size_t i = 0; i < host->hardware->gres.count; i++)
        count += gres_suits(&host->hardware->gres.items[i], wanted)
                     ? capacity_of_entry(host, i, basis, window)
                     : 0;
    return count;
}

static void pick_shards(struct arena *arena, const struct host *host, struct gres wanted,
                        enum capacity_basis basis, const struct window *window, struct node_alloc *alloc)
{
    struct shard_source source = find_shards(host, &wanted, basis, window);
    if (!wanted.count || source.left < wanted.count)
        return;
    const struct gres *offered = &host->hardware->gres.items[source.entry];
    arena_push(arena, &alloc->gres, (struct gres){ offered->name, offered->type, wanted.count });
    if (basis >= CAPACITY_FREE)
        arena_push(arena, &alloc->gpus, source.device);
}

void capacity_pick_gres(struct arena *arena, const struct host *host, struct gres wanted,
                        enum capacity_basis basis, const struct window *window, struct node_alloc *alloc)
{
    if (text_equal(wanted.name, SHARD)) {
        pick_shards(arena, host, wanted, basis, window, alloc);
        return;
    }
    uint32_t first_device = 0;
    for (size_t i = 0; i < host->hardware->gres.count && wanted.count; i++) {
        struct gres offered = host->hardware->gres.items[i];
        uint64_t count = gres_suits(&offered, &wanted) ? capacity_of_entry(host, i, basis, window) : 0;
        count = MIN(count, wanted.count);
        wanted.count -= count;
        if (count)
            arena_push(arena, &alloc->gres, (struct gres){ offered.name, offered.type, count });
        if (!gres_is_gpu(&offered) || basis < CAPACITY_FREE)
            continue;
        for (uint32_t device = first_device; count && device < first_device + offered.count; device++) {
            if (!host->used_gpus[device]) {
                arena_push(arena, &alloc->gpus, device);
                count--;
            }
        }
        first_device += (uint32_t)offered.count;
    }
}

const struct reserved *capacity_reserved_by(const struct demand *demand, const struct host *host,
                                            struct span span)
{
    const struct reserved *own =
        demand->reservation ? inventory_find_reservation(demand->inventory, demand->reservation) : NULL;
    vector_each (other, &demand->inventory->reservations) {
        /* A job may use its own reservation where that overlaps another. The exception is an overlap with
         * maintenance, which excludes the jobs of ordinary reservations. */
        bool shared = own && (other == own || own->record->maintenance || !other->record->maintenance);
        if (!shared && host_set_has(other->hosts, host) &&
            reservation_meets(other->record, span.from_ms, span.until_ms))
            return other;
    }
    return NULL;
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
    return !capacity_reserved_by(demand, host, span);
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
    if (demand->exclusive || (kept->other_gres && demand->asked->gres.count))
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
    struct amounts left = {
        amount_less(host->hardware->cpus, taken_cpus),
        amount_less(host->hardware->memory_bytes,
                    taken(host, TRACK_MEMORY, host->used_memory_bytes + host->measured_bytes, basis, window)),
        capacity_of_gres(host, &(struct gres){ "gpu", demand->asked->gpu_type, 0 }, basis, window),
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
    uint64_t cpus = taken(host, TRACK_CPUS, host->used_cpus, basis, window);
    if (cpus >= host->hardware->cpus || (demand->exclusive && cpus))
        return (struct amounts){ 0 };
    struct amounts left = amounts_left(demand, host, cpus, basis, window);
    vector_each (gres, &demand->asked->gres) {
        if (capacity_of_gres(host, gres, basis, window) < gres->count)
            return (struct amounts){ 0 };
    }
    bool is_kept = basis == CAPACITY_UNCLAIMED && window && window->span.until_ms >= NEVER_MS &&
                   window->round && host->kept.round == window->round &&
                   window->likely_until_ms > host->kept.from_ms;
    return is_kept ? without_kept(demand, host, left) : left;
}
