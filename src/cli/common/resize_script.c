#include "cli/common/resize_script.h"

#include "base/text.h"
#include "cli/common/shell_word.h"
#include "model/slurm_variables.h"
#include "os/files.h"

#define SIZE_VARIABLES                                                                            \
    "SLURM_JOB_NODELIST,SLURM_NODELIST,SLURM_JOB_NUM_NODES,SLURM_NNODES,SLURM_JOB_CPUS_PER_NODE," \
    "SLURM_TASKS_PER_NODE,SLURM_NTASKS,SLURM_NPROCS"

const struct job *resize_find_running(struct client *client, const struct job_ref *ref, struct arena *arena,
                                      struct error *err)
{
    struct job_listing listing;
    struct job_query query = { .filter = { .jobs = { (struct job_ref *)ref, 1 },
                                           .states = JOB_STATE_BIT(JOB_RUNNING) } };
    if (!client_list_jobs(client, &query, arena, &listing, err))
        return NULL;
    if (listing.jobs.count == 1)
        return listing.jobs.items;
    error_fill(err, ERR_JOB_NOT_RUNNING,
               listing.jobs.count ? "job %" PRIu64 " is an array; name one of its tasks"
                                  : "job %" PRIu64 " is not running, so it cannot change size",
               ref->id);
    return NULL;
}

void resize_format_variables(const struct job *job, struct arena *arena, struct buffer *out)
{
    struct variables variables = { .arena = arena };
    slurm_variables_add_job(&variables, &(struct job_description){ job });
    string_vector names = text_split(arena, SIZE_VARIABLES, ",");
    vector_each (name, &names) {
        const char *value = variables_get(&variables, *name);
        if (value)
            buffer_printf(out, "export %s=%s\n", *name, shell_word(arena, value));
    }
}

void resize_write_script(const struct invocation *cmd, const struct job_ref *ref)
{
    struct error err;
    AUTO_CLIENT struct client *client = client_open(NULL, &err);
    const struct job *job = client ? resize_find_running(client, ref, cmd->arena, &err) : NULL;
    if (!job)
        return;
    AUTO_BUFFER struct buffer script = { 0 };
    resize_format_variables(job, cmd->arena, &script);
    const char *path = arena_printf(cmd->arena, "slurm_job_%" PRIu64 "_resize.sh", job->id);
    if (file_replace(path, buffer_bytes(&script), 0700, &err))
        printf("To reset Slurm environment variables, execute\n  For bash or sh shells:  . ./%s\n", path);
    else
        command_warn(cmd, err.text);
}
