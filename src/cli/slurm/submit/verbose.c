#include "cli/slurm/submit/verbose.h"

#include "base/duration.h"
#include "base/text.h"
#include "cli/slurm/used_options.h"

void verbose_list_options(const struct invocation *cmd, const struct option_parser *parser)
{
    const struct job_request *request = parser->target;
    if (!request->verbose)
        return;
    /* A bare number of minutes is easily taken for hours, so the time limit is shown as it was understood. */
    struct short_text limit = duration_padded_text(request->submission.spec.time_limit_s.value);
    used_options_list(cmd, parser, limit.text);
    const struct resources *asked = &request->submission.spec.resources;
    uint32_t nodes = MAX(asked->min_nodes, 1);
    if (used_options_verbosity(parser) > 1)
        command_note(cmd, "debug:  the options come to at least %u nodes, %u tasks and %u CPUs", nodes,
                     (uint32_t)resources_task_count(asked, nodes),
                     (uint32_t)resources_cpu_count(asked, nodes));
}

/* Appends the CPUs of each node, with repeats folded, as in "4(x2),1(x1)". */
static void add_cpu_counts(const struct allocation *allocation, struct buffer *out)
{
    const struct node_alloc *allocs = allocation->node_allocs.items;
    for (size_t first = 0, end = 0; first < allocation->node_allocs.count; first = end) {
        while (end < allocation->node_allocs.count && allocs[end].cpus == allocs[first].cpus)
            end++;
        buffer_printf(out, "%s%u(x%zu)", first ? "," : "", allocs[first].cpus, end - first);
    }
}

void verbose_report_job(const struct invocation *cmd, const struct job_request *request,
                        const struct job *job)
{
    if (!request->verbose)
        return;
    AUTO_BUFFER struct buffer nodes = { 0 };
    AUTO_BUFFER struct buffer cpus = { 0 };
    job_format_nodes(job, &nodes);
    add_cpu_counts(job->allocation, &cpus);
    command_note(cmd, "jobid %" PRIu64 ": nodes(%zu):`%s', cpu counts: %s", job->id,
                 job->allocation->node_allocs.count, buffer_text(&nodes), buffer_text(&cpus));
}

void verbose_report_attaching(const struct invocation *cmd, const struct job_request *request,
                              const struct job_step *step)
{
    if (!request->verbose)
        return;
    vector_each (alloc, &step->node_allocs)
        command_note(cmd, "attaching to StepId=%" PRIu64 ".%u on host %s, %u tasks", step->job, step->id,
                     alloc->node, alloc->tasks);
}
