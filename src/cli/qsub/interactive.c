#include "cli/qsub/interactive.h"

#include "cli/slurm/interactive/interrupts.h"
#include "cli/slurm/interactive/step_streams.h"

#include <pwd.h>
#include <unistd.h>

const char *interactive_user_shell(struct arena *arena)
{
    const struct passwd *account = getpwuid(getuid());
    return arena_strdup(arena, account && *account->pw_shell ? account->pw_shell : "/bin/sh");
}

static struct task_end run_command(struct attended_job *attended_job, const struct qsub_request *request,
                                   const struct interactive_session *session)
{
    struct arena *arena = attended_job->cmd->arena;
    const struct job *job = &attended_job->start->job;
    /* The step overlaps, so that it takes no resources from the steps that the user may start inside it. */
    struct step_request step = { job->id,
                                 job->spec->name,
                                 job->spec->submit_line,
                                 { .min_nodes = 1, .max_nodes = 1, .tasks = 1 },
                                 .overlap = true };
    struct granted_step granted;
    int status = attended_job_make_step(attended_job, &step, NULL, &granted);
    if (status)
        return (struct task_end){ (uint32_t)status };

    struct step_launch launch = { session->command, .context = request->context,
                                  .work_dir = job->spec->work_dir, .unbuffered = true, .mpi = MPI_MODE_NONE };
    if (!launch.words.count) {
        arena_push(arena, &launch.words, text_or(request->qsub.shell, interactive_user_shell(arena)));
        arena_push(arena, &launch.words, "-l");
    }
    struct srun_request streams = { .terminal_fd = { session->with_terminal && isatty(STDIN_FILENO),
                                                     STDIN_FILENO } };
    struct step_watch watch = { attended_job, granted.ticket, .on_interrupt = INTERRUPT_PASSES,
                                .tasks_report_failures = true };
    struct error err;
    if (!step_streams_connect(&streams, &launch, &watch, &err))
        return (struct task_end){ (uint32_t)command_fail(attended_job->cmd, 1, "%s", err.text) };
    return step_watch_launch(&watch, granted.grant, &launch);
}

bool interactive_run(const struct invocation *cmd, struct cluster_cache *cache,
                     const struct qsub_request *request, uint64_t id,
                     const struct interactive_session *session, int *status, struct error *err)
{
    const struct attended_request quietly = { .job.quiet = true };
    AUTO_ATTENDED_JOB struct attended_job attended_job = {
        cmd, &quietly, .interrupts = -1, { cache->client, id }
    };
    cache->client = NULL;
    /* A signal ends this wait by ending the process. The controller then cancels the job, because the
     * job's connection has closed. */
    fflush(stdout);
    attachment_ask(&attended_job.attachment, MSG_AWAIT_START,
                   &(struct await_start_request){ id, .immediate = session->at_once });
    attended_job.start = attachment_await(&attended_job.attachment, MSG_STARTED, -1, -1, cmd->arena, err);
    if (!attended_job.start || (attended_job.interrupts = interrupts_open(&(sigset_t){ 0 }, err)) < 0)
        return false;
    if (session->announce)
        session->announce(&attended_job.start->job);
    fflush(stdout);
    struct task_end end = run_command(&attended_job, request, session);
    attended_job_release(&attended_job, end.exit_code, end.signal);
    *status = task_end_status(end);
    return true;
}
