#include "core/planner/remainder.h"

#include "core/planner/gpu_capacity.h"
#include "core/planner/placement.h"
#include "model/memory_use.h"

/* A room that has no space for the part drops its smallest. */
static void add_part(struct room *room, uint16_t part)
{
    for (size_t i = 0; i < ROOM_PARTS; i++) {
        uint16_t displaced = MIN(room->parts[i], part);
        room->parts[i] = MAX(room->parts[i], part);
        part = displaced;
    }
}

struct room remainder_idle_room(const struct host *host)
{
    const struct hardware *whole = host->hardware;
    return (struct room){ whole->memory_bytes, whole->cpus, (uint32_t)gres_count(&whole->gres, "gpu", NULL) };
}

struct room remainder_room(const struct node_kind *kind, const struct host *host)
{
    struct room room = { amount_less(kind->idle.memory_bytes, host->used_memory_bytes),
                         (uint32_t)amount_less(kind->idle.cpus, host->used_cpus) };
    for (uint32_t device = 0; device < kind->idle.whole_gpus; device++) {
        uint32_t left = gpu_capacity_free_thousandths(host, device);
        if (left == WHOLE_GPU)
            room.whole_gpus++;
        else if (left)
            add_part(&room, (uint16_t)left);
    }
    return room;
}

struct need remainder_need(const struct node_kind *kind, const struct demand *demand)
{
    struct amounts amounts = placement_even_amounts(demand, kind->example, demand->node_count);
    struct gpu_share share;
    bool shares = resources_want_share(demand->asked) &&
                  gpu_capacity_find_share(demand, kind->example, CAPACITY_CONFIGURED, NULL, &share);
    return (struct need){ demand->exclusive ? MAX(kind->idle.cpus, amounts.cpus) : amounts.cpus,
                          amounts.memory_bytes, shares ? share.thousandths : amounts.gpus * WHOLE_GPU };
}

static bool is_share(const struct need *need)
{
    return need->gpu_thousandths && need->gpu_thousandths < WHOLE_GPU;
}

/* A share comes from the fullest GPU that has enough left. */
static bool take_share(struct room *room, uint16_t share)
{
    size_t fitting = 0;
    while (fitting < ROOM_PARTS && room->parts[fitting] >= share)
        fitting++;
    if (!fitting && !room->whole_gpus)
        return false;
    uint16_t left = (uint16_t)((fitting ? room->parts[fitting - 1] : WHOLE_GPU) - share);
    room->whole_gpus -= !fitting;
    for (size_t i = fitting; fitting && i <= ROOM_PARTS; i++)
        room->parts[i - 1] = i < ROOM_PARTS ? room->parts[i] : 0;
    add_part(room, left);
    return true;
}

bool remainder_take(struct room *room, const struct need *need)
{
    uint64_t gpus = need->gpu_thousandths / WHOLE_GPU;
    if (room->cpus < need->cpus || room->memory_bytes < need->memory_bytes || room->whole_gpus < gpus)
        return false;
    room->cpus -= (uint32_t)need->cpus;
    room->memory_bytes -= need->memory_bytes;
    room->whole_gpus -= (uint32_t)gpus;
    return !is_share(need) || take_share(room, (uint16_t)need->gpu_thousandths);
}

uint32_t remainder_stranded_gpus(const struct node_kind *kind, const struct room *room)
{
    bool has_memory = room->memory_bytes >= MIN(kind->idle.memory_bytes / 2, MIN_STARTING_MEMORY_BYTES);
    return (uint32_t)amount_less(room->whole_gpus, has_memory ? room->cpus : 0);
}

uint64_t remainder_gpu_thousandths(const struct room *room)
{
    uint64_t total = room->whole_gpus * WHOLE_GPU;
    for (size_t i = 0; i < ROOM_PARTS; i++)
        total += room->parts[i];
    return total;
}

/* Returns how much of the room such jobs could use, in thousandths of a GPU, or in CPUs if they use no GPU.
 * For GPUs this is the mean of two views: what such jobs could fill by themselves, and what the next such job
 * could choose from, since others will fill the rest. */
static uint64_t usable(const struct room *room, const struct need *need)
{
    if (room->cpus < need->cpus || room->memory_bytes < need->memory_bytes)
        return 0;
    uint64_t jobs = room->cpus / need->cpus;
    if (jobs * need->memory_bytes > room->memory_bytes)
        jobs = room->memory_bytes / need->memory_bytes;
    if (!need->gpu_thousandths)
        return jobs * need->cpus;
    uint64_t size = need->gpu_thousandths, choice = room->whole_gpus * WHOLE_GPU;
    uint64_t places = is_share(need) ? room->whole_gpus * (WHOLE_GPU / size) : choice / size;
    for (size_t i = 0; i < ROOM_PARTS && room->parts[i] >= size; i++) {
        choice += room->parts[i];
        places += room->parts[i] / size;
    }
    return places ? (choice + MIN(jobs, places) * size) / 2 : 0;
}

static bool suits(const struct node_kind *kind, const struct demand *demand, const struct need *need)
{
    struct amounts capacity = placement_capacity(demand, kind->example, CAPACITY_CONFIGURED);
    return capacity.cpus >= need->cpus && capacity.gpus >= need->gpu_thousandths / WHOLE_GPU &&
           usable(&kind->idle, need);
}

/* A job that names its nodes says nothing about the other nodes of their kind. */
static bool is_allowed(const struct node_kind *kind, const struct demand *demand)
{
    return !demand->asked->nodelist && demand_allows(demand, kind->example);
}

static void price_job(const node_kind_vector *kinds, const struct common_job *job)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct need *needs = arena_alloc(&scratch, kinds->count * sizeof *needs);
    uint64_t supply = 0, nodes = 0, suitable_nodes = 0;
    for (size_t i = 0; i < kinds->count; i++) {
        const struct node_kind *kind = kinds->items[i];
        nodes += kind->count;
        if (!is_allowed(kind, job->demand))
            continue;
        struct need need = remainder_need(kind, job->demand);
        if (!suits(kind, job->demand, &need))
            continue;
        needs[i] = need;
        supply += kind->count * usable(&kind->idle, &need);
        suitable_nodes += kind->count;
    }
    for (size_t i = 0; supply && i < kinds->count; i++) {
        struct node_kind *kind = kinds->items[i];
        /* A node with GPUs keeps room for a job without any only if few nodes could run that job. */
        if (!needs[i].cpus ||
            (kind->idle.whole_gpus && !needs[i].gpu_thousandths && 2 * suitable_nodes > nodes))
            continue;
        /* Only small shares can use the last of a GPU, so the smaller a share is, the more it counts. */
        double per_gpu = is_share(&needs[i]) ? WHOLE_GPU / (double)needs[i].gpu_thousandths : 1;
        vector_push(&kind->needs, (struct priced_need){ needs[i], job->weight * job->demand->node_count *
                                                                      per_gpu / (double)supply });
    }
}

static double fraction(uint64_t amount, uint64_t total)
{
    return (double)amount / (double)MAX(total, 1);
}

static const char *gpu_model(const struct node_kind *kind)
{
    vector_each (gres, &kind->example->hardware->gres) {
        if (gres_is_gpu(gres))
            return gres->type;
    }
    return NULL;
}

/* Two kinds of job are always expected, whatever has been submitted: one that takes a whole node, and one
 * that takes a GPU with its even part of the node's CPUs and memory. On nodes with GPUs, the first counts as
 * a single job, because keeping those nodes idle without cause strands GPUs on the others. */
static void price_standard_jobs(const node_kind_vector *kinds, double weight)
{
    struct amounts total = { 0 };
    vector_each (kind, kinds) {
        total.cpus += (*kind)->count * (*kind)->idle.cpus;
        total.memory_bytes += (*kind)->count * (*kind)->idle.memory_bytes;
        total.gpus += (*kind)->count * (*kind)->idle.whole_gpus;
    }
    vector_each (each, kinds) {
        struct node_kind *kind = *each;
        uint64_t same_model = 0;
        for (size_t i = 0; kind->idle.whole_gpus && i < kinds->count; i++)
            same_model += text_equal(gpu_model(kind), gpu_model(kinds->items[i]))
                              ? kinds->items[i]->count * kinds->items[i]->idle.whole_gpus
                              : 0;
        double part = MAX(
            MAX(fraction(kind->idle.cpus, total.cpus), fraction(kind->idle.memory_bytes, total.memory_bytes)),
            fraction(kind->idle.whole_gpus, same_model));
        kind->idle_price = kind->idle.whole_gpus ? part : weight * part;
        kind->gpu_price = weight * fraction(1, total.gpus * WHOLE_GPU);
    }
}

void remainder_price_kinds(const node_kind_vector *kinds, const struct common_jobs *common)
{
    double weight = 0;
    vector_each (kind, kinds)
        (*kind)->needs.count = 0;
    vector_each (job, &common->jobs) {
        price_job(kinds, job);
        weight += job->weight;
    }
    price_standard_jobs(kinds, 1 + weight / 2);
}

double remainder_worth(const struct node_kind *kind, const struct room *room)
{
    const struct room *idle = &kind->idle;
    double served = MIN(fraction(room->cpus, idle->cpus), fraction(room->memory_bytes, idle->memory_bytes)) *
                    idle->whole_gpus * WHOLE_GPU;
    double worth = kind->gpu_price * MIN(served, (double)remainder_gpu_thousandths(room));
    worth += room->cpus == idle->cpus ? kind->idle_price : 0;
    vector_each (priced, &kind->needs)
        worth += priced->price * (double)usable(room, &priced->need);
    return worth;
}
