#include "core/planner/placement.h"

#include "base/hostlist.h"
#include "base/text.h"

static uint64_t less(uint64_t amount, uint64_t used)
{
    return amount - MIN(amount, used);
}

static uint64_t gres_room(const struct host *host, const struct gres *wanted, enum room room)
{
    uint64_t count = 0;
    for (size_t i = 0; i < host->hardware->gres.count; i++) {
        const struct gres *offered = &host->hardware->gres.items[i];
        if (gres_suits(offered, wanted))
            count += less(offered->count, room >= ROOM_FREE ? host->used_gres[i] : 0);
    }
    return count;
}

static uint64_t partition_cpus_used(const struct demand *demand, const struct host *host)
{
    uint64_t cpus = 0;
    list_each (link, &host->holdings) {
        const struct holding *holding = CONTAINER_OF(link, struct holding, link);
        cpus += !holding->cpus_lent && text_equal(holding->partition, demand->partition)
                    ? holding->share->cpus
                    : 0;
    }
    return cpus;
}

struct need placement_room(const struct demand *demand, const struct host *host, enum room room)
{
    const struct partition *partition = &demand->pool->partition;
    bool now = room >= ROOM_FREE;
    if ((room >= ROOM_USABLE && !host_is_usable(host)) || (now && demand->exclusive && host->holdings.first))
        return (struct need){ 0 };
    struct need left = { less(host->hardware->cpus, now ? host->used_cpus : 0),
                         less(host->hardware->memory_bytes, now ? host->used_memory_bytes : 0),
                         gres_room(host, &(struct gres){ "gpu", demand->asked->gpu_type, 0 }, room) };
    if (partition->max_cpus_per_node.set) {
        uint64_t allowed =
            less(partition->max_cpus_per_node.value, now ? partition_cpus_used(demand, host) : 0);
        left.cpus = MIN(left.cpus, allowed);
    }
    left.memory_bytes =
        MIN(left.memory_bytes, (uint64_t)maybe_or(partition->max_memory_per_node_bytes, INT64_MAX));
    vector_each (gres, &demand->asked->gres) {
        if (gres_room(host, gres, room) < gres->count)
            return (struct need){ 0 };
    }
    return left;
}

static struct need unclaimed(const struct demand *demand, const struct host *host, uint64_t pass)
{
    const struct kept_back *kept = &host->kept;
    struct need room = placement_room(demand, host, ROOM_FREE);
    if (kept->pass != pass)
        return room;
    if (demand->exclusive || (kept->other_gres && demand->asked->gres.count))
        return (struct need){ 0 };
    return (struct need){ less(room.cpus, kept->cpus), less(room.memory_bytes, kept->memory_bytes),
                          less(room.gpus, kept->gpus) };
}

/* What that many tasks and loose GPUs come to on a host. */
static struct need need_of(const struct demand *demand, const struct host *host, uint64_t tasks,
                           uint64_t loose_gpus)
{
    const struct resources *asked = demand->asked;
    const struct partition *partition = &demand->pool->partition;
    struct need need = { .gpus = MAX(MAX(loose_gpus, asked->gpus_per_node), tasks * asked->gpus_per_task) };
    if (asked->tasks_per_gpu)
        need.gpus = MAX(need.gpus, number_divide_up(tasks, asked->tasks_per_gpu));
    need.cpus = (asked->overcommit ? 1 : tasks) * MAX(asked->cpus_per_task, 1);
    need.cpus =
        MAX(MAX(need.cpus, asked->min_cpus_per_node), number_multiply(need.gpus, demand->cpus_per_gpu));

    struct need whole = host ? placement_room(demand, host, ROOM_CONFIGURED) : (struct need){ 0 };
    need.memory_bytes = memory_request_bytes(demand->memory, need.cpus, need.gpus, whole.memory_bytes);
    /* A default, unlike a request, is cut to what the node has. */
    if (host && asked->memory.basis == MEMORY_NONE)
        need.memory_bytes = MIN(need.memory_bytes, whole.memory_bytes);
    /* As in Slurm, memory beyond the limit for each CPU is paid for in CPUs. */
    if (maybe_or(partition->max_memory_per_cpu_bytes, 0) > 0)
        need.cpus =
            MAX(need.cpus, number_divide_up(need.memory_bytes, partition->max_memory_per_cpu_bytes.value));
    return need;
}

static bool within(struct need need, struct need room)
{
    return need.cpus <= room.cpus && need.memory_bytes <= room.memory_bytes && need.gpus <= room.gpus;
}

struct need placement_even_need(const struct demand *demand, const struct host *host, uint32_t nodes)
{
    uint64_t tasks = demand->tasks ? number_divide_up(demand->tasks, nodes) : demand->least_node_tasks;
    return need_of(demand, host, tasks, number_divide_up(demand->loose_gpus, nodes));
}

/* A host that could take part, and the most that it could take. */
struct offer {
    struct host *host;
    struct need room;
    uint32_t tasks, gpus;
    size_t rank;
};

typedef VECTOR(struct offer) offer_vector;

/* The most loose GPUs that fit beside that many tasks. */
static uint32_t most_gpus(const struct demand *demand, const struct offer *offer, uint32_t tasks)
{
    uint32_t gpus = (uint32_t)MIN(demand->loose_gpus, offer->room.gpus);
    while (gpus > 1 && !within(need_of(demand, offer->host, tasks, gpus), offer->room))
        gpus--;
    return gpus;
}

static bool make_offer(const struct demand *demand, struct host *host, enum room room, uint64_t pass,
                       struct offer *offer)
{
    if (room >= ROOM_FREE && host->used_cpus >= host->hardware->cpus)
        return false;
    *offer = (struct offer){ host,
                             room == ROOM_UNCLAIMED ? unclaimed(demand, host, pass)
                                                    : placement_room(demand, host, room),
                             0, 0, 0 };
    uint32_t low = demand->least_node_tasks, high = demand->most_node_tasks, gpus = demand->loose_gpus > 0;
    if (!within(need_of(demand, host, low, gpus), offer->room))
        return false;
    while (low < high) {
        uint32_t middle = high - (high - low) / 2;
        if (within(need_of(demand, host, middle, gpus), offer->room))
            low = middle;
        else
            high = middle - 1;
    }
    offer->tasks = low;
    offer->gpus = most_gpus(demand, offer, demand->least_node_tasks);
    return true;
}

/* Whether no host could be of more use, so that enough of these end the search. */
static bool is_ample(const struct demand *demand, const struct offer *offer)
{
    return offer->tasks >= demand->most_node_tasks && offer->gpus >= demand->loose_gpus;
}

static int compare_offers(const void *left, const void *right)
{
    const struct offer *a = left, *b = right;
    if (a->gpus != b->gpus)
        return COMPARE(b->gpus, a->gpus);
    return a->tasks != b->tasks ? COMPARE(b->tasks, a->tasks) : COMPARE(a->rank, b->rank);
}

static int compare_names(const void *left, const void *right)
{
    return hostlist_compare(host_name(((const struct offer *)left)->host),
                            host_name(((const struct offer *)right)->host));
}

/* Keeps the required offers and then the roomiest, as few as cover the demand or as many as it wants. */
static bool choose(const struct demand *demand, offer_vector *offers)
{
    size_t required = demand->required.count, count = 0;
    if (offers->count > required + 1)
        qsort(offers->items + required, offers->count - required, sizeof *offers->items, compare_offers);
    uint64_t tasks = 0, gpus = 0;
    for (; count < MIN(offers->count, demand->max_nodes); count++) {
        if (count >= demand->wanted_nodes && tasks >= demand->tasks && gpus >= demand->loose_gpus)
            break;
        tasks += offers->items[count].tasks;
        gpus += offers->items[count].gpus;
    }
    offers->count = count;
    vector_sort(offers, compare_names);
    return count >= demand->min_nodes && tasks >= demand->tasks && gpus >= demand->loose_gpus;
}

/* Like Slurm, fills the first nodes and leaves one task for each of the rest, unless asked to spread. */
static void deal_tasks(const struct demand *demand, const offer_vector *offers, struct seat *seats)
{
    bool evenly =
        demand->asked->spread || demand->asked->overcommit || demand->exclusive || demand->loose_gpus;
    for (size_t i = 0; i < offers->count; i++)
        seats[i] = (struct seat){ .host = offers->items[i].host, .tasks = demand->least_node_tasks };
    for (uint64_t left = less(demand->tasks, offers->count); left;) {
        uint64_t turn = evenly ? MAX(left / offers->count, 1) : left;
        for (size_t i = 0; i < offers->count; i++) {
            uint32_t dealt = (uint32_t)MIN(MIN(turn, left), offers->items[i].tasks - seats[i].tasks);
            seats[i].tasks += dealt;
            left -= dealt;
        }
    }
}

static void widen_to_whole_node(const struct demand *demand, struct need room, struct need *need)
{
    uint64_t for_all = memory_request_bytes(demand->memory, room.cpus, room.gpus, room.memory_bytes);
    *need = (struct need){ room.cpus, MIN(MAX(need->memory_bytes, for_all), room.memory_bytes), room.gpus };
}

static bool seat_offers(struct arena *arena, const struct demand *demand, const offer_vector *offers,
                        struct placement *placement)
{
    struct seat *seats = arena_alloc(arena, offers->count * sizeof *seats);
    deal_tasks(demand, offers, seats);
    uint64_t gpus_left = demand->loose_gpus;
    for (size_t i = 0; i < offers->count; i++) {
        uint64_t gpus = most_gpus(demand, &offers->items[i], seats[i].tasks);
        gpus = MIN(gpus, less(gpus_left, offers->count - 1 - i));
        seats[i].need = need_of(demand, seats[i].host, seats[i].tasks, gpus);
        gpus_left -= gpus;
        if (demand->exclusive)
            widen_to_whole_node(demand, offers->items[i].room, &seats[i].need);
    }
    *placement = (struct placement){ .items = seats, .count = offers->count };
    return !gpus_left;
}

static bool place_among(struct arena *arena, const struct demand *demand, const host_vector *hosts,
                        enum room room, uint64_t pass, struct placement *placement)
{
    offer_vector offers = { 0 };
    struct offer offer;
    size_t ample = 0;
    vector_each (host, &demand->required) {
        if (!make_offer(demand, *host, room, pass, &offer))
            return false;
        arena_push(arena, &offers, offer);
        ample += is_ample(demand, &offer);
    }
    for (size_t i = 0; i < hosts->count && ample < demand->wanted_nodes; i++) {
        if (!make_offer(demand, hosts->items[i], room, pass, &offer))
            continue;
        offer.rank = i;
        arena_push(arena, &offers, offer);
        ample += is_ample(demand, &offer);
    }
    return choose(demand, &offers) && seat_offers(arena, demand, &offers, placement);
}

bool placement_find(struct arena *arena, const struct demand *demand, enum room room, uint64_t pass,
                    struct placement *placement)
{
    vector_each (hosts, &demand->choices) {
        if (place_among(arena, demand, hosts, room, pass, placement))
            return true;
    }
    return false;
}

static void pick_gres(struct arena *arena, const struct host *host, struct gres wanted, struct share *share)
{
    uint32_t first_device = 0;
    for (size_t i = 0; i < host->hardware->gres.count && wanted.count; i++) {
        struct gres offered = host->hardware->gres.items[i];
        uint64_t count = gres_suits(&offered, &wanted) ? less(offered.count, host->used_gres[i]) : 0;
        count = MIN(count, wanted.count);
        wanted.count -= count;
        if (count)
            arena_push(arena, &share->gres, (struct gres){ offered.name, offered.type, count });
        if (!gres_is_gpu(&offered))
            continue;
        for (uint32_t device = first_device; count && device < first_device + offered.count; device++) {
            if (!host->used_gpus[device]) {
                arena_push(arena, &share->gpus, device);
                count--;
            }
        }
        first_device += (uint32_t)offered.count;
    }
}

struct share placement_share(struct arena *arena, const struct demand *demand, const struct seat *seat)
{
    struct share share = { .node = host_name(seat->host),
                           .tasks = seat->tasks,
                           .cpus = (uint32_t)seat->need.cpus,
                           .memory_bytes = seat->need.memory_bytes };
    pick_gres(arena, seat->host, (struct gres){ "gpu", demand->asked->gpu_type, seat->need.gpus }, &share);
    vector_each (gres, &demand->asked->gres)
        pick_gres(arena, seat->host, *gres, &share);
    return share;
}

static void keep_back_on(const struct demand *demand, const host_vector *hosts, uint64_t pass)
{
    vector_each (each, hosts) {
        struct host *host = *each;
        struct offer offer;
        if (!make_offer(demand, host, ROOM_USABLE, pass, &offer))
            continue;
        struct need need =
            demand->exclusive ? offer.room : placement_even_need(demand, host, demand->node_count);
        /* Nodes may be unequal, and then the larger ones have to take more than an even part. */
        if (demand->node_count > 1 && demand->tasks > demand->node_count)
            need = need_of(demand, host, offer.tasks, need.gpus);
        struct kept_back *kept = &host->kept;
        if (kept->pass != pass)
            *kept = (struct kept_back){ .pass = pass };
        kept->cpus = MAX(kept->cpus, demand->exclusive ? host->hardware->cpus : need.cpus);
        kept->memory_bytes = MAX(kept->memory_bytes, need.memory_bytes);
        kept->gpus = MAX(kept->gpus, need.gpus);
        kept->other_gres |= demand->asked->gres.count > 0;
    }
}

void placement_keep_back(const struct demand *demand, uint64_t pass)
{
    keep_back_on(demand, &demand->required, pass);
    if (demand->required.count >= demand->node_count)
        return;
    vector_each (hosts, &demand->choices)
        keep_back_on(demand, hosts, pass);
}
