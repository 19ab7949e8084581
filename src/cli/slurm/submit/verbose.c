#include "cli/slurm/submit/verbose.h"

#include "base/duration.h"
#include "base/text.h"

void verbose_list_options(const struct invocation *cmd, const struct option_parser *parser)
{
    const struct job_request *request = parser->target;
    const string_vector *names = &parser->names_used;
    if (!request->verbose)
        return;
    /* A bare number of minutes is easily taken for hours, so the time limit is shown as it was understood. */
    struct short_text limit = duration_padded_text(request->submission.spec.time_limit_s.value);
    command_note(cmd, "defined options");
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i], *value = text_or(parser->values_used.items[i], "set");
        bool is_replaced =
            strings_contain(&(string_vector){ names->items + i + 1, names->count - i - 1 }, name);
        if (!is_replaced)
            command_note(cmd, "%-19s : %s", name, text_equal(name, "time") ? limit.text : value);
    }
    command_note(cmd, "end of defined options");
}

void verbose_report_job(const struct invocation *cmd, const struct job_request *request,
                        const struct job *job)
{
    if (!request->verbose)
        return;
    AUTO_BUFFER struct buffer nodes = { 0 };
    job_format_nodes(job, &nodes);
    command_note(cmd, "jobid %" PRIu64 ": nodes(%zu):`%s', %u CPUs", job->id,
                 job->allocation->node_allocs.count, buffer_text(&nodes), job_cpu_count(job));
}

void verbose_report_step(const struct invocation *cmd, const struct job_request *request, const char *action,
                         const struct job_step *step)
{
    if (!request->verbose)
        return;
    vector_each (alloc, &step->node_allocs)
        command_note(cmd, "%s StepId=%" PRIu64 ".%u on host %s, %u tasks", action, step->job, step->id,
                     alloc->node, alloc->tasks);
}
