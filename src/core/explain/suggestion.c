#include "core/explain/suggestion.h"

#include "base/duration.h"
#include "base/size.h"
#include "core/explain/format.h"

struct wording {
    const char *difference; /* An example is "with 2 tasks rather than 4". */
    /* The setting for `scontrol update`. NULL if there is none, so that the job must be submitted again. */
    const char *setting;
};

static struct wording fewer(struct arena *arena, const struct suggestion *suggestion, const char *noun,
                            const char *qualifier, const char *key)
{
    return (struct wording){ arena_printf(arena, "with %s%s rather than %" PRIu64,
                                          format_count(suggestion->to, noun).text, qualifier,
                                          suggestion->from),
                             key ? arena_printf(arena, "%s%" PRIu64, key, suggestion->to) : NULL };
}

static struct wording less_time(struct arena *arena, const struct suggestion *suggestion)
{
    return (struct wording){
        arena_printf(arena, "with a time limit of %s", format_span(1000 * (int64_t)suggestion->to).text),
        arena_printf(arena, "TimeLimit=%s", duration_padded_text((int64_t)suggestion->to).text)
    };
}

static struct wording less_memory(struct arena *arena, const struct job *job,
                                  const struct suggestion *suggestion)
{
    bool per_cpu = job->memory.basis == MEMORY_PER_CPU, per_gpu = job->memory.basis == MEMORY_PER_GPU;
    return (struct wording){
        arena_printf(arena, "with %s of memory%s rather than %s", format_size(suggestion->to).text,
                     per_cpu   ? " for each CPU"
                     : per_gpu ? " for each GPU"
                               : "",
                     format_size(suggestion->from).text),
        per_gpu ? NULL
                : arena_printf(arena, "MinMemory%s=%" PRIu64, per_cpu ? "CPU" : "Node", suggestion->to / MIB)
    };
}

static struct wording fewer_gpus(struct arena *arena, const struct job *job,
                                 const struct suggestion *suggestion)
{
    const struct resources *asked = &job->spec->resources;
    const char *key = asked->gpu_type ? arena_printf(arena, "Gres=gpu:%s:", asked->gpu_type) : "Gres=gpu:";
    /* scontrol's Gres= replaces all of --gres and cannot change --gpus, so it suits only a job whose --gres
     * names GPUs alone. */
    return fewer(arena, suggestion, "GPU", "", asked->gpus_per_node && !asked->gres.count ? key : NULL);
}

static struct wording wording_of(struct arena *arena, const struct job *job,
                                 const struct suggestion *suggestion)
{
    switch (suggestion->kind) {
    case SUGGEST_TIME:
        return less_time(arena, suggestion);
    case SUGGEST_CPUS_PER_TASK:
        return fewer(arena, suggestion, "CPU", job_task_count(job) > 1 ? " for each task" : "",
                     "CPUsPerTask=");
    case SUGGEST_TASKS:
        return fewer(arena, suggestion, "task", "", "NumTasks=");
    case SUGGEST_NODES:
        return fewer(arena, suggestion, "node", "", "NumNodes=");
    case SUGGEST_MEMORY:
        return less_memory(arena, job, suggestion);
    case SUGGEST_GPUS:
        return fewer_gpus(arena, job, suggestion);
    case SUGGEST_PARTITION:
        return (struct wording){ arena_printf(arena, "in partition %s", suggestion->partition),
                                 arena_printf(arena, "Partition=%s", suggestion->partition) };
    case SUGGEST_NO_CONSTRAINT:
        return (struct wording){ "without its --constraint", "Features=" };
    case SUGGEST_NO_NODE_LIST:
        return (struct wording){ "without its --nodelist", "ReqNodeList=" };
    case SUGGEST_NO_EXCLUDE:
        return (struct wording){ "without its --exclude", "ExcNodeList=" };
    case SUGGEST_NO_EXCLUSIVE:
        break;
    }
    return (struct wording){ "without --exclusive", "OverSubscribe=YES" };
}

const char *suggestion_describe(struct arena *arena, const struct job *job,
                                const struct suggestion *suggestion)
{
    struct wording wording = wording_of(arena, job, suggestion);
    if (!wording.setting)
        return arena_printf(arena, "%s, if you submit it again", wording.difference);
    return arena_printf(arena, "%s: `scontrol update JobId=%s %s`", wording.difference, format_job(job).text,
                        wording.setting);
}
