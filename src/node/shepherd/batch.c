#include "node/shepherd/batch.h"

#include "node/processes.h"
#include "node/shepherd/environment.h"
#include "node/shepherd/script.h"
#include "node/shepherd/streams.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum {
    NOTE_PATIENCE_MS = 1000
};

/* A child never returns, so it frees nothing. */
static struct arena child_arena;

static pid_t fork_child(void)
{
    pid_t child = fork();
    if (child >= 0)
        setpgid(child, 0); /* In both, so that it is done whichever runs first. */
    if (child == 0) {
        closefrom(STDERR_FILENO + 1);
        dup2(STDOUT_FILENO, STDERR_FILENO); /* Or --output=/dev/stderr would open the agent's log. */
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
    }
    return child;
}

static const struct job_context *become_owner(const struct launch *launch, struct error *err)
{
    const struct job_context *context = codec_decode(&job_context_codec, launch->context, &child_arena, NULL);
    if (!context) {
        error_fill(err, ERR_PROTOCOL, "the job's stored environment is damaged; submit it again");
        return NULL;
    }
    umask(context->umask);
    return owner_become(launch->job.spec, context, err) ? context : NULL;
}

static struct stream_paths locate_streams(const struct batch *batch)
{
    return streams_locate(&child_arena, &batch->launch->job, batch->owner->name, batch->spool->node);
}

/* The node's hard limits stand, since the submitter could claim any. */
static void apply_limits(const struct job_context *context)
{
    vector_each (wanted, &context->limits) {
        struct rlimit limit;
        if (getrlimit(wanted->resource, &limit) < 0 || limit.rlim_cur == wanted->soft)
            continue;
        limit.rlim_cur = MIN(wanted->soft, limit.rlim_max);
        setrlimit(wanted->resource, &limit);
    }
}

static const char **make_environment(const struct batch *batch, const struct job_context *context)
{
    struct utsname names;
    uname(&names);
    struct environment_facts facts = {
        .launch = batch->launch,
        .context = context,
        .cluster = batch->cluster,
        .user = batch->owner->name,
        .host_name = names.nodename,
        .cluster_dir = batch->spool->cluster_dir,
        .commands_folder = batch->commands_folder,
        .run_mark = spool_run_mark(&child_arena, batch->record_name, batch->launch->wish.run),
        .script_pid = (uint32_t)getpid(),
        .machine = names.machine,
        .script_path = batch->script_path,
        .scratch_folder = batch->scratch.folder,
        .host_file = batch->scratch.host_file,
    };
    if (context->login_environment)
        facts.login = owner_login_environment(batch->owner, &child_arena);
    return environment_for_script(&child_arena, &facts);
}

/* Returns only if it fails. */
static void become_script(const struct batch *batch, struct error *err)
{
    const struct job *job = &batch->launch->job;
    const struct job_context *context = become_owner(batch->launch, err);
    if (!context)
        return;
    struct stream_paths paths = locate_streams(batch);
    if (chdir(job->spec->work_dir) < 0) {
        error_fill_errno(err, "cannot enter the working directory %s", job->spec->work_dir);
    } else if (streams_open(&paths, job, err) && scratch_make(&batch->scratch, job, err)) {
        const char **environment = make_environment(batch, context);
        apply_limits(context);
        if (job->spec->qsub && job->spec->qsub->shell)
            script_exec_with(&child_arena, job->spec->qsub->shell, batch->script_path, &job->spec->arguments,
                             environment, err);
        else
            script_exec(&child_arena, batch->script_path, &job->spec->arguments, environment, err);
    }
    streams_note(&paths, true, arena_printf(&child_arena, "rota: error: %s", err->text));
}

pid_t batch_start(const struct batch *batch, struct error *failure)
{
    pid_t child = fork_child();
    if (child == 0) {
        become_script(batch, failure);
        _exit(1);
    }
    return child;
}

static const char *stop_suffix(enum stop_cause cause)
{
    switch (cause) {
    case STOP_TIME_LIMIT:
        return " DUE TO TIME LIMIT";
    case STOP_REQUEUE:
        return " DUE TO JOB REQUEUE";
    case STOP_NODE_LOST:
        return " DUE TO NODE FAILURE";
    case STOP_NONE:
    case STOP_CANCEL:
    case STOP_FINISHED:
        break;
    }
    return "";
}

/* Slurm's own words, which tools look for. */
static const char *stop_line(const struct batch *batch, enum stop_cause cause)
{
    char date[32];
    struct tm local;
    strftime(date, sizeof date, "%FT%T", localtime_r(&(time_t){ time(NULL) }, &local));
    return arena_printf(&child_arena, "slurmstepd: error: *** JOB %" PRIu64 " ON %s CANCELLED AT %s%s ***",
                        batch->launch->job.id, batch->spool->node, date, stop_suffix(cause));
}

void batch_note_stop(const struct batch *batch, enum stop_cause cause)
{
    if (batch->launch->job.spec->qsub)
        return;
    pid_t child = fork_child();
    if (child == 0) {
        struct error ignored;
        struct stream_paths paths = locate_streams(batch);
        if (become_owner(batch->launch, &ignored))
            streams_note(&paths, false, stop_line(batch, cause));
        _exit(0);
    }
    if (child > 0)
        processes_await(child, NOTE_PATIENCE_MS);
}
