/* turns.c: reports steps that were started together, but ran one after another. */
#include "core/explain/explain.h"
#include "core/explain/format.h"

/* Returns whether the step held more CPUs than its tasks need, so that others had to wait. */
static bool held_spare_cpus(const struct job_step *step)
{
    vector_each (alloc, &step->node_allocs) {
        if (step->takes_cpus && !step->cpus_per_task && alloc->cpus >= 2 * alloc->tasks)
            return true;
    }
    return false;
}

static void count_waits(const step_vector *steps, size_t *count, const struct job_step **example)
{
    vector_each (step, steps) {
        if (step->has_waited && held_spare_cpus(step) && !(*count)++)
            *example = step;
    }
}

bool turns_explain(struct findings *findings, const struct job_facts *facts)
{
    const struct job *job = facts->job;
    const struct job_step *example = NULL;
    size_t count = 0;
    count_waits(&facts->steps, &count, &example);
    count_waits(&job->allocation->steps, &count, &example);
    const struct node_alloc *alloc = example ? &example->node_allocs.items[0] : NULL;
    /* With --exact a task gets the job's CPUs for each task, so that option cannot help a step that had no
     * more. */
    if (!alloc || alloc->cpus < 2 * alloc->tasks * MAX(job->spec->resources.cpus_per_task, 1))
        return false;
    findings_add(findings, "steps_took_turns", WEIGHT_ATTENTION,
                 "%s had to wait for other steps to end, because a step takes all of the job's CPUs on its "
                 "nodes. Step %s.%u held %s for %s.",
                 format_count(count, "step").text, format_job(job).text, example->id,
                 format_count(alloc->cpus, "CPU").text, format_count(alloc->tasks, "task").text);
    findings_advise(
        findings, "To run them side by side, give each srun --exact%s%s.",
        example->takes_memory && alloc->memory_bytes ? ", and its part of the memory with --mem" : "",
        example->takes_gpus && alloc->gpus.count > 1 ? ", and its part of the GPUs with --gpus" : "");
    return true;
}
