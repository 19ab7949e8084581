#include "core/explain/explain.h"

#include "core/explain/parts.h"
#include "core/explain/stall.h"
#include "core/explain/thresholds.h"

static void explain_warnings(struct findings *findings, const struct job *job)
{
    vector_each (warning, &job->spec->warnings)
        findings_add(findings, "script_warning", WEIGHT_NOTE, "At submission: %s.", *warning);
}

/* A job that failed so soon has done little but start up. */
static bool died_early(const struct job_facts *facts)
{
    const struct job *job = facts->job;
    return (job->state == JOB_FAILED || job->state == JOB_OUT_OF_MEMORY) &&
           job_elapsed_ms(job, facts->now_ms) < SETTLED_AFTER_MS;
}

finding_vector explain_job(struct arena *arena, const struct job_facts *facts)
{
    struct findings findings = { arena };
    const struct job *job = facts->job;
    if (job->state == JOB_PENDING)
        waiting_explain_holds(&findings, job, facts->now_ms);
    chains_explain(&findings, job, &facts->finder, facts->now_ms);
    if (facts->waiting) {
        parts_explain_wait(&findings, facts->waiting);
        waiting_explain_queue(&findings, facts->waiting);
    }
    ending_explain(&findings, facts);
    if (job->allocation) {
        frozen_explain(&findings, facts);
        /* Advice on sizes would be wrong for a job whose resources lay idle for one of these reasons. */
        if (!turns_explain(&findings, facts) && !stall_of(facts).is_reported && !died_early(facts))
            use_explain(&findings, facts);
    }
    if (facts->for_owner)
        explain_warnings(&findings, job);
    return findings.list;
}
