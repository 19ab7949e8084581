#include "node/shepherd/environment.h"

#include "base/text.h"
#include "model/slurm_variables.h"

/* The commands come first, as they would for a user who had run `rota env`. */
static void add_commands_to_path(struct variables *environment, const char *folder)
{
    const char *path = variables_get(environment, "PATH");
    string_vector folders = text_split(environment->arena, path, ":");
    if (!strings_contain(&folders, folder))
        variables_set(environment, "PATH",
                      folders.count ? arena_printf(environment->arena, "%s:%s", folder, path) : folder);
}

/* What the submitter's shell said of its own place is not true of the job's. */
static void add_place(struct variables *environment, const struct environment_facts *facts)
{
    variables_set(environment, "PWD", facts->launch->job.spec->work_dir);
    if (variables_get(environment, "HOSTNAME"))
        variables_set(environment, "HOSTNAME", facts->host_name);
    if (!variables_get(environment, "TMPDIR"))
        variables_put(environment, "TMPDIR=/tmp");
}

const char **environment_for_script(struct arena *arena, const struct environment_facts *facts)
{
    struct variables environment = { .arena = arena };
    variables_put_all(&environment, &facts->login);
    variables_put_all(&environment, &facts->context->environment);
    if (facts->context->login_environment)
        add_commands_to_path(&environment, facts->commands_folder);
    add_place(&environment, facts);

    const struct share *share = &facts->launch->job.run->shares.items[facts->launch->share];
    if (share->gpus.count || gres_count(&facts->cluster->hardware.gres, "gpu", NULL))
        variables_set(&environment, "CUDA_VISIBLE_DEVICES", share_gpu_list(arena, share));
    variables_put(&environment, "ENVIRONMENT=BATCH");
    variables_set(&environment, "ROTA_DIR", facts->cluster_dir);
    variables_put(&environment, facts->run_mark);
    const struct job *job = &facts->launch->job;
    if (job->spec->qsub)
        environment_add_qsub(&environment, facts);
    /* Slurm's make libraries expect srun, so a job from qsub has them only if mpirun needs them to find its
     * tasks. */
    if (!job->spec->qsub || job_task_count(job) > 1) {
        slurm_variables_add_job(&environment,
                                &(struct job_description){ job, facts->launch->array, facts->user,
                                                           facts->cluster->cluster_name });
        slurm_variables_add_script(&environment, share, facts->script_pid);
    }
    return variables_finish(&environment);
}
