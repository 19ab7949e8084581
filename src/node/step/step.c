#include "node/step/step.h"

#include "base/duration.h"
#include "model/idle_gpus.h"
#include "model/output_path.h"
#include "node/step/state.h"
#include "os/clock.h"

#include <limits.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    PARENT_FD = 3,
    FIRST_CLIENT_FD,
    DESCRIPTOR_COUNT,
};

enum {
    UNKILLABLE_AFTER_MS = 60 * 1000,
    /* A step can hear that a node is going away before the job's script, which may be on another node, is
     * stopped. So the step lasts at least this long after its SIGTERM, and the script is signalled before it
     * can go on to its next line. */
    SCRIPT_STOP_DELAY_MS = 1000,
};

static void send_fault(struct step *step, enum stop_cause cause, const char *text)
{
    text = arena_printf(&step->arena, "%s: %s", step->tasks.place->spool->node, text);
    clients_send(&step->clients, MSG_STEP_FAULT, &(struct step_fault){ text, EXIT_FAILURE, cause });
}

void step_fail(struct step *step, const struct error *cause)
{
    step->exit.outcome.failure = arena_strdup(&step->arena, cause->text);
    send_fault(step, STOP_CANCEL, cause->text);
    step->phase = PHASE_KILLING;
}

void step_signal(const struct step *step, int signal)
{
    if (step->phase == PHASE_RUNNING)
        confine_signal(step->tasks.confinement, signal, 0);
}

void step_start_if_ready(struct step *step)
{
    if (step->phase != PHASE_WAITING || !step->launch || step->deadlines.desired.stop ||
        deadlines_holds_back(&step->deadlines, clock_steady_ms()))
        return;
    struct error err;
    step->phase = PHASE_RUNNING;
    deadlines_start(&step->deadlines, clock_steady_ms());
    if (!tasks_start(&step->tasks, step->launch, step->pipes, &err))
        step_fail(step, &err);
    pipes_open_input(step->pipes);
}

void step_announce_stop(struct step *step, enum stop_cause cause)
{
    if (!step->deadlines.desired.stop && step->phase <= PHASE_RUNNING)
        clients_send(&step->clients, MSG_STEP_STOPPING, &(struct step_stopping){ step->tasks.node, cause });
}

static void add_to_errors(struct step *step, uint32_t rank, const char *text)
{
    AUTO_BUFFER struct buffer line = { 0 };
    text_append_printable(&line, text);
    buffer_add(&line, "\n");
    clients_send(&step->clients, MSG_TASK_OUTPUT,
                 &(struct task_output){ rank, STREAM_ERR, buffer_bytes(&line) });
}

void step_set_limit(struct step *step, struct maybe limit_s)
{
    bool is_limited = limit_s.value > 0 && limit_s.value < DURATION_UNLIMITED;
    step->deadlines.desired.time_limit_ms = is_limited ? maybe_of(limit_s.value * 1000) : (struct maybe){ 0 };
}

void step_show_message(struct step *step, const char *message)
{
    AUTO_FREE char *line = xasprintf("srun: %s", message);
    if (step->tasks.ranks.count)
        add_to_errors(step, step->tasks.ranks.items[0], line);
}

/* Writes Slurm's line about the stop. As in Slurm, only the step's first node writes the line. Users know no
 * internal step by its number, so such a step gets no line. */
static void note_stop(struct step *step)
{
    const struct tasks *tasks = &step->tasks;
    if (tasks->node == 0 && !step->launch->terminal && step->exit.run.step.value < FIRST_INTERNAL_STEP)
        add_to_errors(step, tasks->ranks.items[0],
                      child_stop_line(&step->arena, step->exit.run, tasks->place, step->deadlines.stop));
}

/* A job that has a script is warned in the script's errors. */
static void warn_of_idle_gpus(struct step *step)
{
    const struct job_place *place = step->tasks.place;
    if (confine_take_idle_gpu_warning(step->tasks.confinement) && place->launch->job.spec->kind != JOB_BATCH)
        add_to_errors(step, step->tasks.ranks.items[0],
                      idle_gpus_warning(&step->arena, place->spool->node, place->cluster->idle_gpu_s));
}

/* Records why a task could not start. The task writes the reason to its stderr too, but that may be the very
 * file that the task could not open. */
static void note_failure(struct step *step, uint32_t rank)
{
    const char *failure = tasks_failure(&step->tasks);
    if (!failure || step->exit.outcome.failure)
        return;
    step->exit.outcome.failure = failure;
    if (step->launch->stderr_path)
        add_to_errors(
            step, rank,
            arena_printf(&step->arena, "slurmstepd: error: %s: %s", step->tasks.place->spool->node, failure));
}

/* A file that is appended to may hold the errors of earlier steps, so it is not named. */
static const char *own_error_path(struct step *step, uint32_t rank)
{
    const struct step_launch *launch = step->launch;
    const struct job_place *place = step->tasks.place;
    const char *pattern = text_or(launch->stderr_path, launch->stdout_path);
    if (!pattern || strlen(pattern) > PATH_MAX || launch->append)
        return NULL;
    struct path_facts facts = { place->owner->name, place->spool->node, tasks_step_id(&step->tasks).step,
                                step->launch->first_node + step->tasks.node, rank };
    return output_path_expand(&step->arena, pattern, launch->work_dir, &place->launch->job, &facts);
}

/* A task that ends after the step has sent it SIGTERM has not failed by itself. */
static void note_failed_task(struct step *step, uint32_t rank, int wait_status)
{
    if (!wait_status || step->exit.outcome.first_failed || step->deadlines.stop ||
        step->phase != PHASE_RUNNING)
        return;
    struct outcome end = child_outcome(wait_status);
    struct failed_task task = { rank,
                                step->tasks.place->spool->node,
                                end.exit_code,
                                end.signal,
                                clock_wall_ms(),
                                own_error_path(step, rank) };
    step->exit.outcome.first_failed = arena_copy(&step->arena, &task, sizeof task);
}

static void do_action(struct step *step, enum due_action action)
{
    switch (action) {
    case DUE_NONE:
    case DUE_WARN: /* The job's shepherd sends the warning. */
        break;
    case DUE_FREEZE:
    case DUE_THAW:
        confine_freeze(step->tasks.confinement, action == DUE_FREEZE);
        break;
    case DUE_TERMINATE:
        step->has_external_stop |= step->deadlines.stop == STOP_TIME_LIMIT;
        if (step->deadlines.stop == STOP_NODE_LOST && step->tasks.place->launch->job.spec->kind == JOB_BATCH)
            step->earliest_end_ms = maybe_of(clock_steady_ms() + SCRIPT_STOP_DELAY_MS);
        step_announce_stop(step, step->deadlines.stop);
        note_stop(step);
        if (step->deadlines.frozen_since_ms.set)
            confine_freeze(step->tasks.confinement, false);
        step_signal(step, SIGCONT);
        step_signal(step, SIGTERM);
        /* A shell from `rota exec` ignores SIGTERM, and must not keep a stopped job on its nodes. */
        if (step->launch->as_script && step->launch->terminal)
            step_signal(step, SIGHUP);
        break;
    case DUE_KILL:
        step->phase = PHASE_KILLING;
        break;
    }
    step->exit.stop = step->deadlines.stop;
}

static void read_signals(struct step *step)
{
    const struct tasks *tasks = &step->tasks;
    child_watch_read(step->child_fd, &step->shutdown, tasks->confinement,
                     tasks->pids.count ? tasks->pids.items[0] : 0);
}

/* Returns false when no child is left. */
static bool reap_children(struct step *step)
{
    struct confinement *confinement = step->tasks.confinement;
    if (!confinement)
        return false;
    int status;
    pid_t child;
    uint32_t rank;
    while ((child = confine_reap(confinement, &status)) > 0) {
        if (!tasks_note_exit(&step->tasks, child, status, &rank))
            continue;
        note_failed_task(step, rank, status);
        if (!step->tasks.running && step->phase == PHASE_RUNNING &&
            !deadlines_is_in_grace(&step->deadlines)) {
            read_signals(step);
            shutdown_note_end(&step->shutdown, NULL, clock_steady_ms());
            step->phase = PHASE_CHECKING_SHUTDOWN;
        }
        pipes_drain_task(step->pipes, rank);
        note_failure(step, rank);
        clients_send(&step->clients, MSG_TASK_EXIT,
                     &(struct task_exit){ rank, step->tasks.node, status,
                                          status && confine_ran_out_of_memory(confinement) });
    }
    return child == 0;
}

static void send_end(struct step *step)
{
    if (step->has_sent_end)
        return;
    step->has_sent_end = true;
    if (step->pipes)
        pipes_drain_all(step->pipes);
    clients_send(&step->clients, MSG_BRANCH_END, NULL);
}

/* A process that cannot be killed keeps the step's allocation on this node, but srun need not wait for such a
 * process. */
static void kill_leftovers(struct step *step)
{
    tasks_kill(&step->tasks);
    if (!step->killed_ms.set)
        step->killed_ms = maybe_of(clock_steady_ms());
    if (step->has_sent_end || clock_steady_ms() - step->killed_ms.value < UNKILLABLE_AFTER_MS)
        return;
    send_fault(step, STOP_CANCEL,
               "a process of the step outlives SIGKILL; it may be waiting for a dead disk or file server");
    send_end(step);
}

static void close_container(struct step *step)
{
    struct error err;
    if (!container_close(step->tasks.container, &err)) {
        step->exit.outcome.exit_code = MAX(step->exit.outcome.exit_code, (uint32_t)EXIT_FAILURE);
        send_fault(step, STOP_CANCEL, err.text);
    }
    step->tasks.container = NULL;
}

/* The job's shepherd hears of the end before the clients do, so that the next step seldom finds this step's
 * CPUs still taken. */
static void finish(struct step *step)
{
    struct outcome *outcome = &step->exit.outcome;
    outcome->exit_code = MAX(step->tasks.worst.exit_code, outcome->failure ? EXIT_FAILURE : 0U);
    outcome->signal = step->tasks.worst.signal;
    close_container(step);
    if (step->tasks.confinement)
        confine_close(step->tasks.confinement, &step->arena, &outcome->usage, &step->exit.series);
    step->tasks.confinement = NULL;
    polled_link_send(&step->parent, MSG_RUN_PROGRESS, &(struct run_progress){ &step->exit, clock_wall_ms() });
    /* Tasks that saved their work exit with 0, which the script must not take for success. */
    if (step->exit.stop == STOP_NODE_LOST && step->tasks.pids.count && !outcome_status(outcome))
        send_fault(step, STOP_NODE_LOST,
                   "the step was stopped before it had finished, because a node is going away");
    send_end(step);
    step->phase = PHASE_LINGERING;
}

static void advance_shutdown_check(struct step *step, bool has_children)
{
    struct deadlines *deadlines = &step->deadlines;
    enum shutdown_verdict verdict =
        shutdown_judge(&step->shutdown, deadlines->desired.stop == STOP_NODE_LOST, clock_steady_ms());
    if (verdict == SHUTDOWN_YES) {
        step->phase = PHASE_RUNNING;
        step->has_external_stop = true;
        step_announce_stop(step, STOP_NODE_LOST);
        deadlines_stop(deadlines, STOP_NODE_LOST, false);
    } else if (verdict == SHUTDOWN_UNKNOWN && deadlines->desired.stop && has_children) {
        /* The same signal may have reached srun, which has then asked for the stop. What the tasks have left
         * gets KillWait. */
        step->phase = PHASE_RUNNING;
    } else if (verdict == SHUTDOWN_NO || deadlines->desired.stop) {
        step->phase = PHASE_KILLING;
    }
}

static struct maybe closing_until_ms(const struct step *step)
{
    return container_closing_until_ms(step->tasks.container, step->deadlines.desired.stop != STOP_NONE);
}

static void advance(struct step *step)
{
    step_start_if_ready(step);
    if (step->phase == PHASE_WAITING && step->deadlines.desired.stop) {
        step->exit.stop = step->deadlines.desired.stop;
        send_fault(step, step->exit.stop, "the step was stopped before its tasks started");
        step->phase = PHASE_KILLING;
    }
    if (step->phase == PHASE_WAITING || step->phase == PHASE_LINGERING)
        return;
    bool has_children = reap_children(step);
    /* A step's shepherd has no link to the agent, and so must judge by its own SIGTERM alone. */
    step->shutdown.agent_has_gone = true;
    if (step->phase == PHASE_CHECKING_SHUTDOWN)
        advance_shutdown_check(step, has_children);
    for (enum due_action action; step->phase == PHASE_RUNNING &&
                                 (action = deadlines_take_action(&step->deadlines, clock_steady_ms()));)
        do_action(step, action);
    if (step->phase == PHASE_RUNNING)
        warn_of_idle_gpus(step);
    /* A task may be a shell that died of SIGTERM, while the program that it started is saving its work. */
    if (step->phase == PHASE_RUNNING && !step->tasks.running &&
        !(has_children && deadlines_is_in_grace(&step->deadlines) && tasks_has_leftovers(&step->tasks)))
        step->phase = PHASE_KILLING;
    step->earliest_end_ms.set &= clock_steady_ms() < step->earliest_end_ms.value;
    if (step->phase != PHASE_KILLING || closing_until_ms(step).set)
        return;
    if (has_children)
        kill_leftovers(step);
    else if (container_start_closing_step(step->tasks.container, step->exit.stop != STOP_NONE))
        step->killed_ms.set = false;
    else if (!step->earliest_end_ms.set)
        finish(step);
}

static struct maybe next_ms(const struct step *step)
{
    if (step->has_unread)
        return maybe_of(0);
    if (closing_until_ms(step).set)
        return closing_until_ms(step);
    if (step->phase == PHASE_KILLING)
        return maybe_min(maybe_of(child_next_kill_ms(step->killed_ms.value)), step->earliest_end_ms);
    if (step->phase == PHASE_CHECKING_SHUTDOWN)
        return step->shutdown.wait_until_ms;
    if (step->phase != PHASE_RUNNING)
        return (struct maybe){ 0 };
    return maybe_min(deadlines_next_ms(&step->deadlines), maybe_of(confine_next_ms(step->tasks.confinement)));
}

static void await_events(struct step *step, pollfd_vector *watched)
{
    enum {
        CHILDREN,
        PARENT,
        PMIX,
        CONFINEMENT,
        PIPES
    };
    watched->count = 0;
    vector_push(watched, (struct pollfd){ step->child_fd, POLLIN, 0 });
    vector_push(watched, polled_link_pollfd(&step->parent));
    vector_push(watched, (struct pollfd){ tasks_pmix_fd(&step->tasks), POLLIN, 0 });
    vector_push(watched, child_watch_confinement(step->tasks.confinement));
    if (step->pipes)
        pipes_watch(step->pipes, watched);
    vector_each (client, &step->clients.list)
        vector_push(watched, polled_link_pollfd(&client->link));
    child_poll(watched, next_ms(step));

    if (step->pipes)
        pipes_pump(step->pipes, &watched->items[PIPES]);
    if (watched->items[CHILDREN].revents)
        read_signals(step);
    if (step->tasks.confinement)
        confine_advance(step->tasks.confinement, watched->items[CONFINEMENT].revents);
    if (watched->items[PMIX].revents)
        tasks_serve_pmix(&step->tasks);
    if (watched->items[PARENT].revents)
        messages_read_parent(step);
    messages_read_clients(step);
}

void step_become_shepherd(const struct step_start *start)
{
    child_keep_only((int[]){ STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, start->parent_fd, start->client_fd },
                    DESCRIPTOR_COUNT);
    struct error err;
    struct step step = {
        .tasks = { start->place, start->ticket, start->node },
        .child_fd = child_watch_open(&err),
        .parent.fd = PARENT_FD,
        .deadlines = { .kill_wait_s = start->place->cluster->kill_wait_s,
                       .desired.suspended = start->is_held },
    };
    step.exit = (struct run_exit){ tasks_step_id(&step.tasks), start->ticket->epoch };
    step_set_limit(&step, start->ticket->step.time_limit_s);
    owner_prepare_groups(start->place->owner->uid); /* One lookup serves all of the step's tasks. */
    messages_admit(&step, FIRST_CLIENT_FD, start->ticket->attach_only);
    /* The PMIx server must see the same /tmp and /dev/shm as the tasks. */
    if (step.child_fd < 0 || !private_folders_enter(&start->place->private_folders, &err))
        step_fail(&step, &err);

    pollfd_vector watched = { 0 };
    for (advance(&step); step.phase != PHASE_LINGERING || (step.clients.list.count && step.parent.fd >= 0);
         advance(&step))
        await_events(&step, &watched);
    tasks_clean_up(&step.tasks);
    polled_link_drain(&step.parent);
    _exit(EXIT_SUCCESS);
}
