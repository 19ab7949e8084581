#include "node/shepherd/job_shepherd.h"

#include "node/shepherd/state.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/program.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum {
    BRIEF_SCRIPT_MS = 10, /* A script that ends sooner than this is not examined for traps. */
};

struct job_shepherd *job_shepherd_new(const struct spool *spool, const char *record_name,
                                      struct polled_link *agent, struct error *err)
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
    struct job_shepherd *job_shepherd = xmalloc(sizeof *job_shepherd);
    *job_shepherd = (struct job_shepherd){
        .agent = agent, .child_fd = child_fd, .shared = shared, .step_ends.agent = agent
    };
    job_shepherd->copy.path = spool_script_path(spool, &job_shepherd->arena, record_name);
    job_shepherd->place = (struct job_place){
        .cluster = xcalloc(1, sizeof(struct agent_welcome)),
        .owner = &job_shepherd->owner,
        .spool = spool,
        .record_name = record_name,
        .script_path = job_shepherd->copy.path,
        .commands_folder = program_commands_folder(&job_shepherd->arena),
    };
    return job_shepherd;
}

bool job_shepherd_has_run(const struct job_shepherd *job_shepherd)
{
    return job_shepherd->run.phase != PHASE_IDLE;
}

static bool has_script(const struct run *run)
{
    return run->script || run->has_script_ended;
}

/* Signals the script and all that it has started. The steps are left out, because their own shepherds signal
 * them. */
static void signal_script(const struct job_shepherd *job_shepherd, int signal)
{
    if (has_script(&job_shepherd->run))
        confine_signal(job_shepherd->place.confinement, signal, job_shepherd->run.script);
}

static void freeze(struct job_shepherd *job_shepherd, bool is_frozen)
{
    steps_hold(&job_shepherd->run.steps, is_frozen);
    if (has_script(&job_shepherd->run))
        confine_freeze(job_shepherd->place.confinement, is_frozen);
}

static void send_signal(struct job_shepherd *job_shepherd, struct maybe step, uint32_t signal,
                        enum signal_scope scope)
{
    struct run *run = &job_shepherd->run;
    if (scope != SIGNAL_BATCH_SHELL)
        step_children_signal(&run->steps, step, signal);
    if (scope == SIGNAL_BATCH_SHELL && run->script)
        kill(run->script, (int)signal);
    if (scope == SIGNAL_EVERYTHING)
        signal_script(job_shepherd, (int)signal);
    if (scope == SIGNAL_EVERYTHING && signal == SIGTERM)
        deadlines_note_sigterm(&run->deadlines, clock_steady_ms());
}

/* Only a requeueable job needs a lease. Any other job will not be started elsewhere, and so may run on while
 * its node is cut off. */
static void apply_settings(struct job_shepherd *job_shepherd)
{
    const struct agent_welcome *cluster = job_shepherd->place.cluster;
    struct deadlines *deadlines = &job_shepherd->run.deadlines;
    bool needs_lease =
        cluster->lease_s && cluster->freeze_when_cut_off && job_shepherd->run.launch->job.requeueable;
    deadlines->kill_wait_s = cluster->kill_wait_s;
    deadlines->over_time_s = cluster->over_time_s;
    deadlines_lease(deadlines,
                    needs_lease ? maybe_of(maybe_or(job_shepherd->lease_until_ms, 0)) : (struct maybe){ 0 },
                    clock_steady_ms());
}

static void handle_for_run(struct job_shepherd *job_shepherd, const struct message *message)
{
    struct run *run = &job_shepherd->run;
    if (message->kind == MSG_DESIRED_STATE) {
        const struct desired_state *desired = message->body;
        if (!desired->run.step.set)
            deadlines_set_desired(&run->deadlines, desired);
        else if (desired->stop)
            steps_stop_one(&run->steps, desired);
    } else if (message->kind == MSG_RUN_SIGNAL) {
        const struct run_signal *request = message->body;
        if (request->grace_s.set)
            deadlines_notice(&run->deadlines, request->grace_s.value, clock_steady_ms());
        else if (request->run.step.set && (request->message || request->step_limit_s.set))
            steps_pass_on(&run->steps, request);
        else if (request->message && run->script)
            batch_note_message(&job_shepherd->place, request->message);
        else if (run->phase == PHASE_RUNNING)
            send_signal(job_shepherd, request->run.step, request->signal, request->scope);
    } else if (message->kind == MSG_CONFINE_UPDATE && job_shepherd->place.confinement) {
        confine_update(job_shepherd->place.confinement, message->body);
    }
}

void job_shepherd_handle(struct job_shepherd *job_shepherd, const struct message *message)
{
    if (message->kind == MSG_WELCOME) {
        free_const(job_shepherd->place.cluster);
        job_shepherd->place.cluster = record_clone(&agent_welcome_type, message->body);
    } else if (message->kind == MSG_LEASE) {
        int64_t until_ms = ((const struct lease *)message->body)->until_ms;
        job_shepherd->lease_until_ms = maybe_of(MAX(until_ms, maybe_or(job_shepherd->lease_until_ms, 0)));
    } else if (message->kind == MSG_EXIT_ACK) {
        step_ends_forget(&job_shepherd->step_ends, *(const struct run_id *)message->body);
    } else if (message->kind == MSG_STEP_ADMISSION) {
        AUTO_CLOSE int fd = polled_link_take_descriptor(job_shepherd->agent);
        if (fd >= 0 && job_shepherd->place.confinement)
            steps_admit(&job_shepherd->run.steps, message->body, fd);
        else if (fd >= 0)
            polled_link_refuse(fd, &(struct error){ ERR_JOB_ENDED, "the job has ended, or cannot start" });
    } else if (job_shepherd_has_run(job_shepherd)) {
        handle_for_run(job_shepherd, message);
    } else if (message->kind == MSG_CONFINE_PLAN) {
        free(job_shepherd->plan);
        job_shepherd->plan = record_clone(&confine_plan_type, message->body);
    } else if (message->kind == MSG_LAUNCH) {
        run_accept(job_shepherd, message->body);
    }
}

void job_shepherd_greet(const struct job_shepherd *job_shepherd)
{
    step_ends_repeat(&job_shepherd->step_ends);
}

static void terminate(struct job_shepherd *job_shepherd)
{
    struct run *run = &job_shepherd->run;
    bool stops_itself = batch_stops_itself(job_shepherd->shared);
    int signal = qsub_stop_signal(run->launch->job.spec->qsub);
    run->stops_without_grace = stops_itself || signal == SIGKILL;
    /* A script that has exited after the warning that it asked for was not cut short. */
    bool ended_on_warning =
        run->has_script_ended && run->deadlines.evict_at_ms.set && run->deadlines.warning.signal;
    if (has_script(run) && !ended_on_warning)
        batch_note_stop(&job_shepherd->place, run->deadlines.stop);
    /* A frozen step must hear of the stop before it is thawed, or its tasks might still start. */
    if (run->deadlines.frozen_since_ms.set) {
        steps_stop_all(&run->steps, run->deadlines.stop, false);
        freeze(job_shepherd, false);
    }
    signal_script(job_shepherd, SIGCONT);
    /* The steps are told first, so that they record the job's cause and not a cancellation by srun. The
     * script is paused meanwhile, because it would go on to its next line if its srun ended before the signal
     * came. */
    bool pauses_script = run->script && steps_remain(&run->steps);
    if (pauses_script)
        kill(-run->script, SIGSTOP);
    steps_stop_all(&run->steps, run->deadlines.stop, false);
    if (!stops_itself)
        signal_script(job_shepherd, signal);
    if (pauses_script)
        kill(-run->script, SIGCONT);
}

static void do_action(struct job_shepherd *job_shepherd, enum due_action action)
{
    struct run *run = &job_shepherd->run;
    switch (action) {
    case DUE_NONE:
        break;
    case DUE_FREEZE:
        freeze(job_shepherd, true);
        break;
    case DUE_THAW:
        freeze(job_shepherd, false);
        break;
    case DUE_WARN:
        warning_send(&run->warning, &run->deadlines.warning, &run->steps, run->script);
        break;
    case DUE_TERMINATE:
        terminate(job_shepherd);
        break;
    case DUE_KILL:
        steps_stop_all(&run->steps, run->deadlines.stop, true);
        signal_script(job_shepherd, SIGKILL);
        break;
    }
}

static void advance_running(struct job_shepherd *job_shepherd, bool has_children)
{
    struct run *run = &job_shepherd->run;
    for (enum due_action action;
         (action = deadlines_take_action(&run->deadlines, clock_steady_ms())) != DUE_NONE;)
        do_action(job_shepherd, action);
    run->warning.retry_ms.set &= run->script && !run->deadlines.stop;
    warning_retry(&run->warning, &run->deadlines.warning, &run->steps, run->script);
    confine_set_frozen_ms(job_shepherd->place.confinement, (uint64_t)run->deadlines.cut_off_ms);
    /* A shell dies of SIGTERM at once, while the program that it started may be saving its work. */
    bool has_grace = has_children && deadlines_is_in_grace(&run->deadlines) && !run->stops_without_grace &&
                     !container_is_all_that_runs(run->container);
    if (run->has_script_ended ? !has_grace
                              : !run->script && run->deadlines.stop && !steps_remain(&run->steps))
        run_end(run, deadlines_cause(&run->deadlines));
}

static void advance_shutdown_check(struct job_shepherd *job_shepherd)
{
    struct run *run = &job_shepherd->run;
    struct deadlines *deadlines = &run->deadlines;
    int64_t now_ms = clock_steady_ms();
    bool has_notice = deadlines->evict_at_ms.set || deadlines->desired.stop == STOP_NODE_LOST;
    enum shutdown_verdict verdict = shutdown_judge(&run->shutdown, has_notice, now_ms);
    if (verdict == SHUTDOWN_YES) {
        deadlines_stop(deadlines, STOP_NODE_LOST, false);
        run->phase = PHASE_RUNNING;
    } else if (verdict == SHUTDOWN_NO || deadlines->desired.stop || deadlines_holds_back(deadlines, now_ms)) {
        run->shutdown_check_ms = now_ms - run->end_ms;
        run_end(run, STOP_NONE);
    }
}

static void note_script_end(struct job_shepherd *job_shepherd, struct script_end *end)
{
    struct run *run = &job_shepherd->run;
    run->task_epilog_owed_to = job_shepherd->place.cluster->task_epilog ? run->script : 0;
    run->script = 0;
    run->has_script_ended = true;
    run->exit.outcome = end->outcome;
    if (deadlines_is_in_grace(&run->deadlines))
        return;
    enum stop_cause cause = deadlines_cause(&run->deadlines);
    /* The node has notice, and the script has died before the job was stopped. The processes that the script
     * leaves may be saving their work, so they are stopped in the usual way, with KillWait. */
    if (cause && !run->deadlines.stop && (end->left_processes || steps_remain(&run->steps))) {
        deadlines_stop(&run->deadlines, cause, false);
        return;
    }
    if (cause) {
        run_end(run, cause);
        return;
    }
    run->phase = PHASE_CHECKING_SHUTDOWN;
    run->end_ms = clock_steady_ms();
    end->ran_ms = run->end_ms - run->script_start_ms;
    end->job_catches_sigterm = confine_catches_signal(job_shepherd->place.confinement, SIGTERM);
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

/* Returns false when no child is left. */
static bool reap_children(struct job_shepherd *job_shepherd)
{
    struct run *run = &job_shepherd->run;
    if (!job_shepherd->place.confinement)
        return false;
    struct script_end end = { 0 };
    bool has_ended = false;
    pid_t child;
    do {
        int status;
        read_ended_script(run, &end.process);
        child = confine_reap(job_shepherd->place.confinement, &status);
        if (child > 0)
            container_note_exit(run->container, child);
        if (child > 0 && child == run->script) {
            child_watch_read(job_shepherd->child_fd, &run->shutdown, job_shepherd->place.confinement, 0);
            end.outcome = child_outcome(status);
            has_ended = true;
        } else if (child > 0 && child == run->task_epilog) {
            run->task_epilog = 0;
        } else if (child > 0 && !steps_note_exit(&run->steps, child)) {
            prolog_epilog_note_exit(&run->prolog_epilog, child, status);
        }
    } while (child > 0);
    end.left_processes =
        has_ended && child == 0 && !steps_remain(&run->steps) && !container_is_all_that_runs(run->container);
    if (has_ended)
        note_script_end(job_shepherd, &end);
    return child == 0;
}

static void report_memory_use(struct job_shepherd *job_shepherd)
{
    struct memory_use use;
    if (job_shepherd->place.confinement && confine_take_memory_use(job_shepherd->place.confinement, &use))
        polled_link_send(job_shepherd->agent, MSG_MEMORY_USE, &use);
}

struct maybe job_shepherd_advance(struct job_shepherd *job_shepherd)
{
    struct run *run = &job_shepherd->run;
    if (run->phase == PHASE_IDLE)
        return (struct maybe){ 0 };
    apply_settings(job_shepherd);
    report_memory_use(job_shepherd);
    bool has_children = reap_children(job_shepherd);
    prolog_epilog_advance(&run->prolog_epilog);
    steps_advance(&run->steps);
    if (run->phase == PHASE_WAITING)
        run_advance_waiting(job_shepherd);
    run->shutdown.agent_has_gone |= job_shepherd->agent->fd < 0;
    if (run->phase == PHASE_CHECKING_SHUTDOWN)
        advance_shutdown_check(job_shepherd);
    if (run->phase == PHASE_RUNNING)
        advance_running(job_shepherd, has_children);
    gpu_notes_watch_idleness(&run->idle_gpus, &job_shepherd->place,
                             run->phase == PHASE_RUNNING && !run->deadlines.frozen_since_ms.set,
                             job_shepherd->agent);
    if (run->phase == PHASE_KILLING)
        run_advance_killing(job_shepherd, has_children);
    struct maybe next_ms = run->phase == PHASE_RUNNING             ? deadlines_next_ms(&run->deadlines)
                           : run->phase == PHASE_CHECKING_SHUTDOWN ? run->shutdown.wait_until_ms
                                                                   : run->retry_ms;
    if (run->phase == PHASE_RUNNING)
        next_ms = maybe_min(next_ms, run->warning.retry_ms);
    if (job_shepherd->place.confinement)
        next_ms = maybe_min(next_ms, maybe_of(confine_next_ms(job_shepherd->place.confinement)));
    return maybe_min(next_ms, maybe_min(steps_advance(&run->steps), run->prolog_epilog.deadline_ms));
}

void job_shepherd_watch(const struct job_shepherd *job_shepherd, pollfd_vector *watched)
{
    vector_push(watched, (struct pollfd){ job_shepherd->child_fd, POLLIN, 0 });
    vector_push(watched, child_watch_confinement(job_shepherd->place.confinement));
    vector_push(watched, logins_pollfd(&job_shepherd->run.logins));
    steps_watch(&job_shepherd->run.steps, watched);
}

void job_shepherd_pump(struct job_shepherd *job_shepherd, const struct pollfd *polled)
{
    if (polled[0].revents)
        child_watch_read(job_shepherd->child_fd, &job_shepherd->run.shutdown, job_shepherd->place.confinement,
                         job_shepherd->run.script);
    if (job_shepherd->place.confinement)
        confine_advance(job_shepherd->place.confinement, polled[1].revents);
    if (polled[2].revents && job_shepherd->run.logins.path)
        logins_adopt_one(&job_shepherd->run.logins, &job_shepherd->place,
                         job_shepherd->run.deadlines.frozen_since_ms.set);
    steps_pump(&job_shepherd->run.steps, polled + 3);
}

void job_shepherd_free(struct job_shepherd *job_shepherd)
{
    munmap(job_shepherd->shared, sizeof *job_shepherd->shared);
    fd_close(&job_shepherd->child_fd);
    free(job_shepherd->plan);
    confine_free_spares(&job_shepherd->spares);
    context_cache_free(&job_shepherd->context_cache);
    script_copy_free(&job_shepherd->copy);
    step_ends_free(&job_shepherd->step_ends);
    owner_free(&job_shepherd->owner);
    arena_free(&job_shepherd->arena);
    free_const(job_shepherd->place.cluster);
    free(job_shepherd);
}
