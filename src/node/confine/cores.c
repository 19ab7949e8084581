#include "node/confine/cores.h"

#include "base/number.h"

#include <assert.h>

cpu_unit_vector cores_split(struct arena *arena, const cpu_unit_vector *cores)
{
    cpu_unit_vector cpus = { 0 };
    vector_each (core, cores) {
        vector_each (thread, &core->threads) {
            struct cpu_unit cpu = *core;
            cpu.threads = (u32_vector){ .items = thread, .count = 1 };
            arena_push(arena, &cpus, cpu);
        }
    }
    return cpus;
}

struct thread_set cores_threads(const cpu_unit_vector *cpus)
{
    struct thread_set threads = { 0 };
    vector_each (cpu, cpus)
        thread_set_add_all(&threads, &cpu->threads);
    return threads;
}

uint32_t cores_count(const cpu_unit_vector *cpus)
{
    uint32_t count = 0;
    vector_each (cpu, cpus)
        count += cpu == cpus->items || cpu->core != cpu[-1].core;
    return count;
}

struct choice {
    const cpu_unit_vector *cpus;
    const uint32_t *holders;
    const struct core_request *request;
    bool *taken;
    uint32_t left;
    uint32_t max_holders; /* A CPU counts as free if no more than this many jobs hold it. */
    struct maybe socket;  /* The socket of the CPU that was taken last. */
};

/* A range of adjacent CPUs that are in one NUMA node, or in one core. */
struct cpu_range {
    size_t first, end;
    uint32_t free, taken;
};

static bool is_free(const struct choice *choice, size_t cpu)
{
    return !choice->taken[cpu] && choice->holders[cpu] <= choice->max_holders;
}

static struct cpu_range range_at(const struct choice *choice, size_t first, bool of_core)
{
    const struct cpu_unit *cpus = choice->cpus->items;
    struct cpu_range cpu_range = { first, first };
    for (size_t i = first;
         i < choice->cpus->count && cpus[i].numa_node == cpus[first].numa_node &&
         cpus[i].socket == cpus[first].socket && (!of_core || cpus[i].core == cpus[first].core);
         cpu_range.end = ++i) {
        cpu_range.free += is_free(choice, i);
        cpu_range.taken += choice->taken[i];
    }
    return cpu_range;
}

/* Scores a NUMA node, and higher is better. A job that fits takes the node with the fewest free CPUs, which
 * leaves the emptier nodes for large jobs. */
static int64_t score(const struct choice *choice, struct cpu_range node)
{
    const struct cpu_unit *first = &choice->cpus->items[node.first];
    if (choice->request->spread)
        return (int64_t)(THREAD_SET_SIZE - node.taken) * THREAD_SET_SIZE + node.free;
    bool is_near = thread_set_has(&choice->request->near, first->threads.items[0]);
    bool same_socket = choice->socket.set && choice->socket.value == first->socket;
    bool fits = node.free >= choice->left;
    return (int64_t)(is_near * 4 + fits * 2 + same_socket) * 2 * THREAD_SET_SIZE +
           (fits ? THREAD_SET_SIZE - node.free : node.free);
}

static struct cpu_range best_node(const struct choice *choice)
{
    struct cpu_range best = { 0 };
    for (struct cpu_range node = { 0 }; node.end < choice->cpus->count;) {
        node = range_at(choice, node.end, false);
        if (node.free && (!best.free || score(choice, node) > score(choice, best)))
            best = node;
    }
    return best;
}

/* Where threads count as CPUs, whole cores are taken first, and an odd thread comes from a core that is
 * already partly taken. */
static struct cpu_range best_core(const struct choice *choice, struct cpu_range node)
{
    struct cpu_range best = { 0 };
    for (struct cpu_range core = { .end = node.first }; core.end < node.end;) {
        core = range_at(choice, core.end, true);
        uint32_t gain = MIN(core.free, choice->left), best_gain = MIN(best.free, choice->left);
        if (gain > best_gain || (gain == best_gain && core.free < best.free))
            best = core;
    }
    return best;
}

static void take_core(struct choice *choice, struct cpu_range core)
{
    for (size_t i = core.first; i < core.end && choice->left; i++) {
        if (is_free(choice, i)) {
            choice->taken[i] = true;
            choice->left--;
            choice->socket = maybe_of(choice->cpus->items[i].socket);
        }
    }
}

cpu_unit_vector cores_choose(struct arena *arena, const cpu_unit_vector *cpus, const uint32_t *holders,
                             const struct core_request *request)
{
    struct choice choice = { cpus, holders, request, arena_alloc(arena, cpus->count + 1),
                             (uint32_t)MIN(request->count, cpus->count) };
    while (choice.left) {
        struct cpu_range node = best_node(&choice);
        if (!node.free)
            choice.max_holders++;
        for (struct cpu_range core; choice.left && (core = best_core(&choice, node)).free;) {
            take_core(&choice, core);
            if (request->spread)
                break;
        }
    }
    cpu_unit_vector chosen = { 0 };
    for (size_t i = 0; i < cpus->count; i++) {
        struct cpu_unit cpu = cpus->items[i];
        if (request->threads_per_core)
            cpu.threads =
                (u32_vector){ cpu.threads.items, MIN(cpu.threads.count, request->threads_per_core) };
        if (choice.taken[i])
            arena_push(arena, &chosen, cpu);
    }
    return chosen;
}

static bool share_binding_unit(const struct cpu_unit *a, const struct cpu_unit *b, enum bind_kind kind)
{
    return kind == BIND_SOCKETS      ? a->socket == b->socket
           : kind == BIND_NUMA_NODES ? a->numa_node == b->numa_node
           : kind == BIND_CORES      ? a->core == b->core
                                     : a == b;
}

/* Reorders CPUs so that each of their sockets, or each of their cores, gives some in its turn. */
static void interleave(struct arena *arena, cpu_unit_vector cpus, enum bind_kind unit,
                       enum cpu_distribution distribution, size_t cpus_per_task)
{
    if (distribution == CPUS_IN_BLOCKS)
        return;
    size_t per_turn = distribution == CPUS_CYCLIC ? cpus_per_task : 1, placed = 0;
    const struct cpu_unit *before = arena_copy(arena, cpus.items, cpus.count * sizeof *cpus.items);
    /* What is left of a unit after its last whole turn comes last, so that no earlier task is split. */
    bool *is_placed = arena_alloc(arena, cpus.count);
    for (size_t earlier = SIZE_MAX, dealt = 0; placed != earlier; dealt += per_turn) {
        earlier = placed;
        for (size_t first = 0, end = 0; first < cpus.count; first = end) {
            while (end < cpus.count && share_binding_unit(&before[first], &before[end], unit))
                end++;
            for (size_t i = first + dealt; first + dealt + per_turn <= end && i < first + dealt + per_turn;
                 i++) {
                cpus.items[placed++] = before[i];
                is_placed[i] = true;
            }
        }
    }
    for (size_t i = 0; i < cpus.count; i++) {
        if (!is_placed[i])
            cpus.items[placed++] = before[i];
    }
}

/* Returns the step's CPUs in the order in which tasks take them. */
static cpu_unit_vector order_for_tasks(struct arena *arena, const struct task_cores *layout,
                                       size_t cpus_per_task)
{
    cpu_unit_vector cpus = *layout->step;
    cpus.items = arena_copy(arena, cpus.items, cpus.count * sizeof *cpus.items);
    for (size_t first = 0, end = 0; first < cpus.count; first = end) {
        while (end < cpus.count && cpus.items[end].socket == cpus.items[first].socket)
            end++;
        interleave(arena, (cpu_unit_vector){ cpus.items + first, end - first, 0 }, BIND_CORES,
                   layout->over_cores, cpus_per_task);
    }
    interleave(arena, cpus, BIND_SOCKETS, layout->over_sockets, cpus_per_task);
    return cpus;
}

/* Tasks take the step's CPUs in turn, and wrap around when there are more tasks than CPUs. */
static struct thread_set threads_by_place(const struct task_cores *layout, uint32_t index,
                                          enum bind_kind kind)
{
    const cpu_unit_vector *cpus = layout->step;
    size_t each =
        kind == BIND_AUTO && !layout->cpus_per_task ? cpus->count / layout->tasks : layout->cpus_per_task;
    each = MIN(MAX(each, 1), cpus->count);
    AUTO_ARENA struct arena arena = { 0 };
    cpu_unit_vector ordered = order_for_tasks(&arena, layout, each);
    struct thread_set threads = { 0 };
    for (size_t place = index * each; place < (index + 1) * each; place++) {
        const struct cpu_unit *own = &ordered.items[place % cpus->count];
        if (kind == BIND_THREADS) {
            thread_set_add(&threads, own->threads.items[place / cpus->count % own->threads.count]);
            continue;
        }
        vector_each (cpu, &ordered) {
            if (share_binding_unit(cpu, own, kind))
                thread_set_add_all(&threads, &cpu->threads);
        }
    }
    return threads;
}

static bool threads_by_list(const struct task_cores *layout, uint32_t index, struct thread_set *threads,
                            struct error *err)
{
    struct thread_set allowed = cores_threads(layout->job);
    *threads = (struct thread_set){ 0 };
    thread_set_add_all(threads, &layout->binding->list.items[index % layout->binding->list.count]);
    thread_set_intersect(threads, &allowed);
    AUTO_ARENA struct arena arena = { 0 };
    return thread_set_count(threads) ||
           error_set(err, ERR_INVALID,
                     "--cpu-bind names none of the job's CPUs on this node, which are %s; name those, or "
                     "use --cpu-bind=cores",
                     thread_set_list(&arena, &allowed));
}

bool cores_for_task(const struct task_cores *layout, uint32_t index, struct thread_set *threads,
                    struct error *err)
{
    enum bind_kind kind = layout->binding->kind;
    if (kind == BIND_LIST)
        return threads_by_list(layout, index, threads, err);
    size_t count = layout->step->count;
    assert(count && layout->tasks);
    bool divides = layout->cpus_per_task ? (size_t)layout->cpus_per_task * layout->tasks <= count
                                         : count % layout->tasks == 0;
    if (kind == BIND_NONE || (kind == BIND_AUTO && !divides))
        *threads = cores_threads(layout->step);
    else
        *threads = threads_by_place(layout, index, kind);
    return true;
}

cpu_unit_vector cores_resize(struct arena *arena, const cpu_unit_vector *cpus, const uint32_t *holders,
                             const u32_vector *threads, uint32_t count)
{
    struct thread_set own = { 0 };
    thread_set_add_all(&own, threads);
    cpu_unit_vector kept = { 0 };
    struct core_request more = { .near = own };
    vector_each (cpu, cpus) {
        struct cpu_unit used = *cpu;
        while (used.threads.count && !thread_set_has(&own, used.threads.items[used.threads.count - 1]))
            used.threads.count--;
        if (!used.threads.count || kept.count == count)
            continue;
        arena_push(arena, &kept, used);
        more.threads_per_core = (uint32_t)used.threads.count;
    }
    more.count = count - (uint32_t)kept.count;
    cpu_unit_vector added = more.count ? cores_choose(arena, cpus, holders, &more) : (cpu_unit_vector){ 0 };
    vector_each (cpu, &added)
        arena_push(arena, &kept, *cpu);
    return kept;
}

u32_vector cores_places(struct arena *arena, const cpu_unit_vector *cpus, const u32_vector *threads)
{
    struct thread_set own = { 0 };
    thread_set_add_all(&own, threads);
    u32_vector places = { 0 };
    vector_each (cpu, cpus) {
        if (thread_set_has(&own, cpu->threads.items[0]))
            arena_push(arena, &places, (uint32_t)(cpu - cpus->items));
    }
    return places;
}

u32_vector cores_number(struct arena *arena, const struct thread_set *taken, uint32_t total, uint32_t count)
{
    u32_vector numbers = { 0 };
    for (int shares = 0; shares < 2; shares++) {
        for (uint32_t number = 0; number < total && numbers.count < count; number++) {
            if (thread_set_has(taken, number) == shares)
                arena_push(arena, &numbers, number);
        }
    }
    return numbers;
}
