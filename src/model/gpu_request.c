#include "model/gpu_request.h"

#include "base/text.h"

#define CURE "; change one of these, or leave it out"

static bool check_total_and_nodes(const struct resources *asked, struct error *err)
{
    if (!asked->gpus || !asked->gpus_per_node)
        return true;
    uint32_t nodes = asked->gpus / asked->gpus_per_node;
    if (asked->gpus % asked->gpus_per_node)
        return error_set(err, ERR_GRES, "--gpus=%u is not a multiple of the %u GPUs on each node" CURE,
                         asked->gpus, asked->gpus_per_node);
    if (nodes < asked->min_nodes || (asked->max_nodes && nodes > asked->max_nodes))
        return error_set(err, ERR_GRES,
                         "--gpus=%u at %u on each node makes %u node%s, which --nodes does not allow" CURE,
                         asked->gpus, asked->gpus_per_node, nodes, text_plural(nodes));
    return !asked->tasks || asked->tasks >= nodes ||
           error_set(err, ERR_GRES,
                     "--gpus=%u at %u on each node makes %u nodes, too many for --ntasks=%u" CURE,
                     asked->gpus, asked->gpus_per_node, nodes, asked->tasks);
}

/* Returns the fewest tasks that the counts of tasks and nodes allow. */
static uint64_t fewest_tasks(const struct resources *asked)
{
    return asked->tasks ? asked->tasks : (uint64_t)MAX(asked->min_nodes, 1) * MAX(asked->tasks_per_node, 1);
}

/* Returns the fewest tasks that the busiest node could have. */
static uint64_t tasks_on_busiest_node(const struct resources *asked)
{
    if (!asked->tasks)
        return MAX(asked->tasks_per_node, 1);
    return asked->max_nodes ? number_divide_up(asked->tasks, asked->max_nodes) : 1;
}

static bool check_tasks(const struct resources *asked, struct error *err)
{
    if (!asked->gpus_per_task && !asked->tasks_per_gpu)
        return true;
    if (asked->gpus_per_task && asked->tasks_per_gpu)
        return error_set(err, ERR_GRES,
                         "--gpus-per-task and --ntasks-per-gpu are mutually exclusive; keep one of them");
    struct short_text option = asked->gpus_per_task
                                   ? short_text_printf("--gpus-per-task=%u", asked->gpus_per_task)
                                   : short_text_printf("--ntasks-per-gpu=%u", asked->tasks_per_gpu);
    uint64_t tasks = fewest_tasks(asked), gpus = resources_gpus_of_tasks(asked, tasks);
    bool is_exact = asked->gpus_per_task && asked->tasks;
    if (asked->gpus && (gpus > asked->gpus || (is_exact && gpus < asked->gpus)))
        return error_set(err, ERR_GRES,
                         "%s for %" PRIu64 " task%s makes %" PRIu64 " GPU%s, but --gpus is %u" CURE,
                         option.text, tasks, text_plural(tasks), gpus, text_plural(gpus), asked->gpus);
    if (asked->gpus_per_task && asked->gpus % asked->gpus_per_task)
        return error_set(err, ERR_GRES, "--gpus=%u is not a multiple of %s" CURE, asked->gpus, option.text);

    tasks = tasks_on_busiest_node(asked);
    gpus = resources_gpus_of_tasks(asked, tasks);
    is_exact = asked->gpus_per_task && asked->tasks_per_node && !asked->tasks;
    if (asked->gpus_per_node && (gpus > asked->gpus_per_node || (is_exact && gpus < asked->gpus_per_node)))
        return error_set(err, ERR_GRES,
                         "%s for %" PRIu64 " task%s on a node makes %" PRIu64
                         " GPU%s, but the request has %u on each node" CURE,
                         option.text, tasks, text_plural(tasks), gpus, text_plural(gpus),
                         asked->gpus_per_node);
    return true;
}

bool gpu_request_check_step(const struct resources *asked, struct error *err)
{
    return check_total_and_nodes(asked, err) && check_tasks(asked, err);
}

static bool check_share(const struct resources *asked, struct error *err)
{
    const struct gres *parts = resources_gpu_parts(asked);
    if (!parts)
        return true;
    if (resources_gpu_count(asked, 1))
        return error_set(err, ERR_GRES, "a job takes either whole GPUs or shards of one; drop either");
    bool has_rival = asked->gpu_memory_bytes;
    vector_each (gres, &asked->gres)
        has_rival |= gres != parts && gres_is_gpu_part(gres);
    return !has_rival ||
           error_set(
               err, ERR_GRES,
               "the job's share of a GPU is given twice; keep one of --gpu-mem, --gres=shard and --gres=mps");
}

bool gpu_request_check_job(const struct resources *asked, struct error *err)
{
    if (!gpu_request_check_step(asked, err) || !check_share(asked, err))
        return false;
    if (!asked->tasks_per_gpu || asked->gpus || asked->gpus_per_node)
        return true;
    if (!asked->tasks && !asked->tasks_per_node)
        return error_set(err, ERR_GRES,
                         "--ntasks-per-gpu needs a count of GPUs or of tasks; add --gpus or --ntasks");
    return asked->tasks % asked->tasks_per_gpu == 0 ||
           error_set(err, ERR_GRES, "--ntasks=%u is not a multiple of --ntasks-per-gpu=%u" CURE, asked->tasks,
                     asked->tasks_per_gpu);
}
