#include "core/explain/parts.h"

#include "core/explain/format.h"

static bool fits_now(const struct waiting_facts *facts)
{
    vector_each (capacity, &facts->capacities) {
        if (capacity->fits_now)
            return true;
    }
    return false;
}

void parts_explain_wait(struct findings *findings, const struct waiting_facts *facts)
{
    const struct job *job = facts->job, *blocker = facts->blocking_part;
    if (!job->het_size || (blocker && blocker->id == job->id) || job->hold != HOLD_NONE)
        return;
    bool lacks_nodes = job->reason == REASON_RESOURCES || job->reason == REASON_NODE_UNAVAILABLE ||
                       job->reason == REASON_PARTITION_CONFIG;
    if (blocker)
        findings_add(findings, "other_parts", WEIGHT_NOTE,
                     "It starts only together with part %s, whose reason to wait is %s.",
                     format_job(blocker).text, job_reason_name(blocker->reason));
    else if (lacks_nodes && fits_now(facts))
        findings_add(
            findings, "other_parts", job->reason == REASON_RESOURCES ? WEIGHT_NOTE : WEIGHT_ATTENTION,
            "What it needs is free, but the %u parts of job %" PRIu64
            " start only together, each on nodes of its own, and %s.",
            job->het_size, job_het_id(job),
            job->reason == REASON_RESOURCES          ? "they do not all fit now"
            : job->reason == REASON_NODE_UNAVAILABLE ? "too few nodes are up for that"
                                                     : "the cluster no longer has the nodes for that");
}

bool parts_explain_ending(struct findings *findings, const struct job *job, const struct usage *usage)
{
    bool has_own_cause = usage->oom_kills || usage->gpu_shortage.kind == GPU_SHORTAGE_PASSED_SHARE;
    if (job->het_size && job->state == JOB_OUT_OF_MEMORY && !has_own_cause) {
        findings_add(findings, "other_parts", WEIGHT_ATTENTION,
                     "Another part of job %" PRIu64 " ran out of memory.", job_het_id(job));
        return true;
    }
    if (!job->het_offset || job->state != JOB_FAILED)
        return false;
    findings_add(findings, "other_parts", WEIGHT_NOTE,
                 "It has the exit status of the whole job, which part %" PRIu64 "+0 decides.",
                 job_het_id(job));
    return true;
}
