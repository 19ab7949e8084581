/* memory_kills.c: explains a kill for memory: which limit was reached, and whether the job was the cause. */
#include "core/explain/ending_text.h"
#include "core/explain/format.h"
#include "core/explain/option_advice.h"
#include "core/explain/thresholds.h"

static const struct node_alloc *first_alloc(const struct job *job)
{
    return &job->allocation->node_allocs.items[0];
}

static bool exceeded_request(const struct job *job, const struct usage *usage)
{
    return first_alloc(job)->memory_bytes && usage->oom_limit.kind == MEMORY_LIMIT_REQUEST;
}

static bool was_within_request(const struct job *job, const struct usage *usage)
{
    return first_alloc(job)->memory_bytes && usage->oom_limit.kind == MEMORY_LIMIT_MACHINE;
}

bool ending_text_step_exceeded_own_limit(const struct job *job, const struct job_step *step)
{
    const struct usage *usage = &step->outcome.usage;
    uint64_t step_bytes = step->node_allocs.count ? step->node_allocs.items[0].memory_bytes : 0;
    uint64_t job_bytes = first_alloc(job)->memory_bytes;
    return usage->oom_kills && usage->oom_limit.kind == MEMORY_LIMIT_REQUEST && step_bytes &&
           (!job_bytes || step_bytes < job_bytes);
}

/* Explains the kill of a job that did not exceed a memory request of its own. */
static void state_cause(struct findings *findings, enum weight weight, const char *subject,
                        const struct job *job, const struct usage *usage)
{
    struct short_text limit = format_size(usage->oom_limit.bytes);
    if (was_within_request(job, usage))
        findings_add(findings, "out_of_memory", weight,
                     "%s was within its %s of memory, but was killed because its node ran out.", subject,
                     format_size(first_alloc(job)->memory_bytes).text);
    else if (usage->oom_limit.kind == MEMORY_LIMIT_UNRESERVED)
        findings_add(
            findings, "out_of_memory", weight,
            "%s reserved no memory, so it could use only the %s that other jobs left on its node, and "
            "was the first to be killed.",
            subject, limit.text);
    else if (usage->oom_limit.kind == MEMORY_LIMIT_PARTITION)
        findings_add(
            findings, "out_of_memory", weight,
            "%s reserved no memory, and needed more than the %s that partition %s allows it on a node "
            "(MaxMemPerNode or MaxMemPerCPU).",
            subject, limit.text, job_partition(job));
    else if (usage->oom_limit.kind == MEMORY_LIMIT_QUOTA)
        findings_add(
            findings, "out_of_memory", weight,
            "%s reserved no memory, and needed more than the %s that was left under a memory quota of "
            "its account or QOS.",
            subject, limit.text);
    else
        findings_add(
            findings, "out_of_memory", weight,
            "%s reserved no memory, so it was the first to be killed when its node ran out. It had %s.",
            subject, format_size(usage->node_memory_peak_bytes).text);
}

/* Returns the option in the job's own dialect, and records sbatch's. */
static struct short_text advise_memory(const struct ending_text *ending, uint64_t bytes)
{
    const struct job *job = ending->facts->job,
                     *as_sbatch = option_advice_as_sbatch(ending->findings->arena, job);
    uint64_t max_bytes = ending->facts->ceiling.memory_bytes;
    findings_option(ending->findings,
                    option_advice_memory(as_sbatch, first_alloc(job), bytes, max_bytes).text);
    return option_advice_memory(job, first_alloc(job), bytes, max_bytes);
}

static void advise_more_memory(const struct ending_text *ending, const struct node_alloc *alloc)
{
    const struct job *job = ending->facts->job;
    uint64_t max_bytes = ending->facts->ceiling.memory_bytes, wanted = LIMIT_GROWTH * alloc->memory_bytes;
    bool has_most = max_bytes && alloc->memory_bytes >= max_bytes;
    if (has_most)
        findings_advise(ending->findings,
                        "No node of partition %s has more. Use larger nodes, or make it need less at once.",
                        job_partition(job));
    else if (!job->retry_refusal)
        findings_advise(ending->findings, "How much it needs is unknown, since it was stopped there. Try %s.",
                        advise_memory(ending, wanted).text);
    if (job->spec->retries || !has_most)
        ending_text_advise_retry(ending->findings, job, "memory");
}

static void advise_reserving(const struct ending_text *ending)
{
    const struct job *job = ending->facts->job;
    const struct usage *usage = &ending->facts->usage;
    uint64_t max_bytes = ending->facts->ceiling.memory_bytes;
    if (max_bytes && usage->oom_limit.bytes >= max_bytes)
        findings_advise(
            ending->findings,
            "Partition %s gives no job more on a node. Use another, or make it need less at once.",
            job_partition(job));
    else if (usage->oom_limit.kind == MEMORY_LIMIT_QUOTA)
        findings_advise(ending->findings,
                        "Reserve what it needs with --mem, so that it waits until the quota has "
                        "room, or ask an operator to raise the quota.");
    else
        findings_advise(ending->findings, "Reserve what it needs: try %s.",
                        advise_memory(ending, LIMIT_GROWTH * usage->node_memory_peak_bytes).text);
}

static void advise_rerun(struct findings *findings)
{
    findings_advise(findings,
                    "The job is not at fault. Run it again, and tell an operator: the node may declare "
                    "more memory than it can spare for jobs.");
}

void ending_text_explain_memory_kill(struct ending_text *ending)
{
    struct findings *findings = ending->findings;
    const struct job *job = ending->facts->job;
    const struct usage *usage = &ending->facts->usage;
    if (exceeded_request(job, usage))
        findings_add(findings, "out_of_memory", WEIGHT_ATTENTION, "It needed more than its %s of memory%s.",
                     format_size(first_alloc(job)->memory_bytes).text,
                     job->allocation->node_allocs.count > 1 ? " on a node" : "");
    else
        state_cause(findings, WEIGHT_ATTENTION, "It", job, usage);
    ending_text_name_victim(ending, usage);
    const struct outcome *outcome = job->allocation->outcome;
    if (outcome && !outcome_status(outcome))
        findings_say(findings, "The script still exited with status 0, so its results may be incomplete.");
    ending_text_quote_errors(ending);
    if (exceeded_request(job, usage))
        advise_more_memory(ending, first_alloc(job));
    else if (was_within_request(job, usage))
        advise_rerun(findings);
    else
        advise_reserving(ending);
    ending_text_note_lost_output(ending);
}

void ending_text_explain_memory_retry(const struct ending_text *ending, const char *subject,
                                      const struct job *attempt, const struct job *next)
{
    struct findings *findings = ending->findings;
    struct usage usage = job_usage(attempt);
    if (!exceeded_request(attempt, &usage)) {
        state_cause(findings, WEIGHT_NOTE, subject, attempt, &usage);
        return;
    }
    findings_add(findings, "out_of_memory", WEIGHT_NOTE,
                 "%s ran out of its %s of memory, and the next got %s.", subject,
                 format_size(job_memory_bytes(attempt)).text, format_size(job_memory_bytes(next)).text);
    if (next->state == JOB_COMPLETED && next->allocation)
        findings_advise(findings, "To save that attempt next time, ask for %s.",
                        option_advice_memory(next, first_alloc(next), first_alloc(next)->memory_bytes,
                                             ending->facts->ceiling.memory_bytes)
                            .text);
}

void ending_text_explain_memory_hold(const struct ending_text *ending, const char *subject,
                                     const struct job *attempt)
{
    struct findings *findings = ending->findings;
    struct usage usage = job_usage(attempt);
    if (exceeded_request(attempt, &usage))
        findings_add(findings, "out_of_memory", WEIGHT_ATTENTION, "%s ran out of its %s of memory.", subject,
                     format_size(job_memory_bytes(attempt)).text);
    else
        state_cause(findings, WEIGHT_ATTENTION, subject, attempt, &usage);
    if (was_within_request(attempt, &usage))
        advise_rerun(findings);
    else
        findings_advise(findings, "Ask for more with qalter or `scontrol update` before it runs again.");
}
