/* This file keeps a run's memory limit. The limit of a job that reserves no memory moves with what the other
 * jobs on the node leave. */
#include "base/size.h"
#include "node/common/kernel_file.h"
#include "node/confine/confinement.h"
#include "os/clock.h"

#include <fcntl.h>

enum {
    /* Use is reported with a margin of 1/32 added, and is reported again only when it has changed by about
     * that much. */
    MARGIN_PART = 32,
};

/* One CPU cannot fill this much memory before the first sample. */
#define OUT_OF_REACH_BYTES GIB

static bool reserves_none(const struct confinement *confinement)
{
    return confinement->plan->memory_limit.bytes;
}

static bool has_moving_limit(const struct confinement *confinement)
{
    return reserves_none(confinement) && !confinement->group.is_step;
}

/* Returns the limit that samples must enforce, or 0. Samples enforce the request of a job with no cgroup, and
 * of a step that asks for less than its job has. */
static uint64_t sampled_request_bytes(const struct confinement *confinement)
{
    uint64_t job_bytes = confinement->plan->memory_bytes;
    if (!confinement->group.is_step)
        return confinement->group.memory_path ? 0 : job_bytes;
    uint64_t step_bytes = confinement->step.alloc->memory_bytes;
    return step_bytes < job_bytes || !job_bytes ? step_bytes : 0;
}

void memory_limit_open(struct confinement *confinement)
{
    struct memory_limit *limit = &confinement->oom.limit;
    if (!has_moving_limit(confinement)) {
        *limit = (struct memory_limit){ MEMORY_LIMIT_REQUEST, sampled_request_bytes(confinement) };
        return;
    }
    *limit = confinement->plan->memory_limit;
    /* A limit that is out of reach is set only after the first sample, which spares most short jobs the
     * cost. */
    if (limit->kind != MEMORY_LIMIT_UNRESERVED ||
        limit->bytes < OUT_OF_REACH_BYTES * MAX(confinement->cpus.count, 1))
        memory_limit_apply(confinement);
}

/* If the machine runs out of memory all the same, the kernel kills these processes before any others. */
void memory_limit_enter(const struct confinement *confinement)
{
    if (reserves_none(confinement))
        kernel_file_write(AT_FDCWD, "/proc/self/oom_score_adj", "1000");
}

/* Given a limit below what the job uses, v1 would swap the job out or refuse. So samples bring the job under
 * the limit before the cgroup gets it. */
void memory_limit_apply(struct confinement *confinement)
{
    struct memory_limit limit = confinement->oom.limit, *held = &confinement->shared->kernel_limit;
    if (!has_moving_limit(confinement) || limit.bytes == held->bytes ||
        confinement->meter.memory_bytes > limit.bytes)
        return;
    if (cgroup_change_memory(&confinement->group, limit.bytes))
        *held = limit;
}

void memory_limit_update(struct confinement *job, const struct confine_update *update)
{
    if (!has_moving_limit(job) || !update->memory_limit.bytes)
        return;
    job->owes_report |= update->wants_memory_use;
    bool is_lower = update->memory_limit.bytes < job->oom.limit.bytes;
    job->oom.limit = update->memory_limit;
    if (!is_lower) {
        memory_limit_apply(job);
        return;
    }
    sampling_sample(job);
    if (job->meter.memory_bytes > job->oom.limit.bytes)
        sampling_schedule_soon(job, clock_steady_ms());
}

/* The jobs of a node can pass their common limit only if one of them passes an equal part of that limit. */
uint64_t memory_limit_watched_bytes(const struct confinement *confinement, bool grew)
{
    uint64_t bytes = confinement->oom.limit.bytes;
    if (!has_moving_limit(confinement))
        return bytes;
    if (grew && confinement->meter.memory_bytes >= MIN_REPORTED_MEMORY_BYTES)
        return MAX(bytes / MAX(confinement->shared->node_jobs, 2), 1);
    return confinement->group.memory_path ? 0 : bytes;
}

const char *confine_oom_note(const struct usage *usage)
{
    switch (usage->oom_limit.kind) {
    case MEMORY_LIMIT_REQUEST:
        break;
    case MEMORY_LIMIT_UNRESERVED:
        return "rota: the job reserved no memory, so it could use only what other jobs left; reserve some "
               "with --mem";
    case MEMORY_LIMIT_PARTITION:
        return "rota: the job reserved no memory, and passed the most that its partition allows";
    case MEMORY_LIMIT_QUOTA:
        return "rota: the job reserved no memory, and passed a memory quota of its account or QOS";
    case MEMORY_LIMIT_MACHINE:
        return "rota: the node ran out of memory; the job had not passed a limit of its own";
    }
    return NULL;
}

bool confine_take_memory_use(struct confinement *job, struct memory_use *use)
{
    uint64_t bytes = job->meter.memory_bytes < MIN_REPORTED_MEMORY_BYTES ? 0 : job->meter.memory_bytes;
    uint64_t margin = bytes ? MAX(bytes / MARGIN_PART, MIB) : 0;
    bool has_changed = bytes + margin / 2 > job->reported_bytes || bytes + 2 * margin < job->reported_bytes;
    if (!has_moving_limit(job) || !(has_changed || job->owes_report))
        return false;
    job->reported_bytes = bytes + margin;
    job->owes_report = false;
    *use = (struct memory_use){ job->run.job, job->run.attempt, job->reported_bytes };
    return true;
}
