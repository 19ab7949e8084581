#include "node/step/step.h"

#include "base/duration.h"
#include "model/step_layout.h"
#include "node/processes.h"
#include "node/shepherd/meter.h"
#include "node/shepherd/timetable.h"
#include "node/step/crew.h"
#include "os/clock.h"
#include "os/files.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PARENT_FD = 3,
    FIRST_GUEST_FD,
    DESCRIPTOR_COUNT,
};

enum {
    MESSAGES_PER_TURN = 64, /* So that no guest can keep the shepherd from its duties. */
    UNKILLABLE_AFTER_MS = 60 * 1000,
};

enum phase {
    PHASE_WAITING, /* For the launch, or for the job to be let run. */
    PHASE_RUNNING,
    PHASE_SWEEPING, /* The tasks have ended, and what they left is being killed. */
    PHASE_LINGERING,
};

/* It lasts as long as the process, so nothing in it is freed. */
struct step {
    struct arena arena;
    enum phase phase;
    struct crew crew;
    int child_fd;
    struct conduit parent;
    struct audience audience;
    bool had_keeper, has_unread, has_said_end;
    const struct step_launch *launch;
    struct pipes *pipes;
    struct timetable timetable;
    struct maybe killed_ms;
    struct meter meter;
    struct run_exit exit;
};

static void tell_fault(struct step *step, const char *text)
{
    text = arena_printf(&step->arena, "%s: %s", step->crew.place->spool->node, text);
    audience_tell(&step->audience, MSG_STEP_FAULT, &(struct step_fault){ text, EXIT_FAILURE, STOP_CANCEL });
}

static void fail(struct step *step, const struct error *cause)
{
    step->exit.outcome.failure = arena_strdup(&step->arena, cause->text);
    tell_fault(step, cause->text);
    step->phase = PHASE_SWEEPING;
}

static void admit(struct step *step, int fd, bool attach_only)
{
    if (fd < 0)
        return;
    if (!attach_only && step->had_keeper) {
        conduit_refuse(fd, &(struct error){ ERR_BUSY, "the step has been launched already" });
        close(fd);
        return;
    }
    step->had_keeper |= !attach_only;
    struct guest *guest = audience_add(&step->audience, fd, !attach_only);
    if (step->pipes)
        pipes_replay(step->pipes, &guest->conduit);
    if (step->has_said_end)
        conduit_send(&guest->conduit, MSG_BRANCH_END, NULL);
}

static void send_signal(const struct step *step, int signal)
{
    if (step->phase == PHASE_RUNNING)
        processes_signal_descendants(signal, 0);
}

static void start_if_ready(struct step *step)
{
    if (step->phase != PHASE_WAITING || !step->launch || step->timetable.wish.stop ||
        timetable_holds_back(&step->timetable, clock_steady_ms()))
        return;
    struct error err;
    step->phase = PHASE_RUNNING;
    timetable_start(&step->timetable, clock_steady_ms());
    if (!crew_start(&step->crew, step->launch, step->pipes, &err))
        fail(step, &err);
    pipes_open_input(step->pipes);
}

static void take_launch(struct step *step, const struct step_launch *launch)
{
    struct crew *crew = &step->crew;
    const struct job_spec *spec = crew->place->launch->job.spec;
    struct error err;
    step->launch = record_copy(&step->arena, &step_launch_type, launch);
    step->pipes = pipes_new(step->launch, &step->audience, step_task_count(&crew->ticket->step) == 1,
                            spec->uid, spec->gid);
    if (crew_choose(crew, step->launch, &err))
        start_if_ready(step);
    else
        fail(step, &err);
}

/* False if the guest has sent more than it may. */
static bool take_input(struct step *step, struct guest *guest, struct bytes data)
{
    guest->input_bytes += data.size;
    if (guest->input_bytes - guest->taken_bytes > STEP_INPUT_WINDOW_BYTES)
        return false;
    if (step->pipes && data.size)
        pipes_add_input(step->pipes, data);
    else if (step->pipes && guest->is_keeper)
        pipes_end_input(step->pipes);
    return true;
}

/* What the parent and the guests may all ask for. */
static void take_order(struct step *step, const struct message *message)
{
    if (message->kind == MSG_STEP_SIGNAL) {
        send_signal(step, (int)((const struct step_signal *)message->body)->signal);
    } else if (message->kind == MSG_STEP_STOP) {
        const struct step_stop *stop = message->body;
        timetable_stop(&step->timetable, stop->cause ? stop->cause : STOP_CANCEL, stop->at_once);
    }
}

static bool take_from_guest(struct step *step, struct guest *guest, const struct message *message)
{
    bool may_launch = guest->is_keeper && !step->launch && step->phase == PHASE_WAITING;
    if (message->kind == MSG_STEP_INPUT)
        return take_input(step, guest, ((const struct step_input *)message->body)->data);
    if (message->kind == MSG_TASK_PROVISION && may_launch) {
        const struct task_provision *provision = message->body;
        crew_provide(&step->crew, provision,
                     provision->has_descriptor ? conduit_take_descriptor(&guest->conduit) : -1);
    } else if (message->kind == MSG_STEP_LAUNCH && may_launch) {
        take_launch(step, message->body);
    } else if (message->kind == MSG_STEP_RESIZE && step->pipes) {
        pipes_resize(step->pipes, *(const struct window_size *)message->body);
    } else {
        take_order(step, message);
    }
    return true;
}

static void read_guest(struct step *step, struct guest *guest)
{
    conduit_flush(&guest->conduit);
    for (int i = 0; i < MESSAGES_PER_TURN; i++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct message message;
        enum conduit_news news = conduit_receive(&guest->conduit, &arena, &message, &(struct error){ 0 });
        if (news == CONDUIT_QUIET)
            return;
        if (news == CONDUIT_ENDED || !take_from_guest(step, guest, &message)) {
            if (guest->is_keeper)
                timetable_stop(&step->timetable, STOP_CANCEL, true);
            audience_drop(&step->audience, guest);
            return;
        }
    }
    step->has_unread = true;
}

static void announce_stop(struct step *step, enum stop_cause cause)
{
    if (!step->timetable.wish.stop && step->phase <= PHASE_RUNNING)
        audience_tell(&step->audience, MSG_STEP_STOPPING, &(struct step_stopping){ step->crew.node, cause });
}

static void take_from_parent(struct step *step, const struct message *message, struct arena *arena)
{
    if (message->kind == MSG_STEP_ADMISSION) {
        const struct step_admission *admission = message->body;
        const struct step_ticket *ticket = codec_decode(&step_ticket_codec, admission->ticket, arena, NULL);
        admit(step, conduit_take_descriptor(&step->parent), !ticket || ticket->attach_only);
    } else if (message->kind == MSG_RUN_WISH) {
        step->timetable.wish.suspended = ((const struct run_wish *)message->body)->suspended;
    } else if (message->kind == MSG_STEP_STOP) {
        announce_stop(step, ((const struct step_stop *)message->body)->cause);
    }
    take_order(step, message);
}

static void read_parent(struct step *step)
{
    conduit_flush(&step->parent);
    for (enum conduit_news news = CONDUIT_MESSAGE; news == CONDUIT_MESSAGE;) {
        AUTO_ARENA struct arena arena = { 0 };
        struct message message;
        news = conduit_receive(&step->parent, &arena, &message, &(struct error){ 0 });
        if (news == CONDUIT_MESSAGE)
            take_from_parent(step, &message, &arena);
        else if (news == CONDUIT_ENDED)
            timetable_stop(&step->timetable, STOP_CANCEL, true);
    }
}

static void add_to_errors(struct step *step, uint32_t rank, const char *text)
{
    AUTO_BUFFER struct buffer line = { 0 };
    text_append_printable(&line, text);
    buffer_add(&line, "\n");
    audience_tell(&step->audience, MSG_TASK_OUTPUT,
                  &(struct task_output){ rank, STREAM_ERR, buffer_bytes(&line) });
}

/* Once for the whole step, where Slurm has it. */
static void note_stop(struct step *step)
{
    const struct crew *crew = &step->crew;
    if (crew->node == 0 && !step->launch->terminal)
        add_to_errors(
            step, crew->ranks.items[0],
            child_stop_line(&step->arena, step->exit.run, crew->place->spool->node, step->timetable.stop));
}

/* A task says it on its stderr too, but that may be the very file that it could not open. */
static void note_failure(struct step *step, uint32_t rank)
{
    const char *failure = crew_failure(&step->crew);
    if (!failure || step->exit.outcome.failure)
        return;
    step->exit.outcome.failure = failure;
    if (step->launch->stderr_path)
        add_to_errors(
            step, rank,
            arena_printf(&step->arena, "slurmstepd: error: %s: %s", step->crew.place->spool->node, failure));
}

static void do_duty(struct step *step, enum duty duty)
{
    switch (duty) {
    case DUTY_NONE:
    case DUTY_WARN: /* The job's shepherd gives that. */
        break;
    case DUTY_FREEZE:
        send_signal(step, SIGSTOP);
        send_signal(step, SIGSTOP);
        break;
    case DUTY_THAW:
        send_signal(step, SIGCONT);
        break;
    case DUTY_TERMINATE:
        announce_stop(step, step->timetable.stop);
        note_stop(step);
        send_signal(step, SIGCONT);
        send_signal(step, SIGTERM);
        break;
    case DUTY_KILL:
        step->phase = PHASE_SWEEPING;
        break;
    }
    step->exit.stop = step->timetable.stop;
}

/* False when no child is left. */
static bool reap_children(struct step *step)
{
    struct rusage usage;
    int status;
    pid_t child;
    uint32_t rank;
    while ((child = wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0) {
        meter_add(&step->meter, &usage);
        if (!crew_note_exit(&step->crew, child, status, &rank))
            continue;
        pipes_drain_task(step->pipes, rank);
        note_failure(step, rank);
        audience_tell(&step->audience, MSG_TASK_EXIT, &(struct task_exit){ rank, step->crew.node, status });
    }
    return child == 0;
}

static void say_end(struct step *step)
{
    if (step->has_said_end)
        return;
    step->has_said_end = true;
    if (step->pipes)
        pipes_drain_all(step->pipes);
    audience_tell(&step->audience, MSG_BRANCH_END, NULL);
}

/* What cannot be killed keeps the step's share of this node, but srun need not wait for it. */
static void sweep(struct step *step)
{
    processes_signal_descendants(SIGKILL, 0);
    if (!step->killed_ms.set)
        step->killed_ms = maybe_of(clock_steady_ms());
    if (step->has_said_end || clock_steady_ms() - step->killed_ms.value < UNKILLABLE_AFTER_MS)
        return;
    tell_fault(
        step,
        "a process of the step outlives SIGKILL, as one does that waits for a dead disk or file server");
    say_end(step);
}

/* The parent hears first, so that the next step seldom finds this one's share still taken. */
static void finish(struct step *step)
{
    struct outcome *outcome = &step->exit.outcome;
    outcome->exit_code = MAX(step->crew.worst.exit_code, outcome->failure ? EXIT_FAILURE : 0U);
    outcome->signal = step->crew.worst.signal;
    outcome->usage = meter_take(&step->meter);
    conduit_send(&step->parent, MSG_RUN_PROGRESS, &(struct run_progress){ &step->exit, clock_wall_ms() });
    say_end(step);
    step->phase = PHASE_LINGERING;
}

static void advance(struct step *step)
{
    start_if_ready(step);
    if (step->phase == PHASE_WAITING && step->timetable.wish.stop) {
        step->exit.stop = step->timetable.wish.stop;
        tell_fault(step, "the step was stopped before its tasks started");
        step->phase = PHASE_SWEEPING;
    }
    if (step->phase == PHASE_WAITING || step->phase == PHASE_LINGERING)
        return;
    bool has_children = reap_children(step);
    if (!step->crew.running)
        step->phase = PHASE_SWEEPING;
    for (enum duty duty;
         step->phase == PHASE_RUNNING && (duty = timetable_take_duty(&step->timetable, clock_steady_ms()));)
        do_duty(step, duty);
    if (step->phase == PHASE_SWEEPING && has_children)
        sweep(step);
    else if (step->phase == PHASE_SWEEPING)
        finish(step);
}

static struct maybe next_ms(const struct step *step)
{
    if (step->has_unread)
        return maybe_of(0);
    if (step->phase == PHASE_SWEEPING)
        return maybe_of(child_next_sweep_ms(step->killed_ms.value));
    return step->phase == PHASE_RUNNING ? timetable_next_ms(&step->timetable) : (struct maybe){ 0 };
}

static void await_events(struct step *step, watch_vector *watched)
{
    enum {
        CHILDREN,
        PARENT,
        PMIX,
        PIPES
    };
    watched->count = 0;
    vector_push(watched, (struct pollfd){ step->child_fd, POLLIN, 0 });
    vector_push(watched, conduit_watch(&step->parent));
    vector_push(watched, (struct pollfd){ crew_pmix_fd(&step->crew), POLLIN, 0 });
    if (step->pipes)
        pipes_watch(step->pipes, watched);
    audience_each(guest, &step->audience) vector_push(watched, conduit_watch(&guest->conduit));
    child_poll(watched, next_ms(step));

    if (step->pipes)
        pipes_pump(step->pipes, &watched->items[PIPES]);
    if (watched->items[CHILDREN].revents)
        child_watch_clear(step->child_fd);
    if (watched->items[PMIX].revents)
        crew_serve_pmix(&step->crew);
    if (watched->items[PARENT].revents)
        read_parent(step);
    step->has_unread = false;
    audience_each(guest, &step->audience) read_guest(step, guest);
}

void step_become_shepherd(const struct step_start *start)
{
    child_keep_only((int[]){ STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, start->parent_fd, start->guest_fd },
                    DESCRIPTOR_COUNT);
    struct error err;
    struct step step = {
        .crew = { start->place, start->ticket, start->node },
        .child_fd = child_watch_open(&err),
        .parent.fd = PARENT_FD,
        .timetable = { .kill_wait_s = start->place->cluster->kill_wait_s, .wish.suspended = start->is_held },
    };
    step.exit = (struct run_exit){ crew_step_id(&step.crew), start->ticket->epoch };
    struct maybe limit_s = start->ticket->step.time_limit_s;
    if (limit_s.value > 0 && limit_s.value < DURATION_UNLIMITED)
        step.timetable.wish.time_limit_ms = maybe_of(limit_s.value * 1000);
    meter_open(&step.meter);
    admit(&step, FIRST_GUEST_FD, start->ticket->attach_only);
    if (step.child_fd < 0)
        fail(&step, &err);

    watch_vector watched = { 0 };
    for (advance(&step); step.phase != PHASE_LINGERING || (step.audience.guests.first && step.parent.fd >= 0);
         advance(&step))
        await_events(&step, &watched);
    crew_clear_up(&step.crew);
    conduit_drain(&step.parent);
    _exit(EXIT_SUCCESS);
}
