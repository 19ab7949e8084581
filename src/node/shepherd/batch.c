#include "node/shepherd/batch.h"

#include "node/processes.h"
#include "node/shepherd/script.h"
#include "node/shepherd/streams.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    NOTE_PATIENCE_MS = 1000
};

/* A child never returns, so it frees nothing. */
static struct arena child_arena;

static pid_t lead_group(pid_t child)
{
    if (child >= 0)
        setpgid(child, 0); /* In both, so that it is done whichever runs first. */
    /* With the shepherd's stderr, --output=/dev/stderr would open the agent's log. */
    if (child == 0)
        child_keep_only((int[]){ STDIN_FILENO, STDOUT_FILENO, STDOUT_FILENO }, 3);
    return child;
}

static struct stream_paths locate_streams(const struct job_place *place)
{
    return streams_locate(&child_arena, &place->launch->job, place->owner->name, place->spool->node);
}

bool batch_stops_itself(struct batch_board *board)
{
    return atomic_exchange(&board->login, LOGIN_UNWANTED) == LOGIN_RUNNING;
}

static void reach_stage(const struct job_spec *spec, struct batch_board *board, enum login_stage stage)
{
    if (atomic_exchange(&board->login, stage) == LOGIN_UNWANTED)
        raise(qsub_stop_signal(spec->qsub));
}

static void exec_script(const struct job_place *place, const struct job_context *context,
                        struct batch_board *board)
{
    struct error *err = &board->failure;
    const struct job_spec *spec = place->launch->job.spec;
    reach_stage(spec, board, context->login_environment ? LOGIN_RUNNING : LOGIN_NONE);
    struct environment_facts facts = child_environment_facts(place, context, &child_arena);
    reach_stage(spec, board, LOGIN_NONE);
    facts.script_path = place->script_path;
    struct variables variables = environment_for_script(&child_arena, &facts);
    confine_name_gpus(place->confinement, &variables);
    const char **environment = variables_finish(&variables);
    child_apply_limits(context);
    if (spec->qsub && spec->qsub->shell)
        script_exec_with(&child_arena, spec->qsub->shell, place->script_path, &spec->arguments, environment,
                         err);
    else
        script_exec(&child_arena, place->script_path, &spec->arguments, environment, err);
}

/* Returns only if it fails. */
static void become_script(const struct job_place *place, struct batch_board *board)
{
    struct error *err = &board->failure;
    const struct job *job = &place->launch->job;
    const struct job_context *context = child_become_owner(place, &child_arena, err);
    if (!context)
        return;
    struct stream_paths paths = locate_streams(place);
    if (chdir(job->spec->work_dir) < 0)
        error_fill_errno(err, "cannot enter the working directory %s", job->spec->work_dir);
    else if (streams_open(&paths, job, err) && scratch_make(&place->scratch, job, err))
        exec_script(place, context, board);
    streams_note(&paths, true, arena_printf(&child_arena, "rota: error: %s", err->text));
}

pid_t batch_start(const struct job_place *place, struct batch_board *board)
{
    board->login = LOGIN_NONE;
    pid_t child = lead_group(confine_fork(place->confinement, 0));
    if (child == 0) {
        become_script(place, board);
        _exit(1);
    }
    return child;
}

static void note(const struct job_place *place, const char *line)
{
    if (place->launch->job.spec->qsub)
        return;
    pid_t child = lead_group(fork());
    if (child == 0) {
        struct error ignored;
        struct stream_paths paths = locate_streams(place);
        if (child_become_owner(place, &child_arena, &ignored))
            streams_note(&paths, false, line);
        _exit(0);
    }
    if (child > 0)
        processes_await(child, NOTE_PATIENCE_MS);
}

void batch_note_stop(const struct job_place *place, enum stop_cause cause)
{
    AUTO_ARENA struct arena arena = { 0 };
    note(place, child_stop_line(&arena, place->launch->wish.run, place->spool->node, cause));
}

/* The first line is Slurm's, which tools look for. */
void batch_note_oom(const struct job_place *place, const struct usage *usage)
{
    AUTO_BUFFER struct buffer lines = { 0 };
    buffer_printf(&lines,
                  "slurmstepd: error: Detected %u oom_kill event%s in StepId=%" PRIu64
                  ".batch. Some of the step tasks have been OOM Killed.",
                  usage->oom_kills, text_plural(usage->oom_kills), place->launch->job.id);
    note(place, lines.data);
    if (!usage->oom_victim.command)
        return;
    buffer_resize(&lines, 0);
    buffer_printf(&lines, "rota: killed for memory: process %u, %s", usage->oom_victim.pid,
                  usage->oom_victim.command);
    note(place, lines.data);
}
