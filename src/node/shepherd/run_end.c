/* This file takes a run from the end of its job to the report of that end. */
#include "node/shepherd/state.h"
#include "os/clock.h"
#include "os/log.h"

#include <signal.h>

enum {
    TASK_EPILOG_TIMEOUT_S = 300 /* This applies if the site has no PrologEpilogTimeout. */
};

void run_end(struct run *run, enum stop_cause stop)
{
    run->phase = PHASE_KILLING;
    run->end_ms = clock_steady_ms();
    run->exit.stop = stop;
    /* Steps that are being stopped keep the time that they were given. */
    if (!run->deadlines.stop)
        steps_stop_all(&run->steps, stop ? stop : STOP_FINISHED, true);
}

static void finish(struct job_shepherd *job_shepherd)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct run *run = &job_shepherd->run;
    batch_close_container(&job_shepherd->place, run->container, &run->exit);
    run->container = NULL;
    if (job_shepherd->place.confinement)
        confine_close(job_shepherd->place.confinement, &arena, &run->exit.outcome.usage, &run->exit.series);
    job_shepherd->place.confinement = NULL;
    run->exit.outcome.error_offset = job_shepherd->shared->error_offset;
    if (run->has_script_ended && run->exit.outcome.usage.oom_kills)
        batch_note_oom(&job_shepherd->place, &run->exit.outcome.usage);
    if (run->has_script_ended)
        gpu_notes_finish(&job_shepherd->place, job_shepherd->plan, run->exit.series, &run->exit.outcome);
    run->exit.outcome.warning = run->warning.result;
    if (job_shepherd->shared->failure.code != ERR_NONE)
        run->exit.outcome.failure = job_shepherd->shared->failure.text;
    /* A Prolog or Epilog that a shutdown has killed is no sign of a faulty node. */
    if (run->prolog_epilog.failure.code && !run->shutdown.sigterm_ms.set) {
        run->exit.node_fault = run->prolog_epilog.failure.text;
        run->exit.prolog_failed = run->prolog_epilog.kind == SITE_PROLOG;
    }
    scratch_remove(&job_shepherd->place.scratch, run->launch->job.spec);
    private_folders_close(&job_shepherd->place.private_folders);
    struct run_progress end = { &run->exit, clock_wall_ms() - run->shutdown_check_ms };
    struct error err;
    if (!spool_write_progress(SHEPHERD_RECORD_FD, &end, &err))
        log_error("job %" PRIu64 ": %s", run->exit.run.job, err.text);
    end.keeps_cgroup = job_shepherd->spares.group.path;
    polled_link_send(job_shepherd->agent, MSG_RUN_PROGRESS, &end);
    spare_group_remove_unless_reusable(&job_shepherd->spares.group);

    run->phase = PHASE_IDLE;
    run->retry_ms.set = false;
    free(run->launch);
    job_shepherd->place.launch = run->launch = NULL;
    free(job_shepherd->plan);
    job_shepherd->plan = NULL;
    buffer_free(&run->script_text);
    steps_free(&run->steps);
}

static bool start_task_epilog(struct job_shepherd *job_shepherd)
{
    struct run *run = &job_shepherd->run;
    uint32_t timeout_s = job_shepherd->place.cluster->epilog.timeout_s;
    pid_t child = batch_start_task_epilog(&job_shepherd->place, run->task_epilog_owed_to);
    run->task_epilog_owed_to = 0;
    run->task_epilog = MAX(child, 0);
    run->task_epilog_until_ms =
        clock_steady_ms() + INT64_C(1000) * (timeout_s ? timeout_s : TASK_EPILOG_TIMEOUT_S);
    run->retry_ms = maybe_of(run->task_epilog_until_ms);
    return child > 0;
}

/* Every orphan becomes a child of this process, so the job is gone exactly when there are no children. */
void run_advance_killing(struct job_shepherd *job_shepherd, bool has_children)
{
    struct run *run = &job_shepherd->run;
    run->retry_ms.set = false;
    if (run->prolog_epilog.pid)
        return;
    if (run->task_epilog && clock_steady_ms() < run->task_epilog_until_ms) {
        run->retry_ms = maybe_of(run->task_epilog_until_ms);
        return;
    }
    run->retry_ms = container_closing_until_ms(run->container, run->deadlines.desired.stop != STOP_NONE);
    if (run->retry_ms.set)
        return;
    if (logins_end(&run->logins, &job_shepherd->place) || has_children || steps_remain(&run->steps)) {
        container_kill(run->container);
        confine_signal(job_shepherd->place.confinement, SIGKILL, 0);
        run->retry_ms = maybe_of(child_next_kill_ms(run->end_ms));
        return;
    }
    if (container_start_closing_job(&job_shepherd->place, &run->container, run->exit.stop != STOP_NONE)) {
        run->retry_ms = container_closing_until_ms(run->container, false);
        return;
    }
    if (run->task_epilog_owed_to && start_task_epilog(job_shepherd))
        return;
    if (run->owes_epilog && !run->prolog_epilog.failure.code)
        prolog_epilog_start(&run->prolog_epilog, SITE_EPILOG, &job_shepherd->place, &run->exit.outcome);
    run->owes_epilog = false;
    if (!run->prolog_epilog.pid)
        finish(job_shepherd);
}
