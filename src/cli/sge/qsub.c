/* Grid Engine's qsub, which submits a script or a command, and may wait for the job to start or to end. */
#include "cli/sge/request.h"

#include "base/signal_name.h"
#include "cli/common/show.h"
#include "cli/qsub/submit.h"

#include <string.h>

/* These rows replace those that only qrsh and qlogin can act on. */
static const struct option_def session_options[] = {
    { "pty", .arg = "y|n", IGNORED("a script gets no terminal; use qrsh") },
    { "nostdin", IGNORED("a script has no input unless -i names a file") },
    { "inherit", REFUSED("it is an option of qrsh") },
};

static struct option_parser make_parser(struct arena *arena, struct sge_request *request)
{
    struct option_parser parser = sge_request_parser(arena, request, false);
    options_override(&parser, (struct option_table)OPTION_TABLE(session_options));
    return parser;
}

static void print_id(const struct sge_request *request, uint64_t id)
{
    const struct submission *submission = &request->job.submission;
    const char *dot = submission->array ? "." : "", *tasks = text_or(submission->array, "");
    if (request->terse)
        printf("%" PRIu64 "%s%s\n", id, dot, tasks);
    else
        show_line(stdout, "Your job%s %" PRIu64 "%s%s (\"%s\") has been submitted", *dot ? "-array" : "", id,
                  dot, tasks, submission->spec.name);
}

/* Says how the job ended, and returns the status for qsub. As in Grid Engine, only success is printed on
 * stdout, and every signal gives the status 1. */
static uint32_t report_end(const struct job *job)
{
    struct short_text id = job->task.set
                               ? short_text_printf("%" PRIu64 ".%" PRId64, job->array_id, job->task.value)
                               : short_text_printf("%" PRIu64, job_family(job));
    const struct outcome *outcome = job->allocation ? job->allocation->outcome : NULL;
    uint32_t status = sge_exit_status(job);
    if (!outcome)
        return (uint32_t)show_failure(1, "Unable to run job %s", id.text);
    if (outcome->signal)
        return (uint32_t)show_failure(1, "Job %s exited because of signal SIG%s", id.text,
                                      text_or(signal_name_of(outcome->signal), "RT"));
    if (status)
        show_failure(1, "Job %s exited with exit code %u.", id.text, status);
    else
        printf("Job %s exited with exit code 0.\n", id.text);
    return status;
}

static int await_end(const struct invocation *cmd, struct cluster_cache *cache, uint64_t id)
{
    struct error err;
    uint32_t worst, status = 0;
    selector_vector selectors = { &(struct selector){ .ref.id = id }, 1 };
    if (!qsub_await(cache, id, &worst, &err) ||
        !selectors_find(cache, &selectors, (struct selector_scope){ REACH_HISTORY }, &err))
        return sge_fail(cmd, &err);
    const job_vector *attempts = &selectors.items->jobs;
    for (size_t i = 0; i < attempts->count; i++) {
        bool is_last = i + 1 == attempts->count || attempts->items[i + 1].id != attempts->items[i].id;
        uint32_t own = is_last ? report_end(&attempts->items[i]) : 0;
        status = status ? status : own;
    }
    return (int)(status ? status : worst);
}

/* For -now y: returns whether the job has started, and cancels the job if it has not. */
static bool has_started(struct cluster_cache *cache, uint64_t id)
{
    struct error err;
    struct job_command cancel = { VERB_CANCEL, .filter = { .jobs = { &(struct job_ref){ .id = id }, 1 },
                                                           .states = JOB_STATE_BIT(JOB_PENDING) } };
    const struct job_command_result *result =
        client_call(cache->client, MSG_JOB_COMMAND, &cancel, MSG_JOB_COMMAND_RESULT, cache->arena, &err);
    return result && !result->jobs_affected;
}

static int submit(const struct invocation *cmd, struct cluster_cache *cache, struct sge_request *request)
{
    struct error err;
    const struct submit_reply *reply = qsub_submit(cmd, cache, &request->job, &err);
    if (!reply)
        return sge_request_refuse(cmd, &err);
    if (request->job.test_only) {
        puts("verification: found suitable queue(s)");
        return 0;
    }
    print_id(request, reply->id);
    if (maybe_or(request->at_once, false)) {
        if (!request->terse)
            puts("Waiting for immediate job to be scheduled.\n");
        if (!has_started(cache, reply->id))
            return show_failure(1, "Your qsub request could not be scheduled, try again later.");
        if (!request->terse)
            printf("Your immediate job %" PRIu64 " has been successfully scheduled.\n", reply->id);
    }
    return request->job.wait ? await_end(cmd, cache, reply->id) : 0;
}

int sge_qsub(struct invocation *cmd, struct cluster_cache *cache, struct script script)
{
    /* The options are read twice: first to find the script, and again to override the script's directives. */
    struct error err;
    struct sge_request first = { 0 }, request = { .job.script = script };
    struct option_parser parser = make_parser(cmd->arena, &first);
    if (!sge_request_read(&parser, &cmd->words, &err))
        return sge_request_refuse(cmd, &err);
    if (first.job.help)
        return sge_help(
            cmd, "[OPTION]... [SCRIPT [ARGUMENT]...]",
            "Queue a script as Grid Engine does, from stdin if none is named. Its #$ lines give options too.",
            &parser);
    if (first.binary)
        request.job.script = (struct script){ 0 };
    else if (!qsub_load_script(cmd->arena, parser.operands.count ? parser.operands.items[0] : NULL,
                               &request.job, &err))
        return show_failure(1, "Unable to read script file because of error: %s", err.text);
    else if (!request.job.script.text.size)
        return show_failure(1, "Unable to read script file because of error: no input read from %s",
                            request.job.script.name);

    request.job.marker = first.job.marker;
    parser = make_parser(cmd->arena, &request);
    if (!sge_request_read(&parser, &cmd->words, &err) ||
        !sge_request_finish(cmd, cache, &request, &parser.operands, &err))
        return sge_request_refuse(cmd, &err);
    return submit(cmd, cache, &request);
}
