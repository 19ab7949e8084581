#include "core/idle_gpus.h"

#include "core/lifecycle/attempts.h"
#include "core/lifecycle/tables.h"
#include "core/planner/gpu_waiters.h"

enum {
    /* A search looks at every queue. A report that comes during the pause after one is repeated later. */
    SEARCH_PAUSE_MS = 50
};

/* Returns whether the job's GPUs are now reported idle on every node. */
static bool note_report(struct live_job *job, const char *node, int64_t now_ms, int64_t until_ms)
{
    bool are_all_idle = true, is_from_its_node = false;
    for (size_t i = 0; i < job->record.allocation->node_allocs.count; i++) {
        struct node_use *use = &job->attempt->node_uses[i];
        if (!use->host || !use->alloc->gpus.count)
            continue;
        if (text_equal(use->alloc->node, node)) {
            use->gpus_idle_until_ms = until_ms;
            is_from_its_node = true;
        }
        are_all_idle &= use->gpus_idle_until_ms > now_ms;
    }
    return are_all_idle && is_from_its_node;
}

/* Jobs are ended one at a time, because one job's GPUs may be enough for all who wait. */
static bool may_search(struct core *core)
{
    struct policy *policy = core->policy;
    const struct live_job *previous = tables_find_job(core, policy->ended_for_idle_gpus);
    if ((previous && previous->record.state == JOB_COMPLETING) ||
        llabs(core->now_ms - policy->idle_gpus_searched_ms) < SEARCH_PAUSE_MS)
        return false;
    policy->idle_gpus_searched_ms = core->now_ms;
    return true;
}

void core_note_idle_gpus(struct core *core, int64_t now_ms, const char *node, const struct idle_gpus *report)
{
    tables_begin_event(core, now_ms);
    struct live_job *job = tables_find_job(core, report->job);
    if (!core->config->idle_gpu_s || !job || job->record.state != JOB_RUNNING ||
        job->record.attempt != report->attempt)
        return;
    if (!note_report(job, node, core->now_ms, core->now_ms + report->valid_ms) || !may_search(core) ||
        !gpu_waiters_exist(core->planner, job->attempt->running, core->now_ms))
        return;
    core->policy->ended_for_idle_gpus = job->record.id;
    job->attempt->record->ended_for_idle_gpus = true;
    attempts_stop(core, job, STOP_CANCEL);
}
