#include "core/explain/change.h"

#include "base/duration.h"
#include "base/size.h"
#include "core/explain/format.h"

struct wording {
    const char *difference; /* An example is "with 2 tasks rather than 4". */
    /* The setting for `scontrol update`. NULL if there is none, so that the job must be submitted again. */
    const char *setting;
};

static struct wording fewer(struct arena *arena, const struct change *change, const char *noun,
                            const char *qualifier, const char *key)
{
    return (struct wording){ arena_printf(arena, "with %s%s rather than %" PRIu64,
                                          format_count(change->to, noun).text, qualifier, change->from),
                             key ? arena_printf(arena, "%s%" PRIu64, key, change->to) : NULL };
}

static struct wording less_time(struct arena *arena, const struct change *change)
{
    return (struct wording){
        arena_printf(arena, "with a time limit of %s", format_span(1000 * (int64_t)change->to).text),
        arena_printf(arena, "TimeLimit=%s", duration_padded_text((int64_t)change->to).text)
    };
}

static struct wording less_memory(struct arena *arena, const struct job *job, const struct change *change)
{
    bool per_cpu = job->memory.basis == MEMORY_PER_CPU, per_gpu = job->memory.basis == MEMORY_PER_GPU;
    return (struct wording){
        arena_printf(arena, "with %s of memory%s rather than %s", format_size(change->to).text,
                     per_cpu   ? " for each CPU"
                     : per_gpu ? " for each GPU"
                               : "",
                     format_size(change->from).text),
        per_gpu ? NULL
                : arena_printf(arena, "MinMemory%s=%" PRIu64, per_cpu ? "CPU" : "Node", change->to / MIB)
    };
}

static struct wording fewer_gpus(struct arena *arena, const struct job *job, const struct change *change)
{
    const struct resources *asked = &job->spec->resources;
    const char *key = asked->gpu_type ? arena_printf(arena, "Gres=gpu:%s:", asked->gpu_type) : "Gres=gpu:";
    /* scontrol's Gres= replaces all of --gres and cannot change --gpus, so it suits only a job whose --gres
     * names GPUs alone. */
    return fewer(arena, change, "GPU", "", asked->gpus_per_node && !asked->gres.count ? key : NULL);
}

static struct wording wording_of(struct arena *arena, const struct job *job, const struct change *change)
{
    switch (change->kind) {
    case CHANGE_TIME:
        return less_time(arena, change);
    case CHANGE_CPUS_PER_TASK:
        return fewer(arena, change, "CPU", job_task_count(job) > 1 ? " for each task" : "", "CPUsPerTask=");
    case CHANGE_TASKS:
        return fewer(arena, change, "task", "", "NumTasks=");
    case CHANGE_NODES:
        return fewer(arena, change, "node", "", "NumNodes=");
    case CHANGE_MEMORY:
        return less_memory(arena, job, change);
    case CHANGE_GPUS:
        return fewer_gpus(arena, job, change);
    case CHANGE_PARTITION:
        return (struct wording){ arena_printf(arena, "in partition %s", change->partition),
                                 arena_printf(arena, "Partition=%s", change->partition) };
    case CHANGE_NO_CONSTRAINT:
        return (struct wording){ "without its --constraint", "Features=" };
    case CHANGE_NO_NODE_LIST:
        return (struct wording){ "without its --nodelist", "ReqNodeList=" };
    case CHANGE_NO_EXCLUDE:
        return (struct wording){ "without its --exclude", "ExcNodeList=" };
    case CHANGE_NO_EXCLUSIVE:
        break;
    }
    return (struct wording){ "without --exclusive", "OverSubscribe=YES" };
}

const char *change_describe(struct arena *arena, const struct job *job, const struct change *change)
{
    struct wording wording = wording_of(arena, job, change);
    if (!wording.setting)
        return arena_printf(arena, "%s, if you submit it again", wording.difference);
    return arena_printf(arena, "%s: `scontrol update JobId=%s %s`", wording.difference, format_job(job).text,
                        wording.setting);
}
