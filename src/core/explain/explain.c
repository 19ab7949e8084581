#include "core/explain/explain.h"

static bool went_wrong(enum job_state state, const struct outcome *outcome)
{
    return outcome && !outcome->failure &&
           (state == JOB_FAILED || state == JOB_TIMEOUT || state == JOB_OUT_OF_MEMORY);
}

const struct job *explain_wants_errors_of(const struct job_facts *facts)
{
    const struct job *job = facts->job;
    if (!facts->for_owner || job->spec->kind != JOB_BATCH)
        return NULL;
    if (!job->allocation) {
        const struct job *last =
            facts->earlier.count ? &facts->earlier.items[facts->earlier.count - 1] : NULL;
        return job->hold == HOLD_AFTER_EXIT && last && last->allocation ? last : NULL;
    }
    bool wanted = went_wrong(job->state, job->allocation->outcome);
    vector_each (step, &facts->steps)
        wanted |=
            went_wrong(step->state, &step->outcome) || (step->outcome.first_failed && !step->outcome.failure);
    return wanted ? job : NULL;
}

static void explain_warnings(struct findings *findings, const struct job *job)
{
    vector_each (warning, &job->spec->warnings)
        findings_add(findings, "script_warning", WEIGHT_NOTE, "At submission: %s.", *warning);
}

finding_vector explain_job(struct arena *arena, const struct job_facts *facts)
{
    struct findings findings = { arena };
    const struct job *job = facts->job;
    if (job->state == JOB_PENDING)
        waiting_explain_holds(&findings, job, facts->now_ms);
    chains_explain(&findings, job, &facts->finder, facts->now_ms);
    if (facts->waiting)
        waiting_explain_queue(&findings, facts->waiting);
    ending_explain(&findings, facts);
    if (job->allocation) {
        frozen_explain(&findings, facts);
        use_explain(&findings, facts);
    }
    if (facts->for_owner)
        explain_warnings(&findings, job);
    return findings.list;
}
