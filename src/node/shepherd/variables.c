#include "node/shepherd/variables.h"

#include "base/text.h"

const char *variables_gpu_list(struct arena *arena, const struct share *share)
{
    string_vector numbers = { 0 };
    vector_each (gpu, &share->gpus)
        arena_push(arena, &numbers, arena_printf(arena, "%u", *gpu));
    return text_join(arena, &numbers, ",");
}

/* The commands come first, as they would for a user who had run `rota env`. */
static void add_commands_to_path(struct environment *environment, const char *folder)
{
    const char *path = environment_get(environment, "PATH");
    string_vector folders = text_split(environment->arena, path, ":");
    if (!strings_contain(&folders, folder))
        environment_set(environment, "PATH",
                        folders.count ? arena_printf(environment->arena, "%s:%s", folder, path) : folder);
}

/* What the submitter's shell said of its own place is not true of the job's. */
static void add_place(struct environment *environment, const struct variable_facts *facts)
{
    environment_set(environment, "PWD", facts->launch->job.spec->work_dir);
    if (environment_get(environment, "HOSTNAME"))
        environment_set(environment, "HOSTNAME", facts->host_name);
    if (!environment_get(environment, "TMPDIR"))
        environment_put(environment, "TMPDIR=/tmp");
}

const char **variables_for_script(struct arena *arena, const struct variable_facts *facts)
{
    struct environment environment = { .arena = arena };
    environment_put_all(&environment, &facts->login);
    environment_put_all(&environment, &facts->context->environment);
    if (facts->context->login_environment)
        add_commands_to_path(&environment, facts->commands_folder);
    add_place(&environment, facts);

    const struct share *share = &facts->launch->job.run->shares.items[facts->launch->share];
    if (share->gpus.count || gres_count(&facts->cluster->hardware.gres, "gpu", NULL))
        environment_set(&environment, "CUDA_VISIBLE_DEVICES", variables_gpu_list(arena, share));
    environment_put(&environment, "ENVIRONMENT=BATCH");
    environment_set(&environment, "ROTA_DIR", facts->cluster_dir);
    environment_put(&environment, facts->run_mark);
    variables_add_slurm(&environment, facts);
    return environment_finish(&environment);
}
