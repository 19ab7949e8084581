/* frozen.c: reports the time for which a job was frozen because its node's lease had run out. */
#include "core/explain/explain.h"
#include "core/explain/format.h"

void frozen_explain(struct findings *findings, const struct job_facts *facts)
{
    if (!facts->usage.frozen_ms)
        return;
    const struct allocation *allocation = facts->job->allocation;
    findings_add(findings, "frozen", WEIGHT_NOTE,
                 "It was frozen for %s of its %s, because %s had lost touch with the controller.",
                 format_span((int64_t)facts->usage.frozen_ms).text,
                 format_span(job_elapsed_ms(facts->job, facts->now_ms)).text,
                 allocation->node_allocs.count > 1 ? "one of its nodes"
                                                   : allocation->node_allocs.items[0].node);
    findings_say(findings, "The job is not at fault, and that time does not count towards its limit there.");
}
