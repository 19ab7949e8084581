/* Shares are counted in bytes of each GPU's memory, so that shards, mps and --gpu-mem can mix on one GPU. A
 * timeline does not record which GPU a share is on, so there the shares count as packed into as few GPUs as
 * possible. */
#include "core/planner/gpu_capacity.h"

#include "core/planner/gpu_choice.h"

/* A GPU of unknown memory can still be divided into parts, and is counted as if it had this size. */
#define NOMINAL_BYTES (UINT64_C(1) << 40)

/* A group is the GPUs of one entry in the hardware's list. Their device numbers are consecutive. */
struct gpu_group {
    const struct gres *gres;
    uint32_t first, end;
};

/* Moves to the host's next group. Start with a zeroed group. */
static bool next_group(const struct host *host, struct gpu_group *group)
{
    const gres_vector *offered = &host->hardware->gres;
    for (size_t i = group->gres ? (size_t)(group->gres - offered->items) + 1 : 0; i < offered->count; i++) {
        if (gres_is_gpu(&offered->items[i])) {
            *group = (struct gpu_group){ &offered->items[i], group->end,
                                         group->end + (uint32_t)offered->items[i].count };
            return true;
        }
    }
    return false;
}

/* Moves to the host's next group of this type. */
static bool next_group_of(const struct host *host, const char *type, struct gpu_group *group)
{
    while (next_group(host, group)) {
        if (gres_suits(group->gres, &(struct gres){ "gpu", type, 0 }))
            return true;
    }
    return false;
}

static uint64_t unplanned_thousandths(const struct host *host, struct gpu_group group,
                                      enum capacity_basis basis, const struct window *window)
{
    size_t track = TRACK_GRES + (size_t)(group.gres - host->hardware->gres.items);
    return amount_less(group.gres->count * WHOLE_GPU, capacity_planned(host, track, basis, window));
}

struct gpu_need gpu_need_of(const struct demand *demand)
{
    const struct resources *asked = demand->asked;
    const struct gres *parts = resources_gpu_parts(asked);
    return (struct gpu_need){ parts ? parts->type : asked->gpu_type, asked->gpu_memory_bytes,
                              demand->takes_unsized_gpus, parts };
}

static bool could_serve(const struct host *host, uint32_t device, const struct gpu_need *need,
                        enum capacity_basis basis)
{
    uint64_t bytes = host_gpu_memory_bytes(host, device);
    return (need->memory_bytes <= bytes || (!bytes && need->takes_unsized_gpus)) &&
           (basis < CAPACITY_USABLE || host_gpu_is_open(host, device));
}

static bool could_serve_whole(const struct host *host, uint32_t device, const struct gpu_need *need,
                              enum capacity_basis basis)
{
    return (basis < CAPACITY_FREE || !host->used_gpus[device]) && could_serve(host, device, need, basis);
}

static uint64_t whole_in(const struct host *host, struct gpu_group group, const struct gpu_need *need,
                         enum capacity_basis basis, const struct window *window)
{
    uint64_t count = group.gres->count;
    if (need->memory_bytes || host->closed_gpus) {
        for (uint32_t device = group.first; device < group.end; device++)
            count -= !could_serve_whole(host, device, need, basis);
    } else if (basis >= CAPACITY_FREE) {
        count = amount_less(count, host->used_gres[group.gres - host->hardware->gres.items]);
    }
    return MIN(count, unplanned_thousandths(host, group, basis, window) / WHOLE_GPU);
}

uint64_t gpu_capacity_whole(const struct host *host, const struct gpu_need *need, enum capacity_basis basis,
                            const struct window *window)
{
    uint64_t count = 0;
    for (struct gpu_group group = { 0 }; next_group_of(host, need->type, &group);)
        count += whole_in(host, group, need, basis, window);
    return count;
}

void gpu_capacity_pick_whole(struct arena *arena, const struct demand *demand, const struct host *host,
                             uint64_t count, enum capacity_basis basis, const struct window *window,
                             struct node_alloc *alloc)
{
    struct gpu_need need = gpu_need_of(demand);
    for (struct gpu_group group = { 0 }; count && next_group_of(host, need.type, &group);) {
        struct gres taken = *group.gres;
        taken.count = MIN(count, whole_in(host, group, &need, basis, window));
        if (!taken.count)
            continue;
        count -= taken.count;
        arena_push(arena, &alloc->gres, taken);
        if (basis < CAPACITY_FREE)
            continue;
        u32_vector free_devices = { 0 };
        for (uint32_t device = group.first; device < group.end; device++) {
            if (could_serve_whole(host, device, &need, basis))
                arena_push(arena, &free_devices, device);
        }
        gpu_choice_narrow(host, &free_devices, taken.count);
        vector_each (device, &free_devices)
            arena_push(arena, &alloc->gpus, *device);
    }
}

/* A division says into how many parts of one name each GPU of a group is divided. */
struct gpu_division {
    uint64_t parts;
    const char *type; /* The type under which the node offers those parts. */
};

/* Parts are divided evenly among the GPUs of their type, or among all the GPUs if they have no type. Where a
 * node declares no mps, its mps counts per cent of a GPU. */
static struct gpu_division division_of(const struct host *host, struct gpu_group group, const char *name)
{
    const gres_vector *offered = &host->hardware->gres;
    struct gpu_division division = { text_equal(name, "mps") && !gres_count(offered, name, NULL) ? 100 : 0 };
    vector_each (gres, offered) {
        if (text_equal(gres->name, name) && group.gres->count &&
            gres_suits(group.gres, &(struct gres){ "gpu", gres->type, 0 }))
            division =
                (struct gpu_division){ gres->count / gres_count(offered, "gpu", gres->type), gres->type };
    }
    return division;
}

static uint64_t size_of(const struct host *host, uint32_t device)
{
    uint64_t bytes = host_gpu_memory_bytes(host, device);
    return bytes ? bytes : NOMINAL_BYTES;
}

static uint64_t scale(uint64_t amount, uint64_t part, uint64_t whole)
{
    return (uint64_t)((__uint128_t)amount * part / whole);
}

static struct gpu_group group_with(const struct host *host, uint32_t device)
{
    struct gpu_group group = { 0 };
    while (device >= group.end && next_group(host, &group))
        continue;
    return group;
}

static uint64_t bytes_held(const struct host *host, const struct node_alloc *alloc, uint32_t device)
{
    if (alloc->gpu_memory_bytes && host_gpu_memory_bytes(host, device))
        return alloc->gpu_memory_bytes;
    vector_each (gres, &alloc->gres) {
        uint64_t parts =
            gres_is_gpu_part(gres) ? division_of(host, group_with(host, device), gres->name).parts : 0;
        if (parts)
            return scale(size_of(host, device), gres->count, parts);
    }
    return size_of(host, device);
}

/* Returns the bytes that are free on each device. The caller frees the array. */
static uint64_t *free_bytes_of(const struct host *host, enum capacity_basis basis)
{
    uint64_t count = gres_count(&host->hardware->gres, "gpu", NULL), *bytes = xcalloc(count, sizeof *bytes);
    for (uint32_t device = 0; device < count; device++)
        bytes[device] = size_of(host, device);
    if (basis < CAPACITY_FREE)
        return bytes;
    list_each (link, &host->node_uses) {
        const struct node_alloc *alloc = CONTAINER_OF(link, struct node_use, link)->alloc;
        for (size_t i = 0; i < alloc->gpus.count; i++) {
            uint32_t device = host_gpu_of(host, alloc, i);
            if (device < count)
                bytes[device] = amount_less(bytes[device], bytes_held(host, alloc, device));
        }
    }
    return bytes;
}

uint32_t gpu_capacity_free_thousandths(const struct host *host, uint32_t device)
{
    if (!host->used_gpus[device])
        return WHOLE_GPU;
    if (!host->share_counts[device] || !host_gpu_is_open(host, device))
        return 0;
    AUTO_FREE uint64_t *free_bytes = free_bytes_of(host, CAPACITY_FREE);
    return (uint32_t)scale(WHOLE_GPU, free_bytes[device], size_of(host, device));
}

/* Works out the share that the device would give. Returns false if the device has no room. A share by memory
 * takes all of a GPU whose memory is unknown, because nothing could be promised to a neighbour there. */
static bool size_share(const struct host *host, uint32_t device, const struct gpu_need *need, uint64_t parts,
                       uint64_t free_bytes, struct gpu_share *share)
{
    uint64_t size = size_of(host, device);
    bool is_sized = host_gpu_memory_bytes(host, device);
    uint64_t asked = need->parts ? need->parts->count : is_sized ? need->memory_bytes : size;
    uint64_t whole = need->parts ? parts : size;
    if (!asked || asked > whole)
        return false;
    uint64_t bytes = MAX(scale(size, asked, whole), 1);
    *share =
        (struct gpu_share){ device, (uint32_t)MAX(scale(WHOLE_GPU, asked, whole), 1), is_sized ? bytes : 0,
                            (uint32_t)scale(WHOLE_GPU, amount_less(free_bytes, bytes), size),
                            free_bytes == size };
    return bytes <= free_bytes;
}

bool gpu_capacity_find_share(const struct demand *demand, const struct host *host, enum capacity_basis basis,
                             const struct window *window, struct gpu_share *share)
{
    struct gpu_need need = gpu_need_of(demand);
    AUTO_FREE uint64_t *free_bytes = NULL;
    uint64_t least_free = UINT64_MAX;
    bool found = false;
    for (struct gpu_group group = { 0 }; next_group_of(host, need.type, &group);) {
        uint64_t parts = need.parts ? division_of(host, group, need.parts->name).parts : 0;
        uint64_t unplanned = unplanned_thousandths(host, group, basis, window);
        free_bytes = free_bytes ? free_bytes : free_bytes_of(host, basis);
        for (uint32_t device = group.first; device < group.end; device++) {
            struct gpu_share next;
            if (!free_bytes[device] || !could_serve(host, device, &need, basis) ||
                !size_share(host, device, &need, parts, free_bytes[device], &next) ||
                next.thousandths > unplanned)
                continue;
            if (found &&
                (next.opens_gpu != share->opens_gpu ? next.opens_gpu : free_bytes[device] >= least_free))
                continue;
            *share = next;
            least_free = free_bytes[device];
            found = true;
        }
    }
    return found;
}

uint64_t gpu_capacity_parts(const struct host *host, const struct gres *wanted, enum capacity_basis basis,
                            const struct window *window)
{
    AUTO_FREE uint64_t *free_bytes = free_bytes_of(host, basis);
    uint64_t most = 0;
    for (struct gpu_group group = { 0 }; next_group_of(host, wanted->type, &group);) {
        uint64_t parts = division_of(host, group, wanted->name).parts;
        uint64_t unplanned =
            scale(parts, MIN(unplanned_thousandths(host, group, basis, window), WHOLE_GPU), WHOLE_GPU);
        for (uint32_t device = group.first; parts && device < group.end; device++) {
            /* A share's bytes are rounded down, so a count of parts fits if all but its last byte does. */
            uint64_t size = size_of(host, device),
                     left = (uint64_t)(((__uint128_t)(free_bytes[device] + 1) * parts - 1) / size);
            if (could_serve(host, device, &(struct gpu_need){ 0 }, basis))
                most = MAX(most, MIN(left, unplanned));
        }
    }
    return most;
}

uint64_t gpu_capacity_largest_bytes(const struct host *host, const char *type)
{
    uint64_t largest = 0;
    for (struct gpu_group group = { 0 }; next_group_of(host, type, &group);) {
        for (uint32_t device = group.first; device < group.end; device++)
            largest = MAX(largest, host_gpu_memory_bytes(host, device));
    }
    return largest;
}

void gpu_capacity_pick_share(struct arena *arena, const struct demand *demand, const struct host *host,
                             enum capacity_basis basis, const struct window *window, struct node_alloc *alloc)
{
    struct gpu_share share;
    if (!gpu_capacity_find_share(demand, host, basis, window, &share))
        return;
    arena_push(arena, &alloc->gpus, share.device);
    alloc->gpu_thousandths = share.thousandths;
    alloc->gpu_memory_bytes = share.memory_bytes;
    const struct gres *parts = resources_gpu_parts(demand->asked);
    if (parts)
        arena_push(arena, &alloc->gres,
                   (struct gres){ parts->name,
                                  division_of(host, group_with(host, share.device), parts->name).type,
                                  parts->count });
}
