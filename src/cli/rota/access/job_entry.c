#include "cli/rota/access/job_entry.h"

#include "base/text.h"
#include "cli/common/context.h"
#include "cli/slurm/interactive/step_streams.h"
#include "client/listing.h"
#include "os/clock.h"

#include <unistd.h>

enum {
    /* A script that submits a job and enters it at once must not depend on which of the two is faster. */
    START_GRACE_MS = 5000,
    START_POLL_MS = 20,
};

/* Returns the one job that the reference names, or else the only running task of the array that it names, or
 * the first part of the heterogeneous job. */
static const struct job *choose_job(const job_vector *jobs, const char *name, struct error *err)
{
    const struct job *chosen = jobs->items;
    if (jobs->count && chosen->het_size)
        return chosen;
    size_t running = 0;
    vector_each (job, jobs) {
        if (job->state == JOB_RUNNING && !running++)
            chosen = job;
    }
    if (running > 1)
        error_fill(err, ERR_INVALID, "%zu tasks of %s are running; name one, such as %" PRIu64 "_%" PRId64,
                   running, name, chosen->array_id, chosen->task.value);
    else if (!jobs->count)
        error_fill(err, ERR_NO_JOB, "job %s is neither running nor waiting; `squeue --me` lists your jobs",
                   name);
    else
        return chosen;
    return NULL;
}

static bool check_enterable(const struct job *job, const char *name, struct error *err)
{
    if (getuid() && getuid() != job->spec->uid)
        return error_set(err, ERR_PERMISSION, "job %s is another user's, and only its owner may enter it",
                         name);
    if (job->state == JOB_PENDING)
        return error_set(err, ERR_JOB_PENDING, "job %s has not started; `rota why %s` says why", name, name);
    if (job->state == JOB_SUSPENDED)
        return error_set(err, ERR_BUSY, "job %s is suspended; try again when it runs", name);
    return job->state == JOB_RUNNING ||
           error_set(err, ERR_JOB_ENDED, "job %s has ended; `rota why %s` says how", name, name);
}

static const struct job *find_job(struct client *client, const char *name, struct arena *arena,
                                  struct error *err)
{
    struct job_ref ref;
    if (!job_ref_parse(arena, name, &ref, err))
        return NULL;
    struct job_query query = { .filter.jobs = { &ref, 1 } };
    for (int64_t deadline_ms = clock_steady_ms() + START_GRACE_MS;; clock_pause_ms(START_POLL_MS)) {
        struct job_listing listing;
        const struct job *job = client_list_jobs(client, &query, arena, &listing, err)
                                    ? choose_job(&listing.jobs, name, err)
                                    : NULL;
        if (!job || check_enterable(job, name, err))
            return job;
        bool may_start = err->code == ERR_JOB_PENDING && clock_wall_ms() < job->submit_ms + START_GRACE_MS;
        if (!may_start || clock_steady_ms() > deadline_ms)
            return NULL;
    }
}

/* Case is ignored, because ssh passes a host's name on in lower case. */
static const char *find_node(const struct job *job, const char *wanted, struct error *err)
{
    vector_each (alloc, &job->allocation->node_allocs) {
        if (!wanted || text_equal_nocase(alloc->node, wanted))
            return alloc->node;
    }
    AUTO_BUFFER struct buffer nodes = { 0 };
    job_format_nodes(job, &nodes);
    error_fill(err, ERR_INVALID, "the job does not run on %.60s; choose from %.200s", wanted,
               buffer_text(&nodes));
    return NULL;
}

static bool plan_launch(struct arena *arena, const struct job_entry *entry, const struct job *job,
                        struct step_launch *launch, struct error *err)
{
    *launch = (struct step_launch){ entry->words,
                                    .work_dir = job->spec->work_dir,
                                    .unbuffered = true,
                                    .mpi = MPI_MODE_NONE,
                                    .cpu_bind = "none",
                                    .as_script = true,
                                    .runs_helper = entry->runs_helper };
    if (entry->with_terminal)
        environment_inherit(arena, &launch->overrides, "TERM");
    if (job->spec->kind == JOB_BATCH)
        return true;
    environment_inherit_all(arena, &launch->context.environment, "");
    return context_capture_process(arena, "NONE", &launch->context, err);
}

/* The command's own connection may still be waiting for news of the step, so this function opens another. */
static bool is_running(const struct attended_job *attended_job, const char *name)
{
    AUTO_CLIENT struct client *client = client_open_beside(attended_job->attachment.client);
    return find_job(client, name, attended_job->cmd->arena, &(struct error){ 0 });
}

int job_entry_run(const struct invocation *cmd, const struct job_entry *entry)
{
    struct error err;
    const struct attended_request quietly = { .job.quiet = true };
    AUTO_ATTENDED_JOB struct attended_job attended_job = { cmd, &quietly, .interrupts = -1 };
    int status = attended_job_connect(&attended_job, NULL);
    if (status)
        return status;
    const struct job *job = find_job(attended_job.attachment.client, entry->job, cmd->arena, &err);
    const char *node = job ? find_node(job, entry->node, &err) : NULL;
    struct step_launch launch;
    if (!node || !plan_launch(cmd->arena, entry, job, &launch, &err))
        return command_fail(cmd, VERB_FAILED, "%s", err.text);

    /* The step is internal, so that a look around neither renumbers the job's own steps nor counts as the
     * failure of one. */
    struct step_request step = {
        job->id, cmd->name, .resources = { .min_nodes = 1, .max_nodes = 1, .tasks = 1, .nodelist = node },
        .overlap = true, .internal = true
    };
    struct granted_step granted;
    if ((status = attended_job_make_step(&attended_job, &step, NULL, &granted)))
        return status;
    struct srun_request streams = { .terminal_fd = { entry->with_terminal, STDIN_FILENO } };
    struct step_watch watch = { &attended_job, granted.ticket, .on_interrupt = INTERRUPT_PASSES,
                                .tasks_report_failures = true };
    if (!step_streams_connect(&streams, &launch, &watch, &err))
        return command_fail(cmd, VERB_FAILED, "%s", err.text);
    status = task_end_status(step_watch_launch(&watch, granted.grant, &launch));
    /* The stop came either from a signal to this process, which needs no explaining, or from the job's end.
     */
    if (watch.was_stopped && !entry->runs_helper && isatty(STDERR_FILENO) &&
        !is_running(&attended_job, entry->job))
        command_note(cmd, "job %s has ended; `rota why %s` says how", entry->job, entry->job);
    return status;
}

bool job_entry_parse_port(const char *text, uint16_t *port, struct error *err)
{
    uint32_t number;
    if (!number_parse_u32(text, &number) || !number || number > UINT16_MAX)
        return error_set(err, ERR_SYNTAX,
                         "\"%.40s\" is not a port; give a number from 1 to 65535, such as 8888", text);
    *port = (uint16_t)number;
    return true;
}
