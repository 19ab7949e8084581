#include "core/lifecycle/runs.h"

#include "core/lifecycle/attempts.h"
#include "core/lifecycle/endings.h"
#include "core/lifecycle/kept_reports.h"
#include "core/lifecycle/pending.h"
#include "core/lifecycle/resizing.h"
#include "core/lifecycle/steps.h"
#include "core/lifecycle/tables.h"

/* The job may be wide, and the host may have many jobs. Searching both lists at once costs only as much as
 * the shorter one. */
struct node_use *runs_find_use(const struct live_job *job, const struct host *host)
{
    size_t i = 0;
    list_each (link, &host->node_uses) {
        struct node_use *of_host = CONTAINER_OF(link, struct node_use, link);
        if (of_host->job == job->record.id)
            return of_host;
        if (i == job->record.allocation->node_allocs.count)
            break;
        struct node_use *of_job = &job->attempt->node_uses[i++];
        if (of_job->host == host)
            return of_job;
    }
    return NULL;
}

static void release_unsaved(struct core *core, struct live_job *job, size_t alloc, enum stop_cause cause)
{
    steps_leave_node(core, job, job->attempt->node_uses[alloc].alloc->node, cause);
    node_use_release(&job->attempt->node_uses[alloc]);
    job->attempt->record->node_allocs.items[alloc].released = true;
    job->attempt->unreleased--;
    core->plan_due = true;
}

static void release(struct core *core, struct live_job *job, size_t alloc, enum stop_cause cause)
{
    release_unsaved(core, job, alloc, cause);
    tables_touch_job(core, job);
}

/* Counts a lost node against the job. A node that was already down does not count: that node had given notice
 * or an operator had taken it out, so the job cannot be the cause. */
static void count_lost_node(struct live_job *job, size_t alloc)
{
    const struct allocation *allocation = job->record.allocation;
    bool ends_attempt = !allocation->node_allocs.items[alloc].leaving &&
                        (alloc == 0 || !job->record.spec->survives_node_loss);
    if (ends_attempt && allocation->stop_cause == STOP_NONE &&
        !job->attempt->node_uses[alloc].host->stored->down)
        job->record.nodes_lost++;
}

void runs_lose_alloc(struct core *core, struct live_job *job, size_t alloc)
{
    count_lost_node(job, alloc);
    release(core, job, alloc,
            job->record.allocation->node_allocs.items[alloc].leaving ? STOP_CANCEL : STOP_NODE_LOST);
    if (resizing_drop_if_given_back(core, job, alloc))
        return;
    if (alloc == 0 || !job->record.spec->survives_node_loss)
        attempts_stop(core, job, STOP_NODE_LOST);
    if (!job->attempt->unreleased)
        endings_conclude(core, job);
}

void runs_release_unused_alloc(struct core *core, struct live_job *job, size_t alloc)
{
    release(core, job, alloc, STOP_FINISHED);
    if (!job->attempt->unreleased)
        endings_conclude(core, job);
}

/* The node's account of why it stopped the run is believed too. The node may have been told to stop by a
 * controller whose record of that command was lost. */
static enum stop_cause cause_reported(const struct run_exit *report)
{
    bool credible = report->stop == STOP_CANCEL || report->stop == STOP_TIME_LIMIT ||
                    report->stop == STOP_REQUEUE || report->stop == STOP_NODE_LOST;
    return credible ? report->stop : STOP_NONE;
}

/* Returns whether a report from one of the job's later nodes changes nothing but that node and the usage. */
static bool only_frees_node(const struct live_job *job, enum stop_cause cause)
{
    return job->record.state == JOB_COMPLETING && job->attempt->unreleased > 1 &&
           (cause == STOP_NONE || cause == job->record.allocation->stop_cause);
}

static void take_report(struct core *core, struct live_job *job, size_t alloc, const struct run_exit *report)
{
    enum stop_cause cause = cause_reported(report);
    bool has_script = alloc == 0 && job->record.spec->kind == JOB_BATCH;
    bool gives_outcome = alloc == 0 && !job->record.allocation->outcome;
    steps_keep_series(core, report);
    if (!gives_outcome)
        steps_add_usage(&job->attempt->record->other_nodes_usage, &report->outcome.usage, usage_add_node);
    /* Only a script may end by itself. Any other run that ends without being told to has been lost. */
    bool unexpected = !has_script && cause == STOP_NONE;
    if ((unexpected || job->record.allocation->node_allocs.items[alloc].leaving) &&
        job->record.state != JOB_COMPLETING) {
        runs_lose_alloc(core, job, alloc);
        return;
    }
    bool is_kept =
        alloc && kept_reports_suit(job->record.allocation->node_allocs.count) && only_frees_node(job, cause);
    release_unsaved(core, job, alloc, cause == STOP_NONE ? STOP_FINISHED : cause);
    if (is_kept) {
        kept_reports_add(core, job->record.allocation->node_allocs.items[alloc].node, report);
        return;
    }
    tables_touch_job(core, job);
    if (gives_outcome) {
        int64_t ran_ms = MAX(core->now_ms - job->record.allocation->start_ms, 0);
        job->attempt->record->outcome = record_clone(&outcome_type, &report->outcome);
        job->record.end_ms = maybe_of(core->now_ms - MIN(MAX(report->ended_ago_ms, 0), ran_ms));
    }
    attempts_stop(core, job, cause);
    if (!job->attempt->unreleased)
        endings_conclude(core, job);
}

static void take_any_report(struct core *core, const char *node, const struct run_exit *report)
{
    struct live_job *job = tables_find_job(core, report->run.job);
    if (!job || !job->attempt || job->record.attempt != report->run.attempt)
        return;
    if (report->run.step.set) {
        steps_take_report(core, job, node, report);
        return;
    }
    const struct host *host = inventory_find_host(&core->inventory, node);
    const struct node_use *use = host ? runs_find_use(job, host) : NULL;
    if (use)
        take_report(core, job, (size_t)(use - job->attempt->node_uses), report);
}

void runs_retake_report(struct core *core, const struct kept_report *kept)
{
    if (!kept->node)
        return;
    struct run_exit report = kept->report;
    report.ended_ago_ms = MIN(MAX(report.ended_ago_ms, 0), core->now_ms) + MAX(core->now_ms - kept->at_ms, 0);
    kept_reports_delete(core, kept->node, &report.run);
    take_any_report(core, kept->node, &report);
}

void core_run_exited(struct core *core, int64_t now_ms, const char *node, const struct run_exit *report)
{
    tables_begin_event(core, now_ms);
    tables_emit(core, (struct effect){ EFFECT_ACK, node, .ack = report->run });
    take_any_report(core, node, report);
    if (!report->run.step.set)
        pending_settle(core);
}
