#include "model/step_request.h"

RECORD_TYPE(step_request, FIELD(step_request, job), FIELD(step_request, name),
            FIELD(step_request, submit_line), FIELD_IN_PLACE(step_request, resources, resources),
            FIELD(step_request, relative), FIELD(step_request, distribution), FIELD(step_request, plane_size),
            FIELD(step_request, time_limit_s), FIELD(step_request, exact), FIELD(step_request, overlap),
            FIELD(step_request, internal), FIELD(step_request, is_whole_job), FIELD(step_request, retry_key),
            FIELD(step_request, without_gpus), FIELD(step_request, has_waited), FIELD(step_request, packs),
            FIELD(step_request, joins));

void step_request_fill_job(struct step_request *step, const struct job *job)
{
    const struct resources *asked = &job->spec->resources;
    uint32_t nodes = (uint32_t)job->allocation->node_allocs.count;
    step->job = job->id;
    step->is_whole_job = true;
    step->resources = (struct resources){ .min_nodes = nodes,
                                          .max_nodes = nodes,
                                          .tasks = job_task_count(job),
                                          .tasks_per_node = asked->tasks_per_node,
                                          .tasks_per_gpu = asked->tasks_per_gpu,
                                          .cpus_per_task = asked->cpus_per_task,
                                          .gpus_per_task = asked->gpus_per_task,
                                          .gpu_type = asked->gpu_type,
                                          .overcommit = asked->overcommit };
    step->exact |= asked->cpus_per_task > 0;
    /* A job of whole nodes fills them with tasks of the given size, as an srun inside the job would. */
    if (asked->exclusive && asked->cpus_per_task && !asked->tasks && !asked->tasks_per_node &&
        !asked->tasks_per_gpu)
        step->resources.tasks = 0;
}
