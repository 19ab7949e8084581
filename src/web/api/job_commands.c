/* The API's handlers that cancel, hold, release, requeue or rerun a job, or some tasks of an array. */
#include "cli/rota/rerun/rerun.h"
#include "web/api/body.h"
#include "web/api/handlers.h"
#include "web/api/selection.h"
#include "web/api/submission.h"

static bool send_command(struct api_call *api, enum action action, enum job_verb verb, struct error *err)
{
    struct selection selection;
    json_auto_t *body = body_parse_object(api->call->body, "tasks", err);
    if (!body || !selection_make(api, action, body, &selection, err))
        return false;
    if (selection.is_dry_run)
        return selection_reply(api, &selection);
    struct job_command command = {
        verb, { .jobs = { .items = &selection.ref, .count = 1 }, .states = selection.states }
    };
    const struct job_command_result *result =
        client_call(api->client, MSG_JOB_COMMAND, &command, MSG_JOB_COMMAND_RESULT, api->arena, err);
    if (!result)
        return false;
    if (result->refusals.count && !result->jobs_affected)
        return error_set(err, result->refusals.items[0].code, "%s",
                         text_or(result->refusals.items[0].text, ""));
    json_t *reply = json_object();
    json_set_count(reply, "affected",
                   result->jobs_affected ? result->jobs_affected + selection.uncounted : 0);
    return api_call_reply(api, reply);
}

bool api_cancel(struct api_call *api, struct error *err)
{
    return send_command(api, ACTION_CANCEL, VERB_CANCEL, err);
}

bool api_hold(struct api_call *api, struct error *err)
{
    return send_command(api, ACTION_HOLD, VERB_HOLD, err);
}

bool api_release(struct api_call *api, struct error *err)
{
    return send_command(api, ACTION_RELEASE, VERB_RELEASE, err);
}

bool api_requeue(struct api_call *api, struct error *err)
{
    return send_command(api, ACTION_REQUEUE, VERB_REQUEUE, err);
}

/* The options are parsed here first, so that none of them can make the server read a file. */
static bool read_rerun_options(const json_t *body, struct arena *arena, string_vector *words,
                               struct error *err)
{
    const json_t *options = json_object_get(body, "options");
    for (size_t i = 0; i < json_array_size(options); i++) {
        if (json_is_string(json_array_get(options, i)))
            arena_push(arena, words, arena_strdup(arena, json_string_value(json_array_get(options, i))));
    }
    if (options && (!json_is_array(options) || words->count < json_array_size(options)))
        return error_set(err, ERR_INVALID, "options must be a list of strings, as in [\"--mem=8G\"]");
    struct rerun_request request = { 0 };
    struct option_parser parser = rerun_parser(arena, &request);
    if (!options_parse(&parser, words, err) || !submission_check_options(&request.batch, err))
        return false;
    if (parser.operands.count)
        return error_set(err, ERR_INVALID, "\"%.40s\" is not an option; write options as in --mem=8G",
                         parser.operands.items[0]);
    return *text_or(request.batch.job.submission.spec.work_dir, "/") == '/' ||
           error_set(err, ERR_INVALID, "--chdir needs a whole path here; begin it with /");
}

bool api_rerun(struct api_call *api, struct error *err)
{
    struct selection selection;
    struct invocation cmd = { "rota rerun", .arena = api->arena };
    json_auto_t *body = body_parse_object(api->call->body, "tasks,options", err);
    if (!body || !selection_make(api, ACTION_RERUN, body, &selection, err))
        return false;
    if (selection.is_dry_run)
        return selection_reply(api, &selection);
    AUTO_BUFFER struct buffer job = { 0 };
    job_ref_format(&selection.ref, &job);
    struct rerun_request request = { 0 };
    struct submit_request message;
    if (!read_rerun_options(body, api->arena, &cmd.words, err))
        return false;
    arena_push(api->arena, &cmd.words, job.data);
    json_t *reply = rerun_compose(&cmd, api->client, &request, &message, err)
                        ? submission_send(api, &message, err)
                        : NULL;
    return reply && api_call_reply(api, reply);
}
