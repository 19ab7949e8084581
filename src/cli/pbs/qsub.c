/* PBS's qsub, which submits a script or a command, and may wait for the job or run it at the terminal. */
#include "cli/pbs/request.h"

#include "cli/common/show.h"
#include "cli/qsub/interactive.h"
#include "cli/qsub/submit.h"
#include "model/command_line.h"

#include <string.h>

static void announce_start(const struct job *job)
{
    printf("qsub: job %" PRIu64 ".%s ready\n\n", job->id, job->spec->qsub->server);
}

static int run_session(const struct invocation *cmd, struct cluster_cache *cache,
                       const struct pbs_request *request, uint64_t id, string_vector command)
{
    const char *name = pbs_id(cache, id, NULL);
    struct interactive_session session = { command, .with_terminal = true, .announce = announce_start };
    struct error err;
    int status;
    printf("qsub: waiting for job %s to start\n", name);
    if (!interactive_run(cmd, cache, &request->job, id, &session, &status, &err))
        return pbs_fail(cmd, &err);
    printf("\nqsub: job %s completed\n", name);
    return status;
}

static int await_status(const struct invocation *cmd, struct cluster_cache *cache, uint64_t id)
{
    enum {
        DELETED_UNRUN = 3
    };
    struct error err;
    uint32_t status;
    if (!qsub_await(cache, id, &status, &err))
        return pbs_fail(cmd, &err);
    selector_vector selectors = { 0 };
    arena_push(cmd->arena, &selectors, (struct selector){ .ref.id = id });
    if (!status || !selectors_find(cache, &selectors, (struct selector_scope){ REACH_HISTORY }, &err))
        return (int)status;
    bool unrun = selectors.items->jobs.count;
    vector_each (job, &selectors.items->jobs)
        unrun &= !job->allocation;
    return unrun ? DELETED_UNRUN : (int)status;
}

static int submit(const struct invocation *cmd, struct cluster_cache *cache, struct pbs_request *request,
                  string_vector command)
{
    struct error err;
    const struct submit_reply *reply = qsub_submit(cmd, cache, &request->job, &err);
    if (!reply)
        return pbs_fail(cmd, &err);
    if (request->interactive)
        return run_session(cmd, cache, request, reply->id, command);
    if (!request->quiet)
        puts(pbs_id(cache, reply->id, request->job.submission.array ? "" : NULL));
    return request->job.wait ? await_status(cmd, cache, reply->id) : 0;
}

/* Whether the operands are a command to run, as after "--", rather than a script. */
static bool names_command(const struct invocation *cmd, const struct option_parser *parser)
{
    const struct pbs_request *request = parser->target;
    size_t count = parser->operands.count;
    return count &&
           ((count < cmd->words.count && text_equal(cmd->words.items[cmd->words.count - count - 1], "--")) ||
            (request->interactive && strings_contain(&cmd->words, "-x")));
}

static bool compose(const struct invocation *cmd, struct cluster_cache *cache, struct pbs_request *request,
                    bool is_command, struct error *err)
{
    struct option_parser parser = pbs_request_parser(cmd->arena, request, false);
    if (!pbs_request_read(&parser, &cmd->words, err))
        return false;
    if (request->interactive && request->job.submission.array)
        return error_set(err, ERR_UNSUPPORTED, "an interactive job cannot be an array; leave out -I");
    if (is_command && !request->interactive)
        qsub_wrap_command(cmd->arena, &request->job, &parser.operands, false);
    struct job_spec *spec = &request->job.submission.spec;
    if (is_command && !spec->name && parser.operands.count)
        spec->name = command_line_job_name(cmd->arena, parser.operands.items[0]);
    return pbs_request_finish(cmd, cache, request, &parser.operands, err);
}

int pbs_qsub(struct invocation *cmd, struct cluster_cache *cache, struct script script)
{
    /* The options are read twice: first to find the script, and again to override the script's directives. */
    struct pbs_request first = { 0 }, request = { .job.script = script };
    struct option_parser parser = pbs_request_parser(cmd->arena, &first, false);
    struct error err;
    int status;
    if (!pbs_parse(
            cmd, &parser, "[OPTION]... [SCRIPT | -- COMMAND [ARGUMENT]...]",
            "Queue a script as PBS does, from stdin if none is named. Its #PBS lines give options too.",
            &status))
        return status;
    bool is_command = names_command(cmd, &parser);
    const char *path = parser.operands.count ? parser.operands.items[0] : NULL;
    if (!is_command && (path || !first.interactive)) {
        if (!qsub_load_script(cmd->arena, path, &request.job, &err))
            return show_failure(1, "qsub: script file:: %s", err.text);
        if (!request.job.script.text.size)
            return show_failure(1, "qsub: script file:: %s is empty; put commands in it",
                                request.job.script.name);
    }
    request.job.marker = first.job.marker;
    if (!compose(cmd, cache, &request, is_command, &err))
        return pbs_fail(cmd, &err);
    return submit(cmd, cache, &request, is_command ? parser.operands : (string_vector){ 0 });
}
