#include "node/shepherd/ward.h"

#include "node/processes.h"
#include "node/shepherd/batch.h"
#include "node/shepherd/meter.h"
#include "node/shepherd/script.h"
#include "node/shepherd/timetable.h"
#include "os/clock.h"
#include "os/log.h"
#include "os/program.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum {
    START_RETRY_MS = 200,
    LONGEST_SWEEP_PAUSE_MS = 1000,
};

enum phase {
    PHASE_IDLE,
    PHASE_WAITING, /* For room to start, for a resumption or, on a node without the script, for a stop. */
    PHASE_RUNNING,
    PHASE_SWEEPING, /* The script has ended, and what it left is being killed. */
};

struct run {
    enum phase phase;
    struct launch *launch;
    struct buffer script_text; /* Apart from the launch, so that it can go once it is on disk. */
    bool is_copied;
    struct timetable timetable;
    pid_t script;
    struct maybe retry_ms;
    struct run_exit exit;
    int64_t script_end_ms;
};

struct ward {
    struct arena arena;
    struct batch batch;
    struct agent_welcome *cluster;
    struct owner owner;
    struct script_copy copy;
    struct meter meter;
    struct error *failure; /* Shared with children. */
    struct run run;
    struct run_progress end;
};

struct ward *ward_new(const struct spool *spool, const char *record_name, struct error *err)
{
    void *shared =
        mmap(NULL, sizeof(struct error), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0) {
        error_fill_errno(err, "cannot prepare to follow a job");
        return NULL;
    }
    struct ward *ward = xcalloc(1, sizeof *ward);
    ward->failure = shared;
    ward->cluster = xcalloc(1, sizeof *ward->cluster);
    ward->copy.path = spool_script_path(spool, &ward->arena, record_name);
    ward->batch = (struct batch){
        .owner = &ward->owner,
        .spool = spool,
        .record_name = record_name,
        .script_path = ward->copy.path,
        .commands_folder = program_commands_folder(&ward->arena),
    };
    meter_open(&ward->meter);
    return ward;
}

bool ward_has_run(const struct ward *ward)
{
    return ward->run.phase != PHASE_IDLE;
}

static const struct batch *batch_of(struct ward *ward)
{
    ward->batch.launch = ward->run.launch;
    ward->batch.cluster = ward->cluster;
    return &ward->batch;
}

static void accept_launch(struct ward *ward, const struct launch *launch)
{
    struct launch kept = *launch;
    kept.script = (struct bytes){ 0 };
    ward->run = (struct run){
        .phase = PHASE_WAITING,
        .launch = record_clone(&launch_type, &kept),
        .exit = { .run = launch->wish.run, .epoch = launch->wish.epoch },
    };
    ward->failure->code = ERR_NONE;
    timetable_wish(&ward->run.timetable, &launch->wish);
    buffer_append(&ward->run.script_text, launch->script.data, launch->script.size);
}

static void send_signal(const struct run *run, int signal, enum signal_scope scope)
{
    switch (scope) {
    case SIGNAL_STEPS:
        break; /* A batch script is not one. */
    case SIGNAL_BATCH_SHELL:
        kill(run->script, signal);
        break;
    case SIGNAL_EVERYTHING:
        processes_signal_descendants(signal, run->script);
        break;
    }
}

void ward_handle(struct ward *ward, const struct message *message)
{
    struct run *run = &ward->run;
    if (message->kind == MSG_WELCOME) {
        free(ward->cluster);
        ward->cluster = record_clone(&agent_welcome_type, message->body);
    } else if (message->kind == MSG_LAUNCH && run->phase == PHASE_IDLE) {
        accept_launch(ward, message->body);
    } else if (message->kind == MSG_RUN_WISH && run->phase != PHASE_IDLE) {
        timetable_wish(&run->timetable, message->body);
    } else if (message->kind == MSG_RUN_SIGNAL && run->phase == PHASE_RUNNING) {
        const struct run_signal *order = message->body;
        send_signal(run, (int)order->signal, order->scope);
    }
}

static void end_script(struct run *run, enum stop_cause stop)
{
    run->phase = PHASE_SWEEPING;
    run->script_end_ms = clock_steady_ms();
    run->exit.stop = stop;
}

static bool start_script(struct ward *ward, struct error *err)
{
    struct run *run = &ward->run;
    const struct job_spec *spec = run->launch->job.spec;
    owner_look_up(&ward->owner, spec->uid);
    if (!run->is_copied && !script_copy_update(&ward->copy, spec, buffer_bytes(&run->script_text), err))
        return false;
    run->is_copied = true;
    buffer_free(&run->script_text); /* Before the fork, or it would count as the job's memory. */
    if (!spool_write_progress(SHEPHERD_RECORD_FD, &(struct run_progress){ 0 }, err))
        return false;
    if (!ward->batch.scratch.folder)
        ward->batch.scratch = scratch_name(&run->launch->job);
    run->script = batch_start(batch_of(ward), ward->failure);
    if (run->script < 0)
        return error_errno(err, "cannot fork");
    run->phase = PHASE_RUNNING;
    run->timetable.warning = spec->limit_warning;
    timetable_start(&run->timetable, clock_steady_ms());
    return true;
}

/* A want of disk or processes is the node's trouble, and passes. It must not fail the job. */
static bool will_pass(int cause)
{
    return cause == ENOSPC || cause == EDQUOT || cause == EAGAIN || cause == ENOMEM || cause == ENFILE;
}

static bool is_whole(const struct launch *launch, struct error *err)
{
    const struct job *job = &launch->job;
    return (job->spec && job->spec->work_dir && job->run && job->run->shares.count) ||
           error_set(err, ERR_PROTOCOL, "the controller sent an incomplete job");
}

static void advance_waiting(struct ward *ward)
{
    struct run *run = &ward->run;
    bool is_retry = run->retry_ms.set;
    struct error err;
    run->retry_ms.set = false;
    if (run->timetable.wish.stop) {
        end_script(run, run->timetable.wish.stop);
        return;
    }
    if (run->launch->share || run->timetable.wish.suspended)
        return;
    if (is_whole(run->launch, &err) && start_script(ward, &err))
        return;
    if (err.code == ERR_SYSTEM && will_pass(errno)) {
        if (!is_retry)
            log_warning("job %" PRIu64 " waits to start: %s", run->exit.run.job, err.text);
        run->retry_ms = maybe_of(clock_steady_ms() + START_RETRY_MS);
    } else {
        *ward->failure = err;
        run->exit.outcome.exit_code = 1;
        end_script(run, STOP_NONE);
    }
}

static void do_duty(struct ward *ward, enum duty duty)
{
    const struct run *run = &ward->run;
    const struct limit_warning *warning = &run->timetable.warning;
    switch (duty) {
    case DUTY_NONE:
        break;
    case DUTY_FREEZE:
        /* The second round catches a process that left its group during the first. */
        send_signal(run, SIGSTOP, SIGNAL_EVERYTHING);
        send_signal(run, SIGSTOP, SIGNAL_EVERYTHING);
        break;
    case DUTY_THAW:
        send_signal(run, SIGCONT, SIGNAL_EVERYTHING);
        break;
    case DUTY_WARN:
        send_signal(run, (int)warning->signal, warning->to_batch_shell ? SIGNAL_BATCH_SHELL : SIGNAL_STEPS);
        break;
    case DUTY_TERMINATE:
        batch_note_stop(batch_of(ward), run->timetable.stop);
        send_signal(run, SIGCONT, SIGNAL_EVERYTHING);
        send_signal(run, qsub_stop_signal(run->launch->job.spec->qsub), SIGNAL_EVERYTHING);
        break;
    case DUTY_KILL:
        send_signal(run, SIGKILL, SIGNAL_EVERYTHING);
        break;
    }
}

static void advance_running(struct ward *ward)
{
    struct timetable *timetable = &ward->run.timetable;
    timetable->kill_wait_s = ward->cluster->kill_wait_s;
    timetable->over_time_s = ward->cluster->over_time_s;
    for (enum duty duty; (duty = timetable_take_duty(timetable, clock_steady_ms())) != DUTY_NONE;)
        do_duty(ward, duty);
}

/* False when no child is left. */
static bool reap_children(struct ward *ward)
{
    struct run *run = &ward->run;
    struct rusage usage;
    int status;
    pid_t child;
    while ((child = wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0) {
        meter_add(&ward->meter, &usage);
        if (child != run->script || run->phase != PHASE_RUNNING)
            continue;
        run->exit.outcome.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
        run->exit.outcome.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        end_script(run, run->timetable.stop);
    }
    return child == 0;
}

/* Every orphan becomes a child of this process, so the job is gone exactly when there are no children. */
static void sweep(struct run *run)
{
    processes_signal_descendants(SIGKILL, 0);
    int64_t now_ms = clock_steady_ms();
    run->retry_ms = maybe_of(now_ms + MIN(1 + (now_ms - run->script_end_ms) / 8, LONGEST_SWEEP_PAUSE_MS));
}

static const struct run_progress *finish(struct ward *ward)
{
    struct run *run = &ward->run;
    if (ward->failure->code != ERR_NONE) {
        run->exit.outcome.failure = ward->failure->text;
        log_warning("job %" PRIu64 " could not start: %s", run->exit.run.job, ward->failure->text);
    }
    run->exit.outcome.usage = meter_take(&ward->meter);
    scratch_remove(&ward->batch.scratch, run->launch->job.spec);
    run->phase = PHASE_IDLE;
    free(run->launch);
    run->launch = NULL;
    buffer_free(&run->script_text);

    ward->end = (struct run_progress){ &run->exit, clock_wall_ms() };
    struct error err;
    if (!spool_write_progress(SHEPHERD_RECORD_FD, &ward->end, &err))
        log_error("job %" PRIu64 ": %s", run->exit.run.job, err.text);
    return &ward->end;
}

const struct run_progress *ward_advance(struct ward *ward)
{
    struct run *run = &ward->run;
    bool has_children = run->phase >= PHASE_RUNNING && reap_children(ward);
    if (run->phase == PHASE_WAITING)
        advance_waiting(ward);
    if (run->phase == PHASE_RUNNING)
        advance_running(ward);
    if (run->phase != PHASE_SWEEPING)
        return NULL;
    if (!has_children)
        return finish(ward);
    sweep(run);
    return NULL;
}

struct maybe ward_next_ms(const struct ward *ward)
{
    switch (ward->run.phase) {
    case PHASE_IDLE:
        break;
    case PHASE_RUNNING:
        return timetable_next_ms(&ward->run.timetable);
    case PHASE_WAITING:
    case PHASE_SWEEPING:
        return ward->run.retry_ms;
    }
    return (struct maybe){ 0 };
}

void ward_free(struct ward *ward)
{
    munmap(ward->failure, sizeof *ward->failure);
    meter_close(&ward->meter);
    script_copy_free(&ward->copy);
    owner_free(&ward->owner);
    arena_free(&ward->arena);
    free(ward->run.launch);
    free(ward->cluster);
    free(ward);
}
