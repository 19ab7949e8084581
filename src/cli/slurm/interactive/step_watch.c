#include "cli/slurm/interactive/step_watch.h"

#include "cli/slurm/interactive/interrupts.h"
#include "cli/slurm/submit/warnings.h"
#include "model/step_layout.h"
#include "os/clock.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum {
    DOUBLE_INTERRUPT_MS = 1000,
    /* Tasks that fail together are reported on one line. */
    GATHER_FAILURES_MS = 100,
    /* How often a command in the background checks whether it may read the terminal again. */
    BACKGROUND_RETRY_MS = 250,
    INPUT_CHUNK_BYTES = 64 * 1024,
    /* A flood of output must not keep signals and input waiting. */
    MAX_EVENTS_PER_PASS = 64,
    /* A node that has not reacted to a message within this time is assumed to be hung. */
    REACTION_TIMEOUT_S = 5,
    /* After the controller has seen the step end, only the step's last output can still be on the way. */
    LAST_OUTPUT_TIMEOUT_S = 30,
};

struct watching {
    struct step_watch *watch;
    const struct invocation *cmd;
    struct step_session *session;
    struct short_text id; /* The step's id, such as "12.0". */
    uint32_t wait_s;
    struct task_states task_states;
    /* A failure of the step or of this command, and not of a task. If there is such a failure, it decides the
     * exit status. */
    struct task_end failure;
    struct maybe report_due_ms, input_due_ms, interrupted_ms;
    /* The time by which the step's first node must have read what was sent to it. */
    struct maybe read_due_ms;
    /* These two members apply once the step is due to end. The command gives up on the nodes if they are
     * silent for `silence_limit_s`, counted from `silent_since_ms`. */
    uint32_t silence_limit_s;
    int64_t silent_since_ms;
    /* The step is being stopped with KillWait, and its first node has not reacted yet. */
    bool awaits_reaction;
    bool was_signalled, has_lost_node;
    bool attending, attends_job, announced_stop, passed_interrupt, stopping, done;
};

/* Prints a message with the terminal in its normal mode, because a raw terminal would not return to the first
 * column after the line. */
static void say(const struct watching *watching, bool is_error, const char *text)
{
    /* A stalled reader of stderr must not keep the step from being stopped. */
    if (watching->stopping && poll(&(struct pollfd){ STDERR_FILENO, POLLOUT, 0 }, 1, GATHER_FAILURES_MS) == 0)
        return;
    terminal_restore(watching->watch->terminal);
    if (is_error)
        command_fail(watching->cmd, 1, "%s", text);
    else if (!watching->watch->attended_job->request->job.quiet)
        command_note(watching->cmd, "%s", text);
    terminal_make_raw(watching->watch->terminal);
}

static void report_ends(struct watching *watching)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector lines = task_states_take_failures(&watching->task_states, &arena);
    watching->report_due_ms.set = false;
    vector_each (line, &lines) {
        if (!watching->watch->tasks_report_failures)
            say(watching, true, *line);
    }
    lines = task_states_take_successes(&watching->task_states, &arena);
    vector_each (line, &lines)
        say(watching, false, *line);
}

static void report_tasks(const struct watching *watching)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector lines = task_states_describe(
        &watching->task_states, (uint32_t)step_task_count(&watching->watch->ticket->step), &arena);
    vector_each (line, &lines)
        say(watching, false, arena_printf(&arena, "StepId=%s %s", watching->id.text, *line));
}

static void announce_stop(struct watching *watching)
{
    if (!watching->announced_stop)
        say(watching, false, "Job step aborted: Waiting for job step to finish.");
    watching->announced_stop = true;
}

static uint32_t grace_s(const struct watching *watching)
{
    return watching->watch->ticket->kill_wait_s + REACTION_TIMEOUT_S;
}

/* The main loop normally gives up on hung nodes by itself. This deadline ends the process if a write blocks
 * even though poll allowed the write. */
static void set_exit_deadline(const struct watching *watching)
{
    if (watching->was_signalled)
        interrupts_set_deadline(watching->silence_limit_s + INTERRUPTS_CLEANUP_S, EXIT_FAILURE);
}

static void restart_silence(struct watching *watching)
{
    watching->silent_since_ms = clock_steady_ms();
    set_exit_deadline(watching);
}

static int64_t silence_left_ms(const struct watching *watching)
{
    return watching->silent_since_ms + watching->silence_limit_s * INT64_C(1000) - clock_steady_ms();
}

/* Sets how long the nodes may stay silent. A call can only shorten the wait, so that a stream of signals
 * cannot prolong it. */
static void expect_end(struct watching *watching, uint32_t silence_limit_s)
{
    if (watching->silence_limit_s && silence_left_ms(watching) <= silence_limit_s * INT64_C(1000))
        return;
    watching->silence_limit_s = silence_limit_s;
    restart_silence(watching);
}

/* Sends the null signal, which has no effect on the tasks. If the message is still unread after the timeout,
 * the step's first node is hung. */
static void expect_reading(struct watching *watching, uint32_t timeout_s)
{
    int64_t due_ms = clock_steady_ms() + timeout_s * INT64_C(1000);
    step_session_signal(watching->session, 0);
    watching->read_due_ms = maybe_of(MIN(due_ms, maybe_or(watching->read_due_ms, due_ms)));
}

/* Notes that an event has arrived. A step's first node answers a stop with a line of output, so after that
 * event the node is known to be alive, and is given KillWait. */
static void note_activity(struct watching *watching)
{
    watching->read_due_ms.set = false;
    if (watching->awaits_reaction)
        watching->silence_limit_s = grace_s(watching);
    watching->awaits_reaction = false;
    if (watching->silence_limit_s)
        restart_silence(watching);
}

static size_t output_count(const struct step_watch *watch)
{
    return 2 * (1 + watch->later_outputs.count);
}

/* Each part has an even index for its output, and the next for its errors. */
static struct task_output *output_at(struct step_watch *watch, size_t index)
{
    if (index < 2)
        return index ? &watch->errors : &watch->out;
    struct part_outputs *part = &watch->later_outputs.items[index / 2 - 1];
    return index % 2 ? &part->errors : &part->out;
}

static struct task_output *output_of(struct step_watch *watch, uint32_t rank, enum stream stream)
{
    size_t part = 0;
    while (part < watch->later_outputs.count && watch->later_outputs.items[part].first_rank <= rank)
        part++;
    return output_at(watch, 2 * part + (stream == STREAM_ERR));
}

static void take_event(struct watching *watching, const struct step_event *event)
{
    struct step_watch *watch = watching->watch;
    note_activity(watching);
    switch (event->kind) {
    case STEP_EVENT_OUTPUT:
        task_output_add(output_of(watch, event->rank, event->stream), event->rank, event->data);
        break;
    case STEP_EVENT_TASK_EXIT:
        task_output_end_task(output_of(watch, event->rank, STREAM_OUT), event->rank);
        task_output_end_task(output_of(watch, event->rank, STREAM_ERR), event->rank);
        watching->task_states.lists_successes =
            watch->attended_job->request->job.verbose && !watch->tasks_report_failures;
        task_states_add(&watching->task_states, event->rank, event->node,
                        (struct task_end){ event->exit_code, event->signal, event->out_of_memory });
        if ((watching->task_states.unreported.count || watching->task_states.unreported_successes.count) &&
            !watching->report_due_ms.set)
            watching->report_due_ms = maybe_of(clock_steady_ms() + GATHER_FAILURES_MS);
        break;
    case STEP_EVENT_WAIT_OVER:
        say(watching, false, short_text_printf("First task exited %us ago", watching->wait_s).text);
        report_tasks(watching);
        __attribute__((fallthrough));
    case STEP_EVENT_BAD_EXIT:
        watch->was_stopped = true;
        expect_end(watching, grace_s(watching));
        report_ends(watching);
        say(watching, false, short_text_printf("Terminating StepId=%s", watching->id.text).text);
        break;
    case STEP_EVENT_STOPPING:
        expect_end(watching, grace_s(watching));
        announce_stop(watching);
        break;
    case STEP_EVENT_FAULT:
        expect_end(watching, grace_s(watching));
        report_ends(watching);
        say(watching, true, text_or(event->text, "the step has failed"));
        if (!task_end_status(watching->failure))
            watching->failure.exit_code = event->exit_code % 256 ? event->exit_code % 256 : 1;
        break;
    case STEP_EVENT_END:
        watching->done = true;
        break;
    }
}

static void stop(struct watching *watching, bool at_once)
{
    if (watching->watch->ticket->attach_only)
        watching->done = true;
    else
        step_session_stop(watching->session, at_once);
    /* A node that has already announced a stop says nothing more until the tasks have had their KillWait. */
    bool is_under_way = !at_once && (watching->announced_stop || watching->watch->was_stopped);
    watching->awaits_reaction = !at_once && !is_under_way;
    expect_end(watching, is_under_way ? grace_s(watching) : REACTION_TIMEOUT_S);
    watching->stopping = true;
}

/* Writes what it can of the output. Returns true if no output is left waiting. */
static bool write_output(struct watching *watching, struct task_output *output)
{
    if (!task_output_is_waiting(output))
        return true;
    if (task_output_write(output)) {
        if (!task_output_is_waiting(output))
            return true;
        /* A user who has told the command to end must not wait for a reader that has stalled. */
        if (!watching->stopping)
            return false;
        if (poll(&(struct pollfd){ .fd = output->fd, .events = POLLOUT }, 1, DOUBLE_INTERRUPT_MS) > 0)
            return false;
    } else if (errno == EPIPE) {
        /* The reader has gone, as in `srun yes | head`. The step ends as if the tasks had written to the
         * closed pipe themselves. */
        watching->failure.signal = SIGPIPE;
        watching->watch->tasks_report_failures = true;
        stop(watching, true);
    } else {
        AUTO_FREE char *text =
            xasprintf("cannot write the tasks' output, so the rest of it is lost: %s", strerror(errno));
        say(watching, true, text);
        watching->failure.exit_code = 1;
    }
    task_output_give_up(output);
    return true;
}

static bool write_outputs(struct watching *watching)
{
    for (size_t i = 0; i < output_count(watching->watch); i++) {
        if (!write_output(watching, output_at(watching->watch, i)))
            return false;
    }
    return true;
}

/* Handles the step's events. Returns true if more events may be ready. */
static bool take_events(struct watching *watching)
{
    struct step_event event;
    for (int taken = 0; taken < MAX_EVENTS_PER_PASS; taken++) {
        if (!write_outputs(watching) || watching->done || !step_session_next(watching->session, &event))
            return false;
        take_event(watching, &event);
    }
    return true;
}

static void force_end(struct watching *watching)
{
    watching->was_signalled = true;
    stop(watching, watching->stopping);
    set_exit_deadline(watching);
    if (!watching->watch->ticket->attach_only)
        say(watching, false, "forcing job termination");
}

static void take_interrupt(struct watching *watching)
{
    int64_t now_ms = clock_steady_ms();
    bool repeated =
        watching->interrupted_ms.set && now_ms - watching->interrupted_ms.value < DOUBLE_INTERRUPT_MS;
    enum interrupt_action manner = watching->watch->on_interrupt;
    watching->interrupted_ms = maybe_of(now_ms);
    expect_reading(watching, REACTION_TIMEOUT_S);
    if (manner == INTERRUPT_STOPS || watching->stopping) {
        force_end(watching);
    } else if (repeated && watching->passed_interrupt) {
        watching->stopping = true;
        force_end(watching);
    } else if (repeated || manner == INTERRUPT_PASSES) {
        AUTO_FREE char *text = xasprintf("sending Ctrl-C to StepId=%s", watching->id.text);
        say(watching, false, text);
        step_session_signal(watching->session, SIGINT);
        watching->passed_interrupt = true;
    } else {
        say(watching, false, "interrupt (one more within 1 sec to abort)");
        report_tasks(watching);
        watching->passed_interrupt = false;
    }
}

static void take_signal(struct watching *watching, int signal)
{
    const struct terminal *terminal = watching->watch->terminal;
    if (signal == SIGINT) {
        take_interrupt(watching);
    } else if (signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT) {
        /* The tasks are losing their terminal. An interactive shell ignores SIGTERM, so the tasks also get
         * SIGHUP. */
        if (terminal && !watching->watch->ticket->attach_only)
            step_session_signal(watching->session, SIGHUP);
        force_end(watching);
    } else if (signal == SIGWINCH || signal == SIGCONT) {
        /* While this process was stopped, the user's shell had the terminal and may have changed its modes
         * and size. */
        terminal_make_raw(terminal);
        if (terminal)
            step_session_resize(watching->session, terminal_size(terminal));
    } else if (signal != SIGCHLD) {
        step_session_signal(watching->session, signal);
    }
}

static void take_input(struct watching *watching)
{
    struct step_watch *watch = watching->watch;
    char chunk[INPUT_CHUNK_BYTES];
    ssize_t got =
        read(watch->input_fd, chunk, MIN(sizeof chunk, step_session_input_capacity(watching->session)));
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (got < 0 && errno == EIO && tcgetpgrp(watch->input_fd) > 0) {
        watching->input_due_ms = maybe_of(clock_steady_ms() + BACKGROUND_RETRY_MS);
        return;
    }
    /* The end of sattach's input is not passed on, because srun may still have input for the step. */
    if (got > 0 || !watch->ticket->attach_only)
        step_session_input(watching->session, (struct bytes){ chunk, (size_t)MAX(got, 0) });
    if (got <= 0)
        watch->input_fd = -1;
}

/* The controller keeps all the parts' steps for a command that attends any but the first, so the last is
 * attended until it has ended. */
static void attend(struct watching *watching)
{
    const struct step_watch *watch = watching->watch;
    const struct job_step *step = &watch->ticket->step;
    struct run_id run = watch->part_steps.count
                            ? watch->part_steps.items[watch->part_steps.count - 1]
                            : (struct run_id){ step->job, step->attempt, maybe_of(step->id) };
    watching->attending = true;
    attachment_ask(&watch->attended_job->attachment, MSG_ATTEND, &run);
}

/* Handles the controller's word that the step or the job has stopped. The controller tells the nodes directly
 * too, so this command mostly just limits how long it waits for them. */
static void take_controller_reply(struct watching *watching)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    struct attachment *attachment = &watching->watch->attended_job->attachment;
    const struct attend_reply *reply = attachment_take(attachment, MSG_STOPPED, &arena, &err);
    watching->attending = !reply && err.code == ERR_TIMEOUT;
    if (!reply || watching->attends_job)
        return;
    if (reply->stop == STOP_NONE && watching->watch->part_steps.count > 1) {
        watching->watch->part_steps.count--;
        attend(watching);
        return;
    }
    if (reply->stop != STOP_NODE_LOST) {
        /* A controller that has been restored from a backup may not know of a step that still runs. */
        if (reply->stop == STOP_NONE)
            expect_reading(watching, LAST_OUTPUT_TIMEOUT_S);
        else
            expect_end(watching, grace_s(watching));
        /* The step's last output may wait a long time for its reader, and is lost when the job ends. So a
         * command that made the job now waits for news of the job. */
        watching->attending = watching->attends_job = attachment->job;
        if (attachment->job)
            attachment_ask(attachment, MSG_ATTEND, &(struct run_id){ attachment->job });
        return;
    }
    say(watching, true,
        arena_printf(&arena, "Node failure in StepId=%s; `rota why %" PRIu64 "` says which node",
                     watching->id.text, watching->watch->ticket->step.job));
    /* The nodes give the tasks SIGTERM and KillWait by themselves. A first node that is alive reports that
     * stop, and is then given KillWait. A first node that is lost reports nothing. */
    watching->has_lost_node = true;
    watching->awaits_reaction = !watching->announced_stop;
    expect_end(watching, watching->announced_stop ? grace_s(watching) : REACTION_TIMEOUT_S);
    announce_stop(watching);
}

static void shorten(int *timeout_ms, int64_t most_ms)
{
    if (*timeout_ms < 0 || most_ms < *timeout_ms)
        *timeout_ms = (int)MAX(most_ms, 0);
}

static int timeout_ms(struct watching *watching, bool writing)
{
    int timeout_ms = writing ? -1 : step_session_timeout_ms(watching->session);
    int64_t now_ms = clock_steady_ms();
    if (watching->report_due_ms.set && watching->report_due_ms.value <= now_ms)
        report_ends(watching);
    watching->input_due_ms.set &= watching->input_due_ms.value > now_ms;
    if (watching->report_due_ms.set)
        shorten(&timeout_ms, watching->report_due_ms.value - now_ms);
    if (watching->input_due_ms.set)
        shorten(&timeout_ms, watching->input_due_ms.value - now_ms);
    if (watching->silence_limit_s && !writing)
        shorten(&timeout_ms, silence_left_ms(watching));
    if (watching->read_due_ms.set)
        shorten(&timeout_ms, watching->read_due_ms.value - now_ms);
    /* When a step is being stopped, its last output does not wait for a stalled reader either. */
    if (writing && watching->stopping)
        shorten(&timeout_ms, 0);
    return timeout_ms;
}

static struct task_output *stalled_output(struct step_watch *watch)
{
    for (size_t i = 0; i < output_count(watch); i++) {
        if (task_output_is_waiting(output_at(watch, i)))
            return output_at(watch, i);
    }
    return NULL;
}

static void await_events(struct watching *watching, bool has_more_events)
{
    struct step_watch *watch = watching->watch;
    struct attended_job *attended_job = watch->attended_job;
    const struct task_output *stalled = stalled_output(watch);
    int wait_ms = timeout_ms(watching, stalled);
    int controller_ms = watching->attending ? attachment_timeout_ms(&attended_job->attachment) : -1;
    if (controller_ms >= 0)
        shorten(&wait_ms, controller_ms);
    struct pollfd step = step_session_pollfd(watching->session);
    if (stalled)
        step = (struct pollfd){ step.events & POLLOUT ? step.fd : -1, POLLOUT, 0 };
    bool wants_input =
        !watching->done && !watching->input_due_ms.set && step_session_input_capacity(watching->session);
    enum {
        STEP,
        OUTPUT,
        SIGNALS,
        INPUT,
        CONTROLLER
    };
    struct pollfd fds[] = {
        [STEP] = step,
        [OUTPUT] = { stalled ? stalled->fd : -1, POLLOUT, 0 },
        [SIGNALS] = { attended_job->interrupts, POLLIN, 0 },
        [INPUT] = { wants_input ? watch->input_fd : -1, POLLIN, 0 },
        [CONTROLLER] = { watching->attending ? attachment_fd(&attended_job->attachment) : -1, POLLIN, 0 },
    };
    poll(fds, COUNT_OF(fds), has_more_events ? 0 : wait_ms);
    if (fds[STEP].revents)
        step_session_flush(watching->session);
    /* Nothing is read from the step while its output is stalled, so that time does not count as the nodes'
     * silence. */
    if (stalled)
        watching->silent_since_ms = clock_steady_ms();
    if (fds[INPUT].revents)
        take_input(watching);
    for (int signal; fds[SIGNALS].revents && (signal = interrupts_next(attended_job->interrupts));)
        take_signal(watching, signal);
    if (fds[CONTROLLER].revents || controller_ms >= 0)
        take_controller_reply(watching);
}

/* Stops waiting for nodes that do not answer. The session is then closed, which kills the tasks as soon as
 * their node notices. */
static void give_up_if_hung(struct watching *watching)
{
    int64_t now_ms = clock_steady_ms();
    bool is_not_reading = false;
    if (now_ms >= maybe_or(watching->read_due_ms, INT64_MAX)) {
        watching->read_due_ms.set = false;
        is_not_reading = step_session_has_unread(watching->session);
    }
    bool is_silent = watching->silence_limit_s && silence_left_ms(watching) <= 0;
    if (watching->done || !(is_not_reading || is_silent))
        return;
    watching->done = watching->stopping = true;
    watching->was_signalled |= watching->interrupted_ms.set;
    AUTO_FREE char *text =
        xasprintf("Timed out waiting for StepId=%s to end: its nodes do not answer", watching->id.text);
    say(watching, true, text);
    if (!task_end_status(watching->failure) && !task_end_status(watching->task_states.worst))
        watching->failure.exit_code = EXIT_FAILURE;
}

static struct task_end follow(struct watching *watching, const struct error *start_failure)
{
    struct step_watch *watch = watching->watch;
    const struct job_step *step = &watch->ticket->step;
    watching->cmd = watch->attended_job->cmd;
    watching->id = short_text_printf("%" PRIu64 ".%u", step->job, step->id);
    if (!watching->session)
        return (struct task_end){ (uint32_t)command_fail(watching->cmd, warnings_error_status(),
                                                         "Cannot reach StepId=%s: %s", watching->id.text,
                                                         start_failure->text) };
    if (!watch->ticket->attach_only)
        attend(watching);

    interrupts_set_terminal(watch->terminal);
    terminal_make_raw(watch->terminal);
    for (bool has_more_events;
         has_more_events = take_events(watching), !watching->done || stalled_output(watch);) {
        give_up_if_hung(watching);
        if (!watching->done || stalled_output(watch))
            await_events(watching, has_more_events);
    }
    report_ends(watching);
    terminal_restore(watch->terminal);
    interrupts_set_terminal(NULL);

    struct task_end end =
        task_end_status(watching->failure) ? watching->failure : watching->task_states.worst;
    if (watching->has_lost_node && !task_end_status(end))
        end.exit_code = EXIT_FAILURE;
    watch->was_stopped |= watching->stopping || watching->announced_stop;
    if (watching->was_signalled || (watching->interrupted_ms.set && end.signal == SIGINT))
        interrupts_set_deadline(INTERRUPTS_CLEANUP_S, task_end_status(end));
    step_session_close(watching->session);
    task_states_free(&watching->task_states);
    for (size_t i = 0; i < output_count(watch); i++)
        task_output_give_up(output_at(watch, i));
    return end;
}

struct task_end step_watch_launch(struct step_watch *watch, const struct step_grant *grant,
                                  const struct step_launch *launch)
{
    struct error err;
    struct watching watching = { watch, .session = step_session_launch(grant, launch, &err),
                                 .wait_s = launch->wait_s };
    return follow(&watching, &err);
}

struct task_end step_watch_launch_parts(struct step_watch *watch, const struct step_parts *parts)
{
    struct error err;
    struct watching watching = { watch, .session = step_session_launch_parts(parts, &err),
                                 .wait_s = parts->parts.items->launch.wait_s };
    return follow(&watching, &err);
}

struct task_end step_watch_attach(struct step_watch *watch, const struct step_grant *grant)
{
    struct error err;
    struct watching watching = { watch, .session = step_session_attach(grant, &err) };
    if (watching.session && watch->terminal)
        step_session_resize(watching.session, terminal_size(watch->terminal));
    return follow(&watching, &err);
}
