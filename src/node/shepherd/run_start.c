/* This file takes a run from its launch to the start of its script. */
#include "node/confine/outsiders.h"
#include "node/shepherd/state.h"
#include "os/clock.h"
#include "os/log.h"

#include <errno.h>

enum {
    START_RETRY_MS = 200
};

static void fail(struct job_shepherd *job_shepherd, const struct error *cause)
{
    job_shepherd->shared->failure = *cause;
    job_shepherd->run.exit.outcome.exit_code = 1;
    run_end(&job_shepherd->run, STOP_NONE);
}

static bool confine(struct job_shepherd *job_shepherd, struct error *err)
{
    struct job_place *place = &job_shepherd->place;
    if (place->confinement)
        return true;
    place->confinement = confine_open_job(place->spool, job_shepherd->run.exit.run, job_shepherd->plan,
                                          &job_shepherd->spares, err);
    if (place->confinement && place->cluster->adopts_logins)
        outsiders_expect(place->confinement);
    return place->confinement;
}

void run_accept(struct job_shepherd *job_shepherd, const struct launch *launch)
{
    struct launch kept = *launch;
    kept.script = kept.context = (struct bytes){ 0 };
    job_shepherd->run = (struct run){
        .phase = PHASE_WAITING,
        .launch = record_clone(&launch_type, &kept),
        .steps = { &job_shepherd->place, &job_shepherd->step_ends, .is_held = true },
        .exit = { .run = launch->desired.run, .epoch = launch->desired.epoch },
    };
    job_shepherd->place.launch = job_shepherd->run.launch;
    job_shepherd->place.context = context_cache_decode(&job_shepherd->context_cache, launch->context);
    job_shepherd->shared->failure.code = ERR_NONE;
    job_shepherd->shared->error_offset = 0;
    deadlines_set_desired(&job_shepherd->run.deadlines, &launch->desired);
    buffer_append(&job_shepherd->run.script_text, launch->script.data, launch->script.size);
    const struct job *job = &launch->job;
    if (!job->spec || !job->spec->work_dir || !job->allocation ||
        launch->alloc >= job->allocation->node_allocs.count) {
        fail(job_shepherd, &(struct error){ ERR_PROTOCOL, "the controller sent an incomplete job" });
        return;
    }
    if (job_shepherd->owner.uid != job->spec->uid)
        confine_free_spares(&job_shepherd->spares);
    owner_look_up(&job_shepherd->owner, job->spec->uid);
    struct error err;
    if (!owner_check_groups(job->spec, &err)) {
        fail(job_shepherd, &err);
        return;
    }
    job_shepherd->place.scratch = scratch_name(job);
    /* A failure here is the node's fault, so it counts as a failure of the Prolog. */
    struct job_place *place = &job_shepherd->place;
    if (!private_folders_open(&place->private_folders, place->cluster, place->spool, job->id, &err))
        job_shepherd->run.prolog_epilog = (struct prolog_epilog){ .kind = SITE_PROLOG, .failure = err };
    /* The confinement is made now, for a step that arrives at once. After a failure, start_job tries
     * again. */
    confine(job_shepherd, &(struct error){ 0 });
}

/* Returns true also if a vfork has failed, and the script has yet to start. */
static bool start_script(struct job_shepherd *job_shepherd, struct error *err)
{
    struct run *run = &job_shepherd->run;
    if (!run->is_copied &&
        !script_copy_update(&job_shepherd->copy, run->launch->job.spec, buffer_bytes(&run->script_text), err))
        return false;
    run->is_copied = true;
    /* The text is freed before the fork, or it would count as the job's memory. */
    buffer_free(&run->script_text);
    bool may_vfork = job_shepherd->copy.has_system_interpreter && !run->has_failed_vfork;
    int64_t before_ms = clock_steady_ms();
    pid_t script = batch_start(&job_shepherd->place, may_vfork, job_shepherd->shared, &run->container, err);
    run->script = MAX(script, 0);
    run->script_start_ms = clock_steady_ms();
    run->starting_ms += run->script_start_ms - before_ms;
    /* The job may have been cancelled or have lost its lease meanwhile, so the agent's messages are read
     * before the fork. */
    if (script == 0) {
        run->has_failed_vfork = true;
        run->retry_ms = maybe_of(run->script_start_ms);
    }
    return script >= 0;
}

/* Takes the job one stage further towards its start. Returns true also if a later call must go on. */
static bool start_job(struct job_shepherd *job_shepherd, struct error *err)
{
    struct run *run = &job_shepherd->run;
    const struct job_spec *spec = run->launch->job.spec;
    if (!run->is_begun) {
        struct run_progress begun = { .scratch = job_shepherd->place.scratch.folder,
                                      .private_folder = job_shepherd->place.private_folders.store };
        if (!confine(job_shepherd, err) || !spool_write_progress(SHEPHERD_RECORD_FD, &begun, err))
            return false;
        run->is_begun = run->owes_epilog = true;
        if (!run->prolog_epilog.failure.code)
            prolog_epilog_start(&run->prolog_epilog, SITE_PROLOG, &job_shepherd->place, NULL);
    }
    if (run->prolog_epilog.pid)
        return true;
    if (run->prolog_epilog.failure.code) {
        /* The fault is the node's, so the job is treated as if the node had been lost. */
        job_shepherd->shared->failure = run->prolog_epilog.failure;
        run_end(run, STOP_NODE_LOST);
        return true;
    }
    /* The script may log in to its own node at once. */
    if (!run->logins.path)
        logins_open(&run->logins, &job_shepherd->place);
    if (!run->launch->alloc && spec->kind == JOB_BATCH && !start_script(job_shepherd, err))
        return false;
    if (run->retry_ms.set)
        return true;
    run->phase = PHASE_RUNNING;
    run->deadlines.warning = spec->limit_warning;
    deadlines_start(&run->deadlines, clock_steady_ms() - run->starting_ms);
    steps_hold(&run->steps, false);
    return true;
}

/* A shortage of disk space, memory or processes is the node's problem, and is likely to pass. Such a shortage
 * must not fail the job. */
static bool is_temporary(const struct error *err)
{
    int cause = err->system_errno;
    return cause == ENOSPC || cause == EDQUOT || cause == EAGAIN || cause == ENOMEM || cause == ENFILE;
}

void run_advance_waiting(struct job_shepherd *job_shepherd)
{
    struct run *run = &job_shepherd->run;
    bool is_retry = run->retry_ms.set;
    struct error err;
    run->retry_ms.set = false;
    if (run->deadlines.desired.stop && !run->prolog_epilog.pid) {
        run_end(run, run->deadlines.desired.stop);
        return;
    }
    if (run->deadlines.desired.awaits_prolog || deadlines_holds_back(&run->deadlines, clock_steady_ms()) ||
        start_job(job_shepherd, &err))
        return;
    if (!is_temporary(&err)) {
        fail(job_shepherd, &err);
        return;
    }
    if (!is_retry)
        log_warning("job %" PRIu64 " waits to start: %s", run->exit.run.job, err.text);
    run->retry_ms = maybe_of(clock_steady_ms() + START_RETRY_MS);
}
