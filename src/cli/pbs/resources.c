/* Turns the chunks of PBS and the nodes of Torque into the resources of a job_spec. */
#include "cli/pbs/request.h"

#include "base/duration.h"
#include "cli/pbs/resource_list.h"
#include "cli/qsub/site_resources.h"

#include <string.h>
#include <sys/resource.h>

/* Each chunk becomes one task. The exception is a job with several of Torque's nodes, which gets a task
 * for each CPU, as MPI expects. */
static void resolve_counts(const struct pbs_resources *shape, struct qsub_request *request)
{
    struct resources *resources = &request->submission.spec.resources;
    uint32_t count = MAX(shape->chunk_count, 1);
    uint32_t cpus =
        MAX(shape->chunk.cpus ? shape->chunk.cpus : (uint32_t)number_divide_up(shape->whole.cpus, count), 1);
    uint32_t gpus =
        shape->chunk.gpus ? shape->chunk.gpus : (uint32_t)number_divide_up(shape->whole.gpus, count);
    bool apart = count > 1 && (shape->by_nodes || shape->scatter);
    request->qsub.ranks_per_task =
        shape->by_nodes ? cpus : MAX(MAX(shape->chunk.ranks, shape->whole.ranks), 1);
    *resources = (struct resources){ .tasks = count, .cpus_per_task = cpus, .exclusive = shape->exclusive };
    *(count == 1 || apart ? &resources->gpus_per_node : &resources->gpus_per_task) = gpus;
    if (apart || shape->pack)
        resources->min_nodes = resources->max_nodes = apart ? count : 1;
    if (apart && shape->by_nodes) {
        resources->tasks = 0;
        resources->tasks_per_node = cpus;
        resources->cpus_per_task = request->qsub.ranks_per_task = 1;
    } else if (!shape->chunk_count && shape->processes) {
        resources->tasks = shape->processes;
    }
}

static void resolve_memory(const struct pbs_resources *shape, struct resources *resources)
{
    uint32_t count = MAX(shape->chunk_count ? shape->chunk_count : shape->processes, 1);
    uint64_t job_bytes = shape->whole.memory_bytes ? shape->whole.memory_bytes : shape->virtual_memory_bytes;
    uint64_t chunk_bytes =
        shape->chunk.memory_bytes ? shape->chunk.memory_bytes : number_divide_up(job_bytes, count);
    if (chunk_bytes && (count == 1 || resources->min_nodes == count))
        resources->memory = (struct memory_request){ MEMORY_PER_NODE, chunk_bytes };
    else if (chunk_bytes)
        resources->memory =
            (struct memory_request){ MEMORY_PER_CPU,
                                     number_divide_up(chunk_bytes, resources->cpus_per_task) };
    else if (shape->process_memory_bytes)
        resources->memory = (struct memory_request){ MEMORY_PER_CPU, shape->process_memory_bytes };
}

static void resolve_limits(struct arena *arena, const struct pbs_resources *shape,
                           struct qsub_request *request)
{
    request->submission.spec.time_limit_s = shape->wall_s;
    request->submission.spec.time_in_minutes = shape->wall_in_minutes;
    if (shape->wall_s.set && !shape->wall_s.value)
        request->submission.spec.time_limit_s = maybe_of(DURATION_UNLIMITED);
    if (shape->cpu_s.set)
        arena_push(arena, &request->context.limits,
                   (struct process_limit){ RLIMIT_CPU, (uint64_t)shape->cpu_s.value });
    if (shape->file_bytes)
        arena_push(arena, &request->context.limits,
                   (struct process_limit){ RLIMIT_FSIZE, shape->file_bytes });
}

static bool add_site_resources(struct cluster_cache *cache, const string_vector *settings, uint32_t times,
                               struct qsub_request *request, struct error *err)
{
    vector_each (setting, settings) {
        char *value = arena_strdup(cache->arena, *setting);
        const char *name = strsep(&value, "=");
        if (!site_resource_add(cache, name, value, 1, times, request, err))
            return false;
    }
    return true;
}

/* Moab has partitions as well as queues. rota has one name for both, and -q comes first. */
static void resolve_names(struct arena *arena, const struct pbs_resources *shape,
                          struct qsub_request *request)
{
    struct job_spec *spec = &request->submission.spec;
    spec->qos = text_or(shape->qos, spec->qos);
    if (!request->qsub.queues)
        spec->partition = text_or(shape->partition, spec->partition);
    else if (shape->partition && !text_equal(shape->partition, request->qsub.queues))
        arena_push(arena, &request->warnings, "-l partition has no effect beside -q; keep one of them");
    if (shape->in_submit_dir)
        request->work_dir = text_or(request->work_dir, ".");
}

static void warn(struct arena *arena, const struct pbs_resources *shape, string_vector *warnings)
{
    vector_each (name, &shape->ignored)
        arena_push(arena, warnings, arena_printf(arena, "-l %s has no effect here", *name));
    if (shape->uneven)
        arena_push(arena, warnings, "a job's chunks are all alike here, so each gets as much as the largest");
    if (shape->chunk.ranks > MAX(shape->chunk.cpus, 1))
        arena_push(arena, warnings,
                   arena_printf(arena,
                                "mpiprocs=%u puts more ranks in a chunk than its %u CPU%s; raise ncpus",
                                shape->chunk.ranks, MAX(shape->chunk.cpus, 1),
                                text_plural(MAX(shape->chunk.cpus, 1))));
    uint64_t in_chunks = (uint64_t)shape->chunk_count * shape->chunk.cpus;
    uint32_t in_all = MAX(shape->whole.cpus, shape->chunk_count ? shape->processes : 0);
    if (in_chunks && in_all && in_all != in_chunks)
        arena_push(arena, warnings,
                   arena_printf(arena,
                                "the job asks for %u CPUs in all, but its chunks come to %" PRIu64
                                ", and it gets those; leave out one of the counts",
                                in_all, in_chunks));
}

static bool check_gpus(const struct pbs_resources *shape, struct error *err)
{
    uint64_t in_chunks = (uint64_t)shape->chunk_count * shape->chunk.gpus;
    return !in_chunks || !shape->whole.gpus || shape->whole.gpus == in_chunks ||
           error_set(err, ERR_SYNTAX,
                     "the job asks for %u GPU%s in all, but its chunks come to %" PRIu64
                     "; leave out one of the counts",
                     shape->whole.gpus, text_plural(shape->whole.gpus), in_chunks);
}

bool pbs_resolve_resources(struct cluster_cache *cache, struct qsub_request *request, struct error *err)
{
    struct arena *arena = cache->arena;
    struct resources *resources = &request->submission.spec.resources;
    struct pbs_resources shape = { 0 };
    if (!pbs_shape_read(cache, &request->qsub.resources, &shape, err) || !check_gpus(&shape, err))
        return false;
    resolve_counts(&shape, request);
    resolve_memory(&shape, resources);
    resolve_limits(arena, &shape, request);
    resolve_names(arena, &shape, request);
    warn(arena, &shape, &request->warnings);
    const string_vector *hosts = shape.chunk.hosts.count ? &shape.chunk.hosts : &shape.whole.hosts;
    resources->nodelist = hosts->count ? text_join(arena, hosts, ",") : NULL;
    /* PBS sets OMP_NUM_THREADS for a job, but Torque does not. */
    if (!shape.by_nodes)
        request->threads = shape.chunk.threads   ? shape.chunk.threads
                           : shape.whole.threads ? shape.whole.threads
                                                 : resources->cpus_per_task;
    return add_site_resources(cache, &shape.chunk.others, shape.chunk_count, request, err) &&
           add_site_resources(cache, &shape.whole.others, 1, request, err) &&
           site_resources_settle(cache, request, err);
}
