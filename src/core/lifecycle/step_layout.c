#include "core/lifecycle/step_layout.h"

#include "base/hostlist.h"
#include "base/map.h"
#include "base/size.h"
#include "base/text.h"
#include "model/limits.h"
#include "model/step_layout.h"

#include <string.h>

/* One of the job's nodes, with what is free there for a new step. */
struct step_node {
    const struct node_alloc *alloc;
    uint32_t free_cpus;
    uint64_t free_memory_bytes;
    uint32_t gpu_count; /* How many of the job's GPUs here are of the type that the step asks for. */
    u32_vector free_gpus;
    uint32_t times_named;
    bool excluded, chosen;
    uint32_t capacity, tasks;
};

struct layout {
    const struct step_request *request;
    const struct resources *asked;
    struct arena *arena;
    VECTOR(struct step_node) nodes;
    struct map nodes_by_name;
    uint32_t named;
};

static bool asks_for_gpus(const struct resources *asked)
{
    return asked->gpus || asked->gpus_per_node || asked->gpus_per_task || asked->tasks_per_gpu;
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
        struct step_node *node = map_get_text(&layout->nodes_by_name, alloc->node);
        if (!node || alloc->released)
            continue;
        if (step->takes_cpus)
            node->free_cpus -= MIN(alloc->cpus, node->free_cpus);
        if (step->takes_memory)
            node->free_memory_bytes -= MIN(alloc->memory_bytes, node->free_memory_bytes);
        for (size_t i = 0; step->takes_gpus && i < alloc->gpus.count; i++)
            drop_gpu(&node->free_gpus, alloc->gpus.items[i]);
    }
}

/* A node allocation lists its GPUs in the order of their types. A share has a GPU and no type. */
static u32_vector gpus_of_type(struct arena *arena, const struct node_alloc *alloc, const char *type)
{
    u32_vector gpus = { 0 };
    size_t next = 0;
    vector_each (gres, &alloc->gres) {
        for (uint64_t n = gres_is_gpu(gres) ? gres->count : 0; n && next < alloc->gpus.count; n--, next++) {
            if (gres_suits(gres, &(struct gres){ "gpu", type, 0 }))
                arena_push(arena, &gpus, alloc->gpus.items[next]);
        }
    }
    for (; next < alloc->gpus.count; next++)
        arena_push(arena, &gpus, alloc->gpus.items[next]);
    return gpus;
}

static void list_nodes(struct layout *layout, const struct allocation *allocation)
{
    vector_each (alloc, &allocation->node_allocs) {
        u32_vector gpus = gpus_of_type(layout->arena, alloc, layout->asked->gpu_type);
        bool passed_over = alloc - allocation->node_allocs.items < maybe_or(layout->request->relative, 0);
        arena_push(layout->arena, &layout->nodes,
                   (struct step_node){ alloc, alloc->cpus, alloc->memory_bytes, (uint32_t)gpus.count, gpus,
                                       .excluded = alloc->released || alloc->leaving || passed_over });
    }
    vector_each (node, &layout->nodes)
        map_put_text(&layout->nodes_by_name, node->alloc->node, node);
}

static bool apply_node_lists(struct layout *layout, struct error *err)
{
    string_vector named = { 0 }, excluded = { 0 };
    if (!hostlist_expand(layout->arena, text_or(layout->asked->nodelist, ""), &named, err) ||
        !hostlist_expand(layout->arena, text_or(layout->asked->exclude, ""), &excluded, err))
        return false;
    vector_each (name, &excluded) {
        struct step_node *node = map_get_text(&layout->nodes_by_name, *name);
        if (node)
            node->excluded = true;
    }
    vector_each (name, &named) {
        struct step_node *node = map_get_text(&layout->nodes_by_name, *name);
        if (!node || node->excluded)
            return error_set(err, ERR_NO_FIT,
                             "node %.80s is not one that this step can have; choose from $SLURM_JOB_NODELIST",
                             *name);
        layout->named += !node->times_named++;
    }
    return true;
}

/* Returns how many of the step's tasks the node could hold. */
static uint32_t capacity_of(const struct layout *layout, const struct step_node *node)
{
    const struct resources *asked = layout->asked;
    bool wants_all = !layout->request->exact;
    if (node->excluded || !node->free_cpus || (wants_all && node->free_cpus < node->alloc->cpus) ||
        node->free_gpus.count < asked->gpus_per_node)
        return 0;
    uint64_t max = asked->overcommit ? LIMIT_TASKS_PER_NODE : node->free_cpus / cpus_per_task(asked);
    if (asked->tasks_per_node)
        max = MIN(max, asked->tasks_per_node);
    if (asked->gpus_per_task)
        max = MIN(max, node->free_gpus.count / asked->gpus_per_task);
    if (asked->tasks_per_gpu)
        max = MIN(max, (asked->gpus_per_node ? asked->gpus_per_node : node->free_gpus.count) *
                           asked->tasks_per_gpu);
    if (node->alloc->memory_bytes && asked->memory.basis == MEMORY_PER_NODE &&
        asked->memory.bytes > node->free_memory_bytes)
        return 0;
    if (node->alloc->memory_bytes && asked->memory.basis == MEMORY_PER_CPU && asked->memory.bytes &&
        !asked->overcommit)
        max = MIN(max, node->free_memory_bytes / asked->memory.bytes / cpus_per_task(asked));
    return (uint32_t)max;
}

/* A step that gives only the tasks for each GPU uses all of the job's GPUs on its nodes. */
static bool fills_its_gpus(const struct resources *asked)
{
    return asked->tasks_per_gpu && !asked->tasks && !asked->tasks_per_node && !asked->gpus &&
           !asked->gpus_per_node;
}

/* `job_gpus` is the number of GPUs that the job has on those nodes. */
static uint64_t tasks_wanted(const struct resources *asked, uint32_t nodes, uint64_t job_gpus)
{
    return fills_its_gpus(asked) ? MAX(job_gpus, 1) * asked->tasks_per_gpu
                                 : resources_task_count(asked, nodes);
}

/* As in Slurm, a step that gives the CPUs per task but not the number of tasks gets as many tasks as fit. */
static bool fills_its_nodes(const struct resources *asked)
{
    return asked->cpus_per_task && !asked->tasks && !asked->tasks_per_node && !asked->tasks_per_gpu &&
           !asked->overcommit;
}

struct choice {
    uint32_t nodes;
    uint64_t capacity, free_gpus, job_gpus;
};

static void choose(struct choice *choice, struct step_node *node)
{
    node->chosen = true;
    *choice =
        (struct choice){ choice->nodes + 1, choice->capacity + node->capacity,
                         choice->free_gpus + node->free_gpus.count, choice->job_gpus + node->gpu_count };
}

static bool suffices(const struct choice *choice, const struct resources *asked)
{
    return choice->nodes && choice->capacity >= tasks_wanted(asked, choice->nodes, choice->job_gpus) &&
           choice->free_gpus >= asked->gpus;
}

static int compare_largest_first(const void *a, const void *b)
{
    const struct step_node *first = *(struct step_node *const *)a, *second = *(struct step_node *const *)b;
    if (first->capacity != second->capacity)
        return COMPARE(second->capacity, first->capacity);
    if (first->free_gpus.count != second->free_gpus.count)
        return COMPARE(second->free_gpus.count, first->free_gpus.count);
    return COMPARE(first, second);
}

/* Chooses the nodes that the step names, and then others. The others are taken in the job's order or, with
 * `largest_first`, by size. */
static bool choose_nodes(struct layout *layout, bool largest_first, struct choice *choice)
{
    const struct resources *asked = layout->asked;
    uint32_t min = MAX(asked->min_nodes, layout->named), max = asked->max_nodes;
    if (!max)
        max = min ? min : UINT32_MAX;
    max = MIN(MAX(max, min), asked->tasks ? asked->tasks : UINT32_MAX);
    /* A step that gave a range of nodes, or no task count, takes as many nodes as it may have. */
    bool greedy = asked->max_nodes || !asked->tasks;

    VECTOR(struct step_node *) others = { 0 };
    *choice = (struct choice){ 0 };
    vector_each (node, &layout->nodes) {
        node->chosen = false;
        if (node->times_named && !node->capacity)
            return false;
        if (node->times_named)
            choose(choice, node);
        else if (node->capacity >= (asked->tasks ? 1 : MAX(asked->tasks_per_node, 1)))
            arena_push(layout->arena, &others, node);
    }
    if (largest_first)
        vector_sort(&others, compare_largest_first);
    vector_each (node, &others) {
        if (choice->nodes < max && (greedy || choice->nodes < min || !suffices(choice, asked)))
            choose(choice, *node);
    }
    return choice->nodes >= MIN(min, max) && choice->nodes <= max && suffices(choice, asked);
}

/* Tasks go round the nodes in turn, so that uneven nodes fill evenly, as under Slurm. This is so for every
 * distribution, because the distribution decides only the tasks' ranks. A packed step of blocks fills each
 * node in its first turn. */
static void distribute_tasks(struct layout *layout, uint64_t tasks, uint32_t nodes)
{
    const struct step_request *request = layout->request;
    uint32_t batch_size = request->distribution == DISTRIBUTION_PLANE ? MAX(request->plane_size, 1) : 1;
    /* With --overcommit, every CPU gets one task before any CPU gets a second. */
    for (bool may_overcommit = !layout->asked->overcommit; tasks;) {
        uint64_t before = tasks;
        vector_each (node, &layout->nodes) {
            if (!node->chosen)
                continue;
            uint32_t max = may_overcommit
                               ? node->capacity
                               : MIN(node->capacity, MAX(node->free_cpus / cpus_per_task(layout->asked), 1));
            /* One task is kept back for each node that has none yet. */
            nodes -= !node->tasks;
            bool fills = request->packs && request->distribution == DISTRIBUTION_BLOCK &&
                         !(layout->asked->overcommit && may_overcommit);
            uint32_t given =
                (uint32_t)MIN(MIN(fills ? max : batch_size, max - MIN(node->tasks, max)), tasks - nodes);
            node->tasks += given;
            tasks -= given;
        }
        may_overcommit |= tasks == before;
    }
}

static bool place_as_listed(struct layout *layout)
{
    vector_each (node, &layout->nodes) {
        node->tasks = node->times_named;
        if (node->tasks > node->capacity)
            return false;
    }
    return layout->named > 0;
}

static bool place_tasks(struct layout *layout)
{
    vector_each (node, &layout->nodes)
        node->capacity = capacity_of(layout, node);
    if (layout->request->distribution == DISTRIBUTION_ARBITRARY)
        return place_as_listed(layout);
    struct choice choice;
    if (!choose_nodes(layout, false, &choice) && !choose_nodes(layout, true, &choice))
        return false;
    uint64_t tasks = fills_its_nodes(layout->asked)
                         ? choice.capacity
                         : tasks_wanted(layout->asked, choice.nodes, choice.job_gpus);
    if (tasks >= choice.nodes)
        distribute_tasks(layout, tasks, choice.nodes);
    return tasks >= choice.nodes;
}

static uint32_t gpus_for(const struct layout *layout, const struct step_node *node)
{
    return (uint32_t)MAX(layout->asked->gpus_per_node, resources_gpus_of_tasks(layout->asked, node->tasks));
}

/* GPUs that were requested as a total, with --gpus, also go round the nodes in turn. */
static void distribute_gpus(const struct layout *layout, struct job_step *step)
{
    uint32_t given = 0;
    vector_each (alloc, &step->node_allocs)
        given += (uint32_t)alloc->gpus.count;
    for (uint32_t before = UINT32_MAX; given < layout->asked->gpus && given != before;) {
        before = given;
        vector_each (alloc, &step->node_allocs) {
            const struct step_node *node = map_get_text(&layout->nodes_by_name, alloc->node);
            if (given < layout->asked->gpus && alloc->gpus.count < node->free_gpus.count) {
                alloc->gpus.count++;
                given++;
            }
        }
    }
}

/* Records the step's GPUs among its counted resources. A step in a job that has a share has that share. */
static void count_gpus(const struct layout *layout, struct node_alloc *alloc)
{
    const struct step_node *node = map_get_text(&layout->nodes_by_name, alloc->node);
    alloc->gpu_thousandths = node->alloc->gpu_thousandths;
    alloc->gpu_memory_bytes = node->alloc->gpu_memory_bytes;
    vector_each (gres, &node->alloc->gres) {
        if (gres_is_gpu_part(gres))
            arena_push(layout->arena, &alloc->gres, *gres);
    }
    if (!alloc->gpu_thousandths)
        arena_push(layout->arena, &alloc->gres,
                   (struct gres){ "gpu", layout->asked->gpu_type, alloc->gpus.count });
}

static void make_allocs(const struct layout *layout, struct job_step *step)
{
    const struct resources *asked = layout->asked;
    vector_each (node, &layout->nodes) {
        if (!node->tasks)
            continue;
        struct node_alloc alloc = { node->alloc->node, node->tasks, node->alloc->cpus,
                                    node->alloc->memory_bytes, node->alloc->gpus };
        uint32_t task_cpus = (uint32_t)MIN((uint64_t)node->tasks * cpus_per_task(asked), node->free_cpus);
        if (layout->request->exact)
            alloc.cpus = task_cpus;
        if (asks_for_gpus(asked) || layout->request->without_gpus)
            alloc.gpus = (u32_vector){ node->free_gpus.items, gpus_for(layout, node) };
        arena_push(layout->arena, &step->node_allocs, alloc);
    }
    distribute_gpus(layout, step);
    vector_each (alloc, &step->node_allocs) {
        uint64_t bytes = memory_request_bytes(asked->memory, alloc->cpus, alloc->gpus.count, 0);
        if (asks_for_memory(asked) && bytes)
            alloc->memory_bytes = alloc->memory_bytes ? MIN(bytes, alloc->memory_bytes) : bytes;
        if (alloc->gpus.count)
            count_gpus(layout, alloc);
    }
}

static bool explain_unsatisfiable(const struct layout *layout, struct error *err)
{
    const struct resources *asked = layout->asked;
    uint32_t nodes = 0;
    uint64_t cpus = 0, gpus = 0, memory_bytes = 0;
    vector_each (node, &layout->nodes) {
        if (node->excluded)
            continue;
        nodes++;
        cpus += node->alloc->cpus;
        gpus += node->gpu_count;
        memory_bytes = MAX(memory_bytes, node->alloc->memory_bytes);
    }
    const char *advice = "ask for less, or for more in the job";
    uint32_t wanted_nodes =
        MIN(MAX(MAX(asked->min_nodes, layout->named), 1), asked->tasks ? asked->tasks : UINT32_MAX);
    uint64_t tasks = tasks_wanted(asked, wanted_nodes, gpus);
    uint64_t wanted_gpus = MAX(MAX(asked->gpus, (uint64_t)asked->gpus_per_node * wanted_nodes),
                               resources_gpus_of_tasks(asked, tasks));
    uint64_t wanted_bytes = memory_request_bytes(
        asked->memory, number_divide_up(tasks, MAX(nodes, 1)) * cpus_per_task(asked), 0, 0);
    if (wanted_nodes > nodes)
        return error_set(err, ERR_NODE_COUNT, "the step asks for %u node%s, and can have %u; %s",
                         wanted_nodes, text_plural(wanted_nodes), nodes, advice);
    if (wanted_gpus > gpus)
        return error_set(err, ERR_GRES,
                         "the step asks for %" PRIu64 " GPU%s%s%.40s, and its job has %" PRIu64 "; %s",
                         wanted_gpus, text_plural(wanted_gpus), asked->gpu_type ? " of type " : "",
                         text_or(asked->gpu_type, ""), gpus, advice);
    /* Memory that is requested per CPU runs short whenever the CPUs do. The error then names the CPUs, which
     * are the cause. */
    bool has_cpus = asked->overcommit || tasks * cpus_per_task(asked) <= cpus;
    if (has_cpus && memory_bytes && wanted_bytes > memory_bytes)
        return error_set(err, ERR_MEMORY_LIMIT, "the step asks for %s on a node, and its job has %s; %s",
                         size_text(wanted_bytes).text, size_text(memory_bytes).text, advice);
    return error_set(err, ERR_STEP_TOO_LARGE,
                     "%" PRIu64 " task%s of %u CPU%s cannot be laid out as asked on the job's %" PRIu64
                     " CPU%s in %u node%s; %s, or add --overcommit",
                     tasks, text_plural(tasks), cpus_per_task(asked), text_plural(cpus_per_task(asked)), cpus,
                     text_plural(cpus), nodes, text_plural(nodes), advice);
}

static bool try_layout(const struct allocation *allocation, const struct step_request *request,
                       bool beside_others, struct arena *arena, struct job_step *step, struct error *err)
{
    struct layout layout = { request, &request->resources, arena };
    list_nodes(&layout, allocation);
    for (size_t i = 0; beside_others && i < allocation->steps.count; i++)
        subtract_step(&layout, &allocation->steps.items[i]);
    bool fits =
        apply_node_lists(&layout, err) && (place_tasks(&layout) || explain_unsatisfiable(&layout, err));
    if (fits)
        make_allocs(&layout, step);
    map_free(&layout.nodes_by_name, NULL);
    return fits;
}

bool step_layout_make(const struct allocation *allocation, const struct step_request *request,
                      struct arena *arena, struct job_step *step, struct error *err)
{
    struct job_step alone = { 0 };
    if (!try_layout(allocation, request, false, arena, &alone, err))
        return false;
    step->takes_cpus = !request->overlap;
    step->takes_memory = !request->overlap && asks_for_memory(&request->resources);
    step->takes_gpus = !request->overlap && asks_for_gpus(&request->resources);
    if (request->overlap || !allocation->steps.count) {
        step->node_allocs = alone.node_allocs;
        return true;
    }
    /* A step that would take every node or CPU of an idle job waits for all of them, rather than taking fewer
     * because other steps are running. */
    struct step_request same = *request;
    if (!same.resources.tasks && !same.resources.min_nodes)
        same.resources.min_nodes = (uint32_t)alone.node_allocs.count;
    if (fills_its_nodes(&same.resources))
        same.resources.tasks = (uint32_t)step_task_count(&alone);
    return try_layout(allocation, &same, true, arena, step, err) ||
           error_set(err, ERR_BUSY,
                     "the job's other steps hold what this one needs; wait for them, or add --overlap");
}
