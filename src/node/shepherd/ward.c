#include "node/shepherd/ward.h"

#include "node/shepherd/batch.h"
#include "node/shepherd/chore.h"
#include "node/shepherd/script.h"
#include "node/shepherd/steps.h"
#include "node/shepherd/timetable.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/log.h"
#include "os/program.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum {
    START_RETRY_MS = 200,
    BRIEF_SCRIPT_MS = 10, /* One that ends sooner is not worth a look at its traps. */
};

enum phase {
    PHASE_IDLE,
    PHASE_WAITING,  /* For a lease, a resumption, the Prolog, or room to start. */
    PHASE_RUNNING,  /* With no script, it only holds its node allocation for steps. */
    PHASE_DOUBTING, /* The script has ended, perhaps because its node is being shut down. */
    PHASE_SWEEPING, /* The job has ended, and what it left is being killed. Then comes the Epilog. */
};

struct run {
    enum phase phase;
    struct launch *launch;
    struct buffer script_text; /* Apart from the launch, so that it can go once it is on disk. */
    bool is_begun, is_copied, owes_epilog;
    struct timetable timetable;
    pid_t script; /* 0 unless it runs. */
    int64_t script_start_ms;
    bool has_script_ended;
    bool stops_without_grace; /* Its stop gave the script's other processes no signal to act on. */
    struct shutdown_watch shutdown;
    struct steps steps;
    struct chore chore;
    struct maybe retry_ms;
    struct run_exit exit;
    int64_t end_ms, doubted_ms;
};

struct ward {
    struct arena arena;
    struct conduit *agent;
    int child_fd;
    struct job_place place;
    struct maybe lease_until_ms;
    struct owner owner;
    struct script_copy copy;
    struct confine_plan *plan; /* For the launch that follows it. */
    struct batch_shared_state *shared;
    struct step_ends step_ends;
    struct run run;
};

struct ward *ward_new(const struct spool *spool, const char *record_name, struct conduit *agent,
                      struct error *err)
{
    void *shared = mmap(NULL, sizeof(struct batch_shared_state), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        error_fill_errno(err, "cannot prepare to follow a job");
        return NULL;
    }
    int child_fd = child_watch_open(err);
    if (child_fd < 0)
        return NULL;
    struct ward *ward = xmalloc(sizeof *ward);
    *ward = (struct ward){ .agent = agent, .child_fd = child_fd, .shared = shared, .step_ends.agent = agent };
    ward->copy.path = spool_script_path(spool, &ward->arena, record_name);
    ward->place = (struct job_place){
        .cluster = xcalloc(1, sizeof(struct agent_welcome)),
        .owner = &ward->owner,
        .spool = spool,
        .record_name = record_name,
        .script_path = ward->copy.path,
        .commands_folder = program_commands_folder(&ward->arena),
    };
    return ward;
}

bool ward_has_run(const struct ward *ward)
{
    return ward->run.phase != PHASE_IDLE;
}

static void end_job(struct run *run, enum stop_cause stop)
{
    run->phase = PHASE_SWEEPING;
    run->end_ms = clock_steady_ms();
    run->exit.stop = stop;
    /* Steps that are being stopped keep the time that they were given. */
    if (!run->timetable.stop)
        steps_stop_all(&run->steps, stop ? stop : STOP_FINISHED, true);
}

static void fail(struct ward *ward, const struct error *cause)
{
    ward->shared->failure = *cause;
    ward->run.exit.outcome.exit_code = 1;
    end_job(&ward->run, STOP_NONE);
}

static bool confine(struct ward *ward, struct error *err)
{
    struct job_place *place = &ward->place;
    if (!place->confinement)
        place->confinement = confine_open_job(place->spool, ward->run.exit.run, ward->plan, err);
    return place->confinement;
}

static void accept_launch(struct ward *ward, const struct launch *launch)
{
    struct launch kept = *launch;
    kept.script = (struct bytes){ 0 };
    ward->run = (struct run){
        .phase = PHASE_WAITING,
        .launch = record_clone(&launch_type, &kept),
        .steps = { &ward->place, &ward->step_ends, .is_held = true },
        .exit = { .run = launch->desired.run, .epoch = launch->desired.epoch },
    };
    ward->place.launch = ward->run.launch;
    ward->shared->failure.code = ERR_NONE;
    timetable_set_desired(&ward->run.timetable, &launch->desired);
    buffer_append(&ward->run.script_text, launch->script.data, launch->script.size);
    const struct job *job = &launch->job;
    if (!job->spec || !job->spec->work_dir || !job->run || launch->alloc >= job->run->node_allocs.count) {
        fail(ward, &(struct error){ ERR_PROTOCOL, "the controller sent an incomplete job" });
        return;
    }
    owner_look_up(&ward->owner, job->spec->uid);
    struct error err;
    if (!owner_check_groups(job->spec, &err)) {
        fail(ward, &err);
        return;
    }
    ward->place.scratch = scratch_name(job);
    confine(ward, &(struct error){ 0 }); /* For a step that comes at once. The start tries again. */
}

static bool has_script(const struct run *run)
{
    return run->script || run->has_script_ended;
}

/* With all that it has started, but not the steps: those have shepherds of their own, which are told. */
static void signal_script(const struct ward *ward, int signal)
{
    if (has_script(&ward->run))
        confine_signal(ward->place.confinement, signal, ward->run.script);
}

static void freeze(struct ward *ward, bool is_frozen)
{
    steps_hold(&ward->run.steps, is_frozen);
    if (has_script(&ward->run))
        confine_freeze(ward->place.confinement, is_frozen);
}

static void send_signal(struct ward *ward, struct maybe step, uint32_t signal, enum signal_scope scope)
{
    struct run *run = &ward->run;
    if (scope != SIGNAL_BATCH_SHELL)
        step_children_signal(&run->steps, step, signal);
    if (scope == SIGNAL_BATCH_SHELL && run->script)
        kill(run->script, (int)signal);
    if (scope == SIGNAL_EVERYTHING)
        signal_script(ward, (int)signal);
    if (scope == SIGNAL_EVERYTHING && signal == SIGTERM)
        timetable_note_sigterm(&run->timetable, clock_steady_ms());
}

/* A job that will not be started elsewhere may as well run on. */
static void apply_settings(struct ward *ward)
{
    const struct agent_welcome *cluster = ward->place.cluster;
    struct timetable *timetable = &ward->run.timetable;
    bool needs_lease = cluster->lease_s && cluster->freeze_when_cut_off && ward->run.launch->job.requeueable;
    timetable->kill_wait_s = cluster->kill_wait_s;
    timetable->over_time_s = cluster->over_time_s;
    timetable_lease(timetable,
                    needs_lease ? maybe_of(maybe_or(ward->lease_until_ms, 0)) : (struct maybe){ 0 },
                    clock_steady_ms());
}

static void handle_for_run(struct ward *ward, const struct message *message)
{
    struct run *run = &ward->run;
    if (message->kind == MSG_DESIRED_STATE) {
        const struct desired_state *desired = message->body;
        if (!desired->run.step.set)
            timetable_set_desired(&run->timetable, desired);
        else if (desired->stop)
            steps_stop_one(&run->steps, desired);
    } else if (message->kind == MSG_RUN_SIGNAL) {
        const struct run_signal *order = message->body;
        if (order->grace_s.set)
            timetable_notice(&run->timetable, order->grace_s.value, clock_steady_ms());
        else if (run->phase == PHASE_RUNNING)
            send_signal(ward, order->run.step, order->signal, order->scope);
    } else if (message->kind == MSG_CONFINE_UPDATE && ward->place.confinement) {
        confine_update(ward->place.confinement, message->body);
    }
}

void ward_handle(struct ward *ward, const struct message *message)
{
    if (message->kind == MSG_WELCOME) {
        free_const(ward->place.cluster);
        ward->place.cluster = record_clone(&agent_welcome_type, message->body);
    } else if (message->kind == MSG_LEASE) {
        int64_t until_ms = ((const struct lease *)message->body)->until_ms;
        ward->lease_until_ms = maybe_of(MAX(until_ms, maybe_or(ward->lease_until_ms, 0)));
    } else if (message->kind == MSG_EXIT_ACK) {
        step_ends_forget(&ward->step_ends, *(const struct run_id *)message->body);
    } else if (message->kind == MSG_STEP_ADMISSION) {
        AUTO_CLOSE int fd = conduit_take_descriptor(ward->agent);
        if (fd >= 0 && ward->place.confinement)
            steps_admit(&ward->run.steps, message->body, fd);
        else if (fd >= 0)
            conduit_refuse(fd, &(struct error){ ERR_JOB_ENDED, "the job has ended, or cannot start" });
    } else if (ward_has_run(ward)) {
        handle_for_run(ward, message);
    } else if (message->kind == MSG_CONFINE_PLAN) {
        free(ward->plan);
        ward->plan = record_clone(&confine_plan_type, message->body);
    } else if (message->kind == MSG_LAUNCH) {
        accept_launch(ward, message->body);
    }
}

void ward_greet(const struct ward *ward)
{
    step_ends_repeat(&ward->step_ends);
}

static bool start_script(struct ward *ward, struct error *err)
{
    struct run *run = &ward->run;
    if (!run->is_copied &&
        !script_copy_update(&ward->copy, run->launch->job.spec, buffer_bytes(&run->script_text), err))
        return false;
    run->is_copied = true;
    buffer_free(&run->script_text); /* Before the fork, or it would count as the job's memory. */
    pid_t script = batch_start(&ward->place, ward->shared);
    run->script = MAX(script, 0);
    run->script_start_ms = clock_steady_ms();
    return script > 0 || error_errno(err, "cannot fork");
}

/* True also while the Prolog runs. */
static bool start_job(struct ward *ward, struct error *err)
{
    struct run *run = &ward->run;
    const struct job_spec *spec = run->launch->job.spec;
    if (!run->is_begun) {
        struct run_progress begun = { .scratch = ward->place.scratch.folder };
        if (!confine(ward, err) || !spool_write_progress(SHEPHERD_RECORD_FD, &begun, err))
            return false;
        run->is_begun = run->owes_epilog = true;
        chore_start(&run->chore, CHORE_PROLOG, &ward->place, NULL);
    }
    if (run->chore.pid)
        return true;
    if (run->chore.failure.code) {
        /* The fault is the node's, so the job fares as if the node had been lost. */
        ward->shared->failure = run->chore.failure;
        end_job(run, STOP_NODE_LOST);
        return true;
    }
    if (!run->launch->alloc && spec->kind == JOB_BATCH && !start_script(ward, err))
        return false;
    run->phase = PHASE_RUNNING;
    run->timetable.warning = spec->limit_warning;
    timetable_start(&run->timetable, clock_steady_ms());
    steps_hold(&run->steps, false);
    return true;
}

/* A want of disk or processes is the node's trouble, and passes. It must not fail the job. */
static bool will_pass(int cause)
{
    return cause == ENOSPC || cause == EDQUOT || cause == EAGAIN || cause == ENOMEM || cause == ENFILE;
}

static void advance_waiting(struct ward *ward)
{
    struct run *run = &ward->run;
    bool is_retry = run->retry_ms.set;
    struct error err;
    run->retry_ms.set = false;
    if (run->timetable.desired.stop && !run->chore.pid) {
        end_job(run, run->timetable.desired.stop);
        return;
    }
    if (timetable_holds_back(&run->timetable, clock_steady_ms()) || start_job(ward, &err))
        return;
    if (err.code != ERR_SYSTEM || !will_pass(errno)) {
        fail(ward, &err);
        return;
    }
    if (!is_retry)
        log_warning("job %" PRIu64 " waits to start: %s", run->exit.run.job, err.text);
    run->retry_ms = maybe_of(clock_steady_ms() + START_RETRY_MS);
}

static void terminate(struct ward *ward)
{
    struct run *run = &ward->run;
    bool stops_itself = batch_stops_itself(ward->shared);
    int signal = qsub_stop_signal(run->launch->job.spec->qsub);
    run->stops_without_grace = stops_itself || signal == SIGKILL;
    if (has_script(run))
        batch_note_stop(&ward->place, run->timetable.stop);
    steps_stop_all(&run->steps, run->timetable.stop, run->timetable.stop == STOP_NODE_LOST);
    if (run->timetable.frozen_since_ms.set)
        freeze(ward, false);
    signal_script(ward, SIGCONT);
    if (!stops_itself)
        signal_script(ward, signal);
}

static void do_duty(struct ward *ward, enum duty duty)
{
    struct run *run = &ward->run;
    const struct limit_warning *warning = &run->timetable.warning;
    switch (duty) {
    case DUTY_NONE:
        break;
    case DUTY_FREEZE:
        freeze(ward, true);
        break;
    case DUTY_THAW:
        freeze(ward, false);
        break;
    case DUTY_WARN:
        send_signal(ward, (struct maybe){ 0 }, warning->signal,
                    warning->to_batch_shell ? SIGNAL_BATCH_SHELL : SIGNAL_STEPS);
        break;
    case DUTY_TERMINATE:
        terminate(ward);
        break;
    case DUTY_KILL:
        steps_stop_all(&run->steps, run->timetable.stop, true);
        signal_script(ward, SIGKILL);
        break;
    }
}

static void advance_running(struct ward *ward, bool has_children)
{
    struct run *run = &ward->run;
    for (enum duty duty; (duty = timetable_take_duty(&run->timetable, clock_steady_ms())) != DUTY_NONE;)
        do_duty(ward, duty);
    confine_set_frozen_ms(ward->place.confinement, (uint64_t)run->timetable.cut_off_ms);
    /* A shell dies of SIGTERM at once, while the program that it started may be saving its work. */
    bool has_grace = has_children && timetable_is_in_grace(&run->timetable) && !run->stops_without_grace;
    if (run->has_script_ended ? !has_grace
                              : !run->script && run->timetable.stop && !steps_remain(&run->steps))
        end_job(run, timetable_cause(&run->timetable));
}

static void advance_doubting(struct ward *ward)
{
    struct run *run = &ward->run;
    struct timetable *timetable = &run->timetable;
    int64_t now_ms = clock_steady_ms();
    bool has_notice = timetable->evict_at_ms.set || timetable->desired.stop == STOP_NODE_LOST;
    enum shutdown_verdict verdict = shutdown_judge(&run->shutdown, has_notice, now_ms);
    if (verdict == SHUTDOWN_YES) {
        timetable_stop(timetable, STOP_NODE_LOST, false);
        run->phase = PHASE_RUNNING;
    } else if (verdict == SHUTDOWN_NO || timetable->desired.stop || timetable_holds_back(timetable, now_ms)) {
        run->doubted_ms = now_ms - run->end_ms;
        end_job(run, STOP_NONE);
    }
}

static void note_script_end(struct ward *ward, struct script_end *end)
{
    struct run *run = &ward->run;
    run->script = 0;
    run->has_script_ended = true;
    run->exit.outcome = end->outcome;
    if (timetable_is_in_grace(&run->timetable))
        return;
    if (timetable_cause(&run->timetable)) {
        end_job(run, timetable_cause(&run->timetable));
        return;
    }
    run->phase = PHASE_DOUBTING;
    run->end_ms = clock_steady_ms();
    end->ran_ms = run->end_ms - run->script_start_ms;
    end->job_catches_sigterm = confine_catches_signal(ward->place.confinement, SIGTERM);
    shutdown_note_end(&run->shutdown, end, run->end_ms);
}

/* A process that has ended still shows which signals it caught, until it is reaped. */
static void read_ended_script(const struct run *run, struct process *script)
{
    siginfo_t ended = { 0 };
    if (run->script && !script->pid && clock_steady_ms() - run->script_start_ms >= BRIEF_SCRIPT_MS &&
        waitid(P_PID, (id_t)run->script, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid)
        processes_read(run->script, script);
}

/* False when no child is left. */
static bool reap_children(struct ward *ward)
{
    struct run *run = &ward->run;
    if (!ward->place.confinement)
        return false;
    struct script_end end = { 0 };
    bool has_ended = false;
    pid_t child;
    do {
        int status;
        read_ended_script(run, &end.process);
        child = confine_reap(ward->place.confinement, &status);
        if (child > 0 && child == run->script) {
            child_watch_read(ward->child_fd, &run->shutdown, ward->place.confinement, 0);
            end.outcome = child_outcome(status);
            has_ended = true;
        } else if (child > 0 && !steps_note_exit(&run->steps, child)) {
            chore_note_exit(&run->chore, child, status);
        }
    } while (child > 0);
    end.left_processes = child == 0 && !steps_remain(&run->steps);
    if (has_ended)
        note_script_end(ward, &end);
    return child == 0;
}

static void finish(struct ward *ward)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct run *run = &ward->run;
    if (ward->place.confinement)
        confine_close(ward->place.confinement, &arena, &run->exit.outcome.usage, &run->exit.series);
    ward->place.confinement = NULL;
    if (run->has_script_ended && run->exit.outcome.usage.oom_kills)
        batch_note_oom(&ward->place, &run->exit.outcome.usage);
    if (ward->shared->failure.code != ERR_NONE) {
        run->exit.outcome.failure = ward->shared->failure.text;
        log_warning("job %" PRIu64 " could not start: %s", run->exit.run.job, ward->shared->failure.text);
    }
    /* A site's script that a shutdown has killed says nothing about the node. */
    if (run->chore.failure.code && !run->shutdown.sigterm_ms.set) {
        run->exit.node_fault = run->chore.failure.text;
        run->exit.prolog_failed = run->chore.kind == CHORE_PROLOG;
    }
    scratch_remove(&ward->place.scratch, run->launch->job.spec);
    struct run_progress end = { &run->exit, clock_wall_ms() - run->doubted_ms };
    struct error err;
    if (!spool_write_progress(SHEPHERD_RECORD_FD, &end, &err))
        log_error("job %" PRIu64 ": %s", run->exit.run.job, err.text);
    conduit_send(ward->agent, MSG_RUN_PROGRESS, &end);

    run->phase = PHASE_IDLE;
    run->retry_ms.set = false;
    free(run->launch);
    ward->place.launch = run->launch = NULL;
    free(ward->plan);
    ward->plan = NULL;
    buffer_free(&run->script_text);
    steps_free(&run->steps);
}

/* Every orphan becomes a child of this process, so the job is gone exactly when there are no children. */
static void advance_sweeping(struct ward *ward, bool has_children)
{
    struct run *run = &ward->run;
    run->retry_ms.set = false;
    if (run->chore.pid)
        return;
    if (has_children || steps_remain(&run->steps)) {
        confine_signal(ward->place.confinement, SIGKILL, 0);
        run->retry_ms = maybe_of(child_next_sweep_ms(run->end_ms));
        return;
    }
    if (run->owes_epilog && !run->chore.failure.code)
        chore_start(&run->chore, CHORE_EPILOG, &ward->place, &run->exit.outcome);
    run->owes_epilog = false;
    if (!run->chore.pid)
        finish(ward);
}

static void report_memory_use(struct ward *ward)
{
    struct memory_use use;
    if (ward->place.confinement && confine_take_memory_use(ward->place.confinement, &use))
        conduit_send(ward->agent, MSG_MEMORY_USE, &use);
}

struct maybe ward_advance(struct ward *ward)
{
    struct run *run = &ward->run;
    if (run->phase == PHASE_IDLE)
        return (struct maybe){ 0 };
    apply_settings(ward);
    report_memory_use(ward);
    bool has_children = reap_children(ward);
    chore_advance(&run->chore);
    steps_advance(&run->steps);
    if (run->phase == PHASE_WAITING)
        advance_waiting(ward);
    run->shutdown.agent_has_gone |= ward->agent->fd < 0;
    if (run->phase == PHASE_DOUBTING)
        advance_doubting(ward);
    if (run->phase == PHASE_RUNNING)
        advance_running(ward, has_children);
    if (run->phase == PHASE_SWEEPING)
        advance_sweeping(ward, has_children);
    struct maybe next_ms = run->phase == PHASE_RUNNING    ? timetable_next_ms(&run->timetable)
                           : run->phase == PHASE_DOUBTING ? run->shutdown.wait_until_ms
                                                          : run->retry_ms;
    if (ward->place.confinement)
        next_ms = timetable_earlier(next_ms, maybe_of(confine_next_ms(ward->place.confinement)));
    return timetable_earlier(next_ms, timetable_earlier(steps_advance(&run->steps), run->chore.deadline_ms));
}

void ward_watch(const struct ward *ward, watch_vector *watched)
{
    vector_push(watched, (struct pollfd){ ward->child_fd, POLLIN, 0 });
    vector_push(watched, child_watch_confinement(ward->place.confinement));
    steps_watch(&ward->run.steps, watched);
}

void ward_pump(struct ward *ward, const struct pollfd *polled)
{
    if (polled[0].revents)
        child_watch_read(ward->child_fd, &ward->run.shutdown, ward->place.confinement, ward->run.script);
    if (ward->place.confinement)
        confine_advance(ward->place.confinement, polled[1].revents);
    steps_pump(&ward->run.steps, polled + 2);
}

void ward_free(struct ward *ward)
{
    munmap(ward->shared, sizeof *ward->shared);
    fd_close(&ward->child_fd);
    free(ward->plan);
    script_copy_free(&ward->copy);
    step_ends_free(&ward->step_ends);
    owner_free(&ward->owner);
    arena_free(&ward->arena);
    free_const(ward->place.cluster);
    free(ward);
}
