#include "node/shepherd/batch.h"

#include "node/common/processes.h"
#include "node/exec/streams.h"
#include "node/shepherd/script.h"
#include "node/step/task_hooks.h"
#include "os/spawn.h"
#include "wire/log_errors.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    SEARCH_TIMEOUT_MS = 10 * 1000,
    NOTE_TIMEOUT_MS = 1000
};

#define PID_VARIABLE "SLURM_TASK_PID"

/* What the script's process needs in order to start. The shepherd works this out before the fork, because a
 * new child takes a page fault on each page that it touches. */
struct script_plan {
    struct arena *arena;
    const struct job_context *context;
    struct stream_paths paths;
    /* If the job asks for a login, this is NULL until the child has run the login. */
    const char **environment;
    struct variables variables; /* The environment is made from these. */
    struct short_text pid_entry;
    const struct container *container; /* May be NULL. */
};

static pid_t lead_group(pid_t child)
{
    if (child >= 0)
        setpgid(child, 0); /* Parent and child both set the group, so that it exists whichever runs first. */
    /* The child must not keep the shepherd's stderr, or --output=/dev/stderr would open the agent's log. */
    if (child == 0)
        child_keep_only((int[]){ STDIN_FILENO, STDOUT_FILENO, STDOUT_FILENO }, 3);
    return child;
}

static struct stream_paths locate_streams(const struct job_place *place, struct arena *arena)
{
    return streams_locate(arena, &place->launch->job, place->owner->name, place->spool->node);
}

bool batch_stops_itself(struct batch_shared_state *shared)
{
    return atomic_exchange(&shared->login, LOGIN_UNWANTED) == LOGIN_RUNNING;
}

static void reach_stage(const struct job_spec *spec, struct batch_shared_state *shared,
                        enum login_stage stage)
{
    if (atomic_exchange(&shared->login, stage) == LOGIN_UNWANTED)
        raise(qsub_stop_signal(spec->qsub));
}

static void make_environment(const struct job_place *place, struct script_plan *plan)
{
    struct environment_facts facts = child_environment_facts(place, plan->context, plan->arena);
    facts.script_path = place->script_path;
    struct variables variables = environment_for_script(plan->arena, &facts);
    confine_name_gpus(place->confinement, &variables);
    plan->pid_entry = (struct short_text){ PID_VARIABLE "=" };
    if (variables_get(&variables, PID_VARIABLE))
        variables_put(&variables, plan->pid_entry.text);
    plan->variables = variables;
    plan->environment = variables_finish(&variables);
}

static void note_error_offset(struct batch_shared_state *shared)
{
    off_t size = lseek(STDERR_FILENO, 0, SEEK_END);
    shared->error_offset = size > 0 ? (uint64_t)size : 0;
}

static void exec_script(const struct job_place *place, struct script_plan *plan,
                        struct batch_shared_state *shared)
{
    const struct job_spec *spec = place->launch->job.spec;
    note_error_offset(shared);
    if (!plan->environment) {
        reach_stage(spec, shared, LOGIN_RUNNING);
        make_environment(place, plan);
    }
    reach_stage(spec, shared, LOGIN_NONE);
    plan->pid_entry = short_text_printf(PID_VARIABLE "=%d", getpid());
    child_apply_limits(place, plan->context, plan->context);
    if (plan->container)
        plan->paths.err = "/proc/self/fd/2"; /* The container may lack the error file's folder. */
    if (!task_hooks_run_prolog(place->cluster->task_prolog, &plan->variables, &shared->failure) ||
        !container_enter(plan->container, &plan->variables, &shared->failure))
        return;
    if (place->cluster->task_prolog || plan->container)
        plan->environment = variables_finish(&plan->variables);
    if (spec->qsub && spec->qsub->shell)
        script_exec_with(plan->arena, spec->qsub->shell, place->script_path, &spec->arguments,
                         plan->environment, &shared->failure);
    else
        script_exec(plan->arena, place->script_path, &spec->arguments, plan->environment, &shared->failure);
}

/* This function returns only if it fails. */
static void become_script(const struct job_place *place, struct script_plan *plan,
                          struct batch_shared_state *shared)
{
    struct error *err = &shared->failure;
    const struct job *job = &place->launch->job;
    if (!child_become_owner(place, plan->context, err))
        return;
    if (chdir(job->spec->work_dir) < 0)
        error_fill_errno(err, "cannot enter the working directory %s", job->spec->work_dir);
    else if (streams_open(&plan->paths, job, err) && scratch_make(&place->scratch, job, err))
        exec_script(place, plan, shared);
    streams_note(&plan->paths, true, arena_printf(plan->arena, "rota: error: %s", err->text));
}

/* A plain start needs nothing but system calls, so a vfork can do it. It leaves every failure to the full
 * start, which then meets the failure again and reports it. */
struct plain_start {
    const struct job_place *place;
    struct script_plan *plan;
    struct batch_shared_state *shared;
    uint32_t gid;
    u32_vector groups;
};

static bool is_plain(const struct job_place *place, const struct script_plan *plan)
{
    const struct job *job = &place->launch->job;
    return plan->environment && !plan->container && !job->spec->qsub && !place->cluster->task_prolog &&
           !place->private_folders.store && streams_are_plain(&plan->paths, job);
}

static bool prepare_plain(const void *context)
{
    const struct plain_start *start = context;
    const struct job *job = &start->place->launch->job;
    struct script_plan *plan = start->plan;
    setpgid(0, 0);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    umask(plan->context->umask);
    bool is_ready = vfork_close_from(STDERR_FILENO + 1) &&
                    (geteuid() == 0 ? vfork_become(job->spec->uid, start->gid, &start->groups)
                                    : geteuid() == job->spec->uid) &&
                    chdir(job->spec->work_dir) == 0 && streams_open_plain(&plan->paths, job);
    if (!is_ready)
        return false;
    note_error_offset(start->shared);
    plan->pid_entry = short_text_printf(PID_VARIABLE "=%d", getpid());
    child_apply_limits(start->place, plan->context, plan->context);
    return true;
}

static pid_t start_plain(const struct job_place *place, struct script_plan *plan,
                         struct batch_shared_state *shared)
{
    const struct job_spec *spec = place->launch->job.spec;
    struct plain_start start = { place, plan, shared, .groups = plan->context->groups };
    start.gid = owner_settle_groups(plan->arena, spec, &start.groups);
    string_vector words = { 0 };
    arena_push(plan->arena, &words, place->script_path);
    vector_each (argument, &spec->arguments)
        arena_push(plan->arena, &words, *argument);
    arena_push(plan->arena, &words, NULL);
    return confine_vfork(place->confinement,
                         &(struct vfork_plan){ prepare_plain, &start, words.items, plan->environment });
}

pid_t batch_start(const struct job_place *place, bool may_vfork, struct batch_shared_state *shared,
                  struct container **container, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct script_plan plan = { &arena, place->context, locate_streams(place, &arena) };
    struct container_request request = { place, place->confinement, plan.context,
                                         place->launch->job.spec->work_dir };
    if (!container_open(&request, container, err))
        return -1;
    plan.container = *container;
    if (plan.context && !plan.context->login_environment)
        make_environment(place, &plan);
    shared->login = LOGIN_NONE;
    pid_t child = may_vfork && is_plain(place, &plan) ? start_plain(place, &plan, shared) : -1;
    if (child >= 0)
        return child;
    child = lead_group(confine_fork(place->confinement, 0));
    if (child == 0) {
        become_script(place, &plan, shared);
        _exit(1);
    }
    if (child < 0)
        error_fill_errno(err, "cannot fork");
    return child;
}

void batch_close_container(const struct job_place *place, struct container *container, struct run_exit *exit)
{
    struct error err;
    if (container_close(container, &err))
        return;
    exit->outcome.exit_code = MAX(exit->outcome.exit_code, 1U);
    batch_note_message(place, err.text);
}

pid_t batch_start_task_epilog(const struct job_place *place, pid_t script)
{
    pid_t child = lead_group(confine_fork(place->confinement, 0));
    if (child != 0)
        return child;
    struct arena arena = { 0 };
    struct script_plan plan = { &arena, place->context };
    if (child_become_owner(place, plan.context, &(struct error){ 0 }) &&
        (chdir(place->launch->job.spec->work_dir) == 0 || chdir("/") == 0)) {
        make_environment(place, &plan);
        plan.pid_entry = short_text_printf(PID_VARIABLE "=%d", script);
        task_hooks_run_epilog(place->cluster->task_epilog, &plan.variables);
    }
    _exit(0);
}

void batch_note(const struct job_place *place, const char *line)
{
    pid_t child = lead_group(fork());
    if (child == 0) {
        struct arena arena = { 0 };
        struct stream_paths paths = locate_streams(place, &arena);
        if (child_become_owner(place, place->context, &(struct error){ 0 }))
            streams_note(&paths, false, line);
        _exit(0);
    }
    if (child > 0)
        processes_await(child, NOTE_TIMEOUT_MS, 0);
}

/* These lines are Slurm's, so a job of another dialect does not get them. */
static void note(const struct job_place *place, const char *line)
{
    if (!place->launch->job.spec->qsub)
        batch_note(place, line);
}

void batch_note_stop(const struct job_place *place, enum stop_cause cause)
{
    AUTO_ARENA struct arena arena = { 0 };
    note(place, child_stop_line(&arena, place->launch->desired.run, place, cause));
}

void batch_note_message(const struct job_place *place, const char *message)
{
    AUTO_BUFFER struct buffer line = { 0 };
    buffer_printf(&line, "slurmstepd: error: ");
    text_append_printable(&line, message);
    batch_note(place, line.data);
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
    if (confine_oom_note(usage))
        note(place, confine_oom_note(usage));
    if (!usage->oom_victim.command)
        return;
    buffer_resize(&lines, 0);
    buffer_printf(&lines, "rota: killed for memory: process %u, %s", usage->oom_victim.pid,
                  usage->oom_victim.command);
    note(place, lines.data);
}

bool batch_errors_are(const struct job_place *place, uint64_t offset, enum known_error_kind kind)
{
    pid_t child = lead_group(fork());
    if (child == 0) {
        struct arena arena = { 0 };
        struct stream_paths paths = locate_streams(place, &arena);
        struct output_errors errors;
        _exit(!child_become_owner(place, place->context, &(struct error){ 0 }) ||
              !log_errors_read(paths.err, offset, (struct error_search){ 0 }, &arena, &errors) ||
              !output_errors_are(&errors, kind));
    }
    int status = 1;
    if (child > 0 && !spawn_await(child, SEARCH_TIMEOUT_MS, &status))
        processes_await(child, 0, 0);
    return status == 0;
}
