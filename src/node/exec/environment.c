#include "node/exec/environment.h"

#include "base/text.h"
#include "cluster/cluster_dir.h"
#include "node/exec/gpu_share_variables.h"
#include "node/pmi/pmi.h"

/* rota's commands come first on PATH, as they would for a user who had run `rota env`. */
static void add_commands_to_path(struct variables *environment, const char *folder)
{
    const char *path = variables_get(environment, "PATH");
    string_vector folders = text_split(environment->arena, path, ":");
    if (!strings_contain(&folders, folder))
        variables_set(environment, "PATH",
                      folders.count ? arena_printf(environment->arena, "%s:%s", folder, path) : folder);
}

static struct variables inherit(struct arena *arena, const struct environment_facts *facts)
{
    struct variables environment = { .arena = arena };
    variables_put_all(&environment, &facts->login);
    vector_each (entry, &facts->context->environment) {
        if (!pmi_variable_is_stale(*entry))
            variables_put(&environment, *entry);
    }
    if (facts->context->login_environment)
        add_commands_to_path(&environment, facts->commands_folder);
    /* The submitter's HOSTNAME names the submitting host, and would be wrong here. */
    if (variables_get(&environment, "HOSTNAME"))
        variables_set(&environment, "HOSTNAME", facts->host_name);
    if (!variables_get(&environment, "TMPDIR"))
        variables_put(&environment, "TMPDIR=/tmp");
    variables_unset(&environment, "ROTA_RUN_STEP");
    return environment;
}

/* Slurm's variables make libraries expect srun. So a job from qsub gets those variables only if it has
 * several tasks, when mpirun needs them to find its slots. */
static bool has_slurm_variables(const struct job *job)
{
    return !job->spec->qsub || job_task_count(job) > 1;
}

static void add_job(struct variables *environment, const struct environment_facts *facts,
                    const struct node_alloc *alloc)
{
    const struct job *job = &facts->launch->job;
    if (alloc->gpus.count || gres_count(&facts->cluster->hardware.gres, "gpu", NULL))
        variables_set(environment, "CUDA_VISIBLE_DEVICES", node_alloc_gpu_list(environment->arena, alloc));
    variables_set(environment, "ROTA_DIR", facts->cluster_dir);
    variables_set(environment, STAMP_VARIABLE, cluster_dir_stamp(environment->arena, facts->cluster_dir));
    variables_put(environment, facts->run_mark);
    struct job present = *job;
    if (facts->allocation)
        present.allocation = facts->allocation;
    if (has_slurm_variables(job))
        slurm_variables_add_job(environment,
                                &(struct job_description){ &present, facts->launch->array, facts->user,
                                                           facts->cluster->cluster_name });
}

struct variables environment_for_script(struct arena *arena, const struct environment_facts *facts)
{
    const struct job *job = &facts->launch->job;
    const struct node_alloc *alloc = &job->allocation->node_allocs.items[facts->launch->alloc];
    struct variables environment = inherit(arena, facts);
    variables_set(&environment, "PWD", job->spec->work_dir);
    variables_put(&environment, "ENVIRONMENT=BATCH");
    add_job(&environment, facts, alloc);
    gpu_share_variables_add(&environment, alloc, 1);
    if (has_slurm_variables(job))
        slurm_variables_add_script(&environment, alloc, facts->script_pid);
    if (job->spec->qsub)
        environment_add_qsub(&environment, facts);
    return environment;
}

struct variables environment_for_task(struct arena *arena, const struct environment_facts *facts,
                                      const struct task_description *task)
{
    struct variables environment = inherit(arena, facts);
    const struct job *job = &facts->launch->job;
    const struct node_alloc *alloc = &task->step->node_allocs.items[task->node];
    add_job(&environment, facts, alloc);
    gpu_share_variables_add(&environment, alloc, alloc->tasks);
    /* The first step of a job from qrsh or qsub -I stands in for the job's script. Every other step comes
     * from srun. */
    if (has_slurm_variables(job) || job->spec->kind == JOB_BATCH || task->step->id > 0)
        slurm_variables_add_task(&environment, task);
    if (job->spec->qsub)
        environment_add_qsub(&environment, facts);
    return environment;
}
