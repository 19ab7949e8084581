#include "core/lifecycle/step_layout.h"

#include "base/hostlist.h"
#include "base/map.h"
#include "base/size.h"
#include "base/text.h"
#include "model/limits.h"
#include "model/step_layout.h"

#include <string.h>

/* One of the job's nodes, as a step finds it. */
struct room {
    const struct node_alloc *alloc;
    uint32_t free_cpus;
    uint64_t free_memory_bytes;
    u32_vector free_gpus;
    uint32_t times_named;
    bool excluded, chosen;
    uint32_t capacity, tasks;
};

struct layout {
    const struct step_request *request;
    const struct resources *asked;
    struct arena *arena;
    VECTOR(struct room) capacities;
    struct map capacities_by_node;
    uint32_t named;
};

static bool asks_for_gpus(const struct resources *asked)
{
    return asked->gpus || asked->gpus_per_node || asked->gpus_per_task;
}

static bool asks_for_memory(const struct resources *asked)
{
    return asked->memory.basis != MEMORY_NONE && asked->memory.basis != MEMORY_WHOLE_NODE;
}

static uint32_t cpus_per_task(const struct resources *asked)
{
    return MAX(asked->cpus_per_task, 1);
}

static void drop_gpu(u32_vector *gpus, uint32_t gpu)
{
    size_t kept = 0;
    vector_each (each, gpus) {
        if (*each != gpu)
            gpus->items[kept++] = *each;
    }
    gpus->count = kept;
}

static void subtract_step(struct layout *layout, const struct job_step *step)
{
    vector_each (alloc, &step->node_allocs) {
        struct room *room = map_get_text(&layout->capacities_by_node, alloc->node);
        if (!room || alloc->released)
            continue;
        if (step->takes_cpus)
            room->free_cpus -= MIN(alloc->cpus, room->free_cpus);
        if (step->takes_memory)
            room->free_memory_bytes -= MIN(alloc->memory_bytes, room->free_memory_bytes);
        for (size_t i = 0; step->takes_gpus && i < alloc->gpus.count; i++)
            drop_gpu(&room->free_gpus, alloc->gpus.items[i]);
    }
}

static void list_capacities(struct layout *layout, const struct allocation *run)
{
    vector_each (alloc, &run->node_allocs) {
        u32_vector gpus = { 0 };
        vector_each (gpu, &alloc->gpus)
            arena_push(layout->arena, &gpus, *gpu);
        bool passed_over = alloc - run->node_allocs.items < maybe_or(layout->request->relative, 0);
        arena_push(layout->arena, &layout->capacities,
                   (struct room){ alloc, alloc->cpus, alloc->memory_bytes, gpus,
                                  .excluded = alloc->released || alloc->leaving || passed_over });
    }
    vector_each (room, &layout->capacities)
        map_put_text(&layout->capacities_by_node, room->alloc->node, room);
}

static bool apply_node_lists(struct layout *layout, struct error *err)
{
    string_vector named = { 0 }, excluded = { 0 };
    if (!hostlist_expand(layout->arena, text_or(layout->asked->nodelist, ""), &named, err) ||
        !hostlist_expand(layout->arena, text_or(layout->asked->exclude, ""), &excluded, err))
        return false;
    vector_each (name, &excluded) {
        struct room *room = map_get_text(&layout->capacities_by_node, *name);
        if (room)
            room->excluded = true;
    }
    vector_each (name, &named) {
        struct room *room = map_get_text(&layout->capacities_by_node, *name);
        if (!room || room->excluded)
            return error_set(err, ERR_NO_FIT,
                             "node %.80s is not one that this step can have; choose from $SLURM_JOB_NODELIST",
                             *name);
        layout->named += !room->times_named++;
    }
    return true;
}

/* How many of the step's tasks the room could hold. */
static uint32_t capacity_of(const struct layout *layout, const struct room *room)
{
    const struct resources *asked = layout->asked;
    bool wants_all = !layout->request->exact;
    if (room->excluded || !room->free_cpus || (wants_all && room->free_cpus < room->alloc->cpus) ||
        room->free_gpus.count < asked->gpus_per_node)
        return 0;
    uint64_t most = asked->overcommit ? LIMIT_TASKS_PER_NODE : room->free_cpus / cpus_per_task(asked);
    if (asked->tasks_per_node)
        most = MIN(most, asked->tasks_per_node);
    if (asked->gpus_per_task)
        most = MIN(most, room->free_gpus.count / asked->gpus_per_task);
    if (room->alloc->memory_bytes && asked->memory.basis == MEMORY_PER_NODE &&
        asked->memory.bytes > room->free_memory_bytes)
        return 0;
    if (room->alloc->memory_bytes && asked->memory.basis == MEMORY_PER_CPU && asked->memory.bytes &&
        !asked->overcommit)
        most = MIN(most, room->free_memory_bytes / asked->memory.bytes / cpus_per_task(asked));
    return (uint32_t)most;
}

static uint64_t tasks_wanted(const struct resources *asked, uint32_t nodes)
{
    if (asked->tasks)
        return asked->tasks;
    if (asked->tasks_per_gpu && asks_for_gpus(asked))
        return (uint64_t)asked->tasks_per_gpu * resources_gpu_count(asked, nodes);
    return (uint64_t)nodes * MAX(asked->tasks_per_node, 1);
}

/* As in Slurm, a step that gives its tasks' size and not their number has as many as fit. */
static bool fills_its_nodes(const struct resources *asked)
{
    return asked->cpus_per_task && !asked->tasks && !asked->tasks_per_node && !asked->tasks_per_gpu &&
           !asked->overcommit;
}

struct choice {
    uint32_t nodes;
    uint64_t capacity, gpus;
};

static void choose(struct choice *choice, struct room *room)
{
    room->chosen = true;
    *choice = (struct choice){ choice->nodes + 1, choice->capacity + room->capacity,
                               choice->gpus + room->free_gpus.count };
}

static bool suffices(const struct choice *choice, const struct resources *asked)
{
    return choice->nodes && choice->capacity >= tasks_wanted(asked, choice->nodes) &&
           choice->gpus >= asked->gpus;
}

static int compare_roominess(const void *a, const void *b)
{
    const struct room *first = *(struct room *const *)a, *second = *(struct room *const *)b;
    if (first->capacity != second->capacity)
        return COMPARE(second->capacity, first->capacity);
    if (first->free_gpus.count != second->free_gpus.count)
        return COMPARE(second->free_gpus.count, first->free_gpus.count);
    return COMPARE(first, second);
}

/* Takes the named nodes, and then others in the job's order, or with `roomiest`, the largest first. */
static bool choose_capacities(struct layout *layout, bool roomiest, struct choice *choice)
{
    const struct resources *asked = layout->asked;
    uint32_t least = MAX(asked->min_nodes, layout->named), most = asked->max_nodes;
    if (!most)
        most = least ? least : UINT32_MAX;
    most = MIN(MAX(most, least), asked->tasks ? asked->tasks : UINT32_MAX);
    /* As many as it may have, if it gave a range, or said nothing at all. */
    bool greedy = asked->max_nodes || !asked->tasks;

    VECTOR(struct room *) others = { 0 };
    *choice = (struct choice){ 0 };
    vector_each (room, &layout->capacities) {
        room->chosen = false;
        if (room->times_named && !room->capacity)
            return false;
        if (room->times_named)
            choose(choice, room);
        else if (room->capacity >= (asked->tasks ? 1 : MAX(asked->tasks_per_node, 1)))
            arena_push(layout->arena, &others, room);
    }
    if (roomiest)
        vector_sort(&others, compare_roominess);
    vector_each (room, &others) {
        if (choice->nodes < most && (greedy || choice->nodes < least || !suffices(choice, asked)))
            choose(choice, *room);
    }
    return choice->nodes >= MIN(least, most) && choice->nodes <= most && suffices(choice, asked);
}

/* Tasks go round the nodes whatever the distribution, which only settles their ranks. So uneven nodes fill
 * evenly, as under Slurm. */
static void deal_tasks(struct layout *layout, uint64_t tasks, uint32_t nodes)
{
    const struct step_request *request = layout->request;
    uint32_t hand = request->distribution == DISTRIBUTION_PLANE ? MAX(request->plane_size, 1) : 1;
    /* With overcommit, every CPU gets a task before any gets a second. */
    for (bool crowd = !layout->asked->overcommit; tasks;) {
        uint64_t before = tasks;
        vector_each (room, &layout->capacities) {
            if (!room->chosen)
                continue;
            uint32_t most = crowd
                                ? room->capacity
                                : MIN(room->capacity, MAX(room->free_cpus / cpus_per_task(layout->asked), 1));
            nodes -= !room->tasks; /* Each of the nodes still to come is owed a task. */
            uint32_t dealt = (uint32_t)MIN(MIN(hand, most - MIN(room->tasks, most)), tasks - nodes);
            room->tasks += dealt;
            tasks -= dealt;
        }
        crowd |= tasks == before;
    }
}

static bool place_as_listed(struct layout *layout)
{
    vector_each (room, &layout->capacities) {
        room->tasks = room->times_named;
        if (room->tasks > room->capacity)
            return false;
    }
    return layout->named > 0;
}

static bool place_tasks(struct layout *layout)
{
    vector_each (room, &layout->capacities)
        room->capacity = capacity_of(layout, room);
    if (layout->request->distribution == DISTRIBUTION_ARBITRARY)
        return place_as_listed(layout);
    struct choice choice;
    if (!choose_capacities(layout, false, &choice) && !choose_capacities(layout, true, &choice))
        return false;
    uint64_t tasks =
        fills_its_nodes(layout->asked) ? choice.capacity : tasks_wanted(layout->asked, choice.nodes);
    if (tasks >= choice.nodes)
        deal_tasks(layout, tasks, choice.nodes);
    return tasks >= choice.nodes;
}

static uint32_t gpus_for(const struct layout *layout, const struct room *room)
{
    return MAX(layout->asked->gpus_per_node, layout->asked->gpus_per_task * room->tasks);
}

/* GPUs that were asked for in all go round the nodes too. */
static void deal_gpus(const struct layout *layout, struct job_step *step)
{
    uint32_t dealt = 0;
    vector_each (alloc, &step->node_allocs)
        dealt += (uint32_t)alloc->gpus.count;
    for (uint32_t before = UINT32_MAX; dealt < layout->asked->gpus && dealt != before;) {
        before = dealt;
        vector_each (alloc, &step->node_allocs) {
            const struct room *room = map_get_text(&layout->capacities_by_node, alloc->node);
            if (dealt < layout->asked->gpus && alloc->gpus.count < room->free_gpus.count) {
                alloc->gpus.count++;
                dealt++;
            }
        }
    }
}

static void make_allocs(const struct layout *layout, struct job_step *step)
{
    const struct resources *asked = layout->asked;
    vector_each (room, &layout->capacities) {
        if (!room->tasks)
            continue;
        struct node_alloc alloc = { room->alloc->node, room->tasks, room->alloc->cpus,
                                    room->alloc->memory_bytes, room->alloc->gpus };
        uint32_t task_cpus = (uint32_t)MIN((uint64_t)room->tasks * cpus_per_task(asked), room->free_cpus);
        if (layout->request->exact)
            alloc.cpus = task_cpus;
        if (asks_for_gpus(asked))
            alloc.gpus = (u32_vector){ room->free_gpus.items, gpus_for(layout, room) };
        arena_push(layout->arena, &step->node_allocs, alloc);
    }
    deal_gpus(layout, step);
    vector_each (alloc, &step->node_allocs) {
        uint64_t bytes = memory_request_bytes(asked->memory, alloc->cpus, alloc->gpus.count, 0);
        if (asks_for_memory(asked) && bytes)
            alloc->memory_bytes = alloc->memory_bytes ? MIN(bytes, alloc->memory_bytes) : bytes;
        if (alloc->gpus.count)
            arena_push(layout->arena, &alloc->gres,
                       (struct gres){ "gpu", asked->gpu_type, alloc->gpus.count });
    }
}

static bool explain_unsatisfiable(const struct layout *layout, struct error *err)
{
    const struct resources *asked = layout->asked;
    uint32_t nodes = 0;
    uint64_t cpus = 0, gpus = 0, memory_bytes = 0;
    vector_each (room, &layout->capacities) {
        if (room->excluded)
            continue;
        nodes++;
        cpus += room->alloc->cpus;
        gpus += room->alloc->gpus.count;
        memory_bytes = MAX(memory_bytes, room->alloc->memory_bytes);
    }
    const char *cure = "ask for less, or for more in the job";
    uint32_t wanted_nodes =
        MIN(MAX(MAX(asked->min_nodes, layout->named), 1), asked->tasks ? asked->tasks : UINT32_MAX);
    uint64_t tasks = tasks_wanted(asked, wanted_nodes);
    uint64_t wanted_gpus =
        MAX(MAX(asked->gpus, (uint64_t)asked->gpus_per_node * wanted_nodes), asked->gpus_per_task * tasks);
    uint64_t wanted_bytes = memory_request_bytes(
        asked->memory, number_divide_up(tasks, MAX(nodes, 1)) * cpus_per_task(asked), 0, 0);
    if (wanted_nodes > nodes)
        return error_set(err, ERR_NODE_COUNT, "the step asks for %u node%s, and can have %u; %s",
                         wanted_nodes, text_plural(wanted_nodes), nodes, cure);
    if (wanted_gpus > gpus)
        return error_set(err, ERR_GRES,
                         "the step asks for %" PRIu64 " GPU%s, and its job has %" PRIu64 "; %s", wanted_gpus,
                         text_plural(wanted_gpus), gpus, cure);
    /* Memory that goes with each CPU runs short whenever the CPUs do, and they are the cause. */
    bool has_cpus = asked->overcommit || tasks * cpus_per_task(asked) <= cpus;
    if (has_cpus && memory_bytes && wanted_bytes > memory_bytes)
        return error_set(err, ERR_MEMORY_LIMIT, "the step asks for %s on a node, and its job has %s; %s",
                         size_text(wanted_bytes).text, size_text(memory_bytes).text, cure);
    return error_set(err, ERR_STEP_TOO_LARGE,
                     "%" PRIu64 " task%s of %u CPU%s cannot be laid out as asked on the job's %" PRIu64
                     " CPU%s in %u node%s; %s, or add --overcommit",
                     tasks, text_plural(tasks), cpus_per_task(asked), text_plural(cpus_per_task(asked)), cpus,
                     text_plural(cpus), nodes, text_plural(nodes), cure);
}

static bool try_layout(const struct allocation *run, const struct step_request *request, bool beside_others,
                       struct arena *arena, struct job_step *step, struct error *err)
{
    struct layout layout = { request, &request->resources, arena };
    list_capacities(&layout, run);
    for (size_t i = 0; beside_others && i < run->steps.count; i++)
        subtract_step(&layout, &run->steps.items[i]);
    bool fits =
        apply_node_lists(&layout, err) && (place_tasks(&layout) || explain_unsatisfiable(&layout, err));
    if (fits)
        make_allocs(&layout, step);
    map_free(&layout.capacities_by_node, NULL);
    return fits;
}

bool step_layout_make(const struct allocation *run, const struct step_request *request, struct arena *arena,
                      struct job_step *step, struct error *err)
{
    struct job_step alone = { 0 };
    if (!try_layout(run, request, false, arena, &alone, err))
        return false;
    step->takes_cpus = !request->overlap;
    step->takes_memory = !request->overlap && asks_for_memory(&request->resources);
    step->takes_gpus = !request->overlap && asks_for_gpus(&request->resources);
    if (request->overlap || !run->steps.count) {
        step->node_allocs = alone.node_allocs;
        return true;
    }
    /* A step that would take every node or CPU gets no fewer for coming at a busy time. */
    struct step_request same = *request;
    if (!same.resources.tasks && !same.resources.min_nodes)
        same.resources.min_nodes = (uint32_t)alone.node_allocs.count;
    if (fills_its_nodes(&same.resources))
        same.resources.tasks = (uint32_t)step_task_count(&alone);
    return try_layout(run, &same, true, arena, step, err) ||
           error_set(err, ERR_BUSY,
                     "the job's other steps hold what this one needs; wait for them, or add --overlap");
}
