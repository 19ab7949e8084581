#include "web/api/submission.h"

#include "cli/common/context.h"
#include "cli/common/lint.h"
#include "cli/common/origin.h"
#include "cli/slurm/submit/batch_parts.h"
#include "cli/slurm/submit/job_context.h"
#include "tls/certificate.h"
#include "web/api/body.h"
#include "web/api/handlers.h"

#include <string.h>

#define MEMBERS "script,command,options,arguments,environment"

/* Returns the text of a string or of a whole number, and otherwise NULL. JSON has one type of number, so 90.0
 * is 90. */
static const char *text_of(struct arena *arena, const json_t *value)
{
    if (json_is_integer(value))
        return arena_printf(arena, "%lld", json_integer_value(value));
    double number = json_real_value(value);
    if (json_is_real(value) && number > -0x1p53 && number < 0x1p53 && number == (double)(int64_t)number)
        return arena_printf(arena, "%.0f", number);
    return arena_strdup(arena, json_string_value(value));
}

static bool check_members(json_t *body, struct error *err)
{
    const char *name;
    json_t *value;
    if (!json_is_object(body))
        return error_set(err, ERR_INVALID, "the body must be an object, as in {\"command\": \"hostname\"}");
    json_object_foreach(body, name, value)
    {
        bool is_list = text_equal(name, "arguments"), is_text = text_list_has("script,command", name);
        if (!*name || !text_list_has(MEMBERS, name))
            return error_set(err, ERR_INVALID, "there is no member \"%.40s\"; a job has " MEMBERS, name);
        if (json_typeof(value) != (is_list ? JSON_ARRAY : is_text ? JSON_STRING : JSON_OBJECT))
            return error_set(err, ERR_INVALID, "%s must be %s", name,
                             is_list   ? "a list"
                             : is_text ? "a string"
                                       : "an object");
    }
    return !json_object_get(body, "script") != !json_object_get(body, "command") ||
           error_set(err, ERR_INVALID, "give a script or a command: exactly one");
}

static bool read_script(json_t *body, struct arena *arena, struct batch_script *source, struct error *err)
{
    const char *text = json_string_value(json_object_get(body, "script"));
    if (!text)
        return batch_script_load(arena, json_string_value(json_object_get(body, "command")),
                                 &(string_vector){ 0 }, source, err);
    *source = (struct batch_script){ script_from_text(arena, "script", (struct bytes){ text, strlen(text) }),
                                     .default_job_name = "script" };
    return batch_script_check(&source->script, err);
}

/* Turns options in JSON into words for sbatch: {"time": 5, "hold": true} gives --time=5 --hold. */
static bool spell_options(json_t *options, const struct option_parser *parser, string_vector *words,
                          struct error *err)
{
    struct arena *arena = parser->arena;
    const char *name;
    json_t *value;
    json_object_foreach(options, name, value)
    {
        if (!options_find(parser, name))
            return error_set(err, ERR_INVALID, "sbatch has no option --%.40s; `sbatch --help` lists them",
                             name);
        const char *text = text_of(arena, value);
        if (text)
            arena_push(arena, words, arena_printf(arena, "--%s=%s", name, text));
        else if (json_is_true(value))
            arena_push(arena, words, arena_printf(arena, "--%s", name));
        else if (!json_is_false(value))
            return error_set(err, ERR_INVALID, "the option %s must be a string, a whole number or true",
                             name);
        const struct option_def *option = options_find(parser, name);
        if (json_is_true(value) && option->arg && !option->arg_optional)
            return error_set(err, ERR_INVALID, "the option %s needs a value, and true is none", name);
    }
    return true;
}

bool submission_check_options(const struct batch_request *request, struct error *err)
{
    const struct job_request *job = &request->job;
    const char *name = request->wait               ? "wait"
                       : request->wrap             ? "wrap"
                       : request->each             ? "each"
                       : job->export_file          ? "export-file"
                       : job->node_file            ? "nodefile"
                       : job->clusters             ? "clusters"
                       : job->help || job->version ? "help"
                                                   : NULL;
    return !name || error_set(err, ERR_UNSUPPORTED, "--%s means nothing over REST; leave it out", name);
}

static bool read_options(json_t *body, struct batch_parts *parts, struct option_parser *parser,
                         struct error *err)
{
    struct arena *arena = parser->arena;
    struct batch_request *request = parser->target;
    string_vector words = { 0 };
    if (!spell_options(json_object_get(body, "options"), parser, &words, err))
        return false;
    arena_push(arena, &parts->words, words);
    if (!batch_parts_read(parts, 0, parser, err) || !submission_check_options(request, err) ||
        !batch_options_finish(arena, request, err))
        return false;
    struct job_spec *spec = &request->job.submission.spec;
    spec->submit_line = origin_quote_line(arena, "POST /api/v1/jobs", &words);
    lint_request(arena, &parser->warnings, spec);
    return true;
}

static bool read_texts(json_t *body, struct arena *arena, struct job_request *request, struct error *err)
{
    const char *name;
    size_t index;
    json_t *value;
    json_array_foreach(json_object_get(body, "arguments"), index, value)
    {
        if (!json_is_string(value))
            return error_set(err, ERR_INVALID, "each of the arguments must be a string");
        arena_push(arena, &request->submission.spec.arguments, arena_strdup(arena, json_string_value(value)));
    }
    json_object_foreach(json_object_get(body, "environment"), name, value)
    {
        if (!*name || strchr(name, '=') || !json_is_string(value))
            return error_set(err, ERR_INVALID, "the variable \"%.40s\" needs a name without = and a string",
                             name);
        arena_push(arena, &request->variables, arena_printf(arena, "%s=%s", name, json_string_value(value)));
    }
    return true;
}

bool submission_read(struct bytes body, const char *home, struct arena *arena, struct submit_request *message,
                     struct error *err)
{
    json_auto_t *json = body_parse(body, err);
    if (!json)
        return false;
    body_drop_nulls(json_object_get(json, "options"));
    body_drop_nulls(json_object_get(json, "environment"));
    /* The server's own resource limits must not pass to the job. */
    struct batch_request request = { .job.propagate = "NONE" };
    struct batch_script source;
    struct batch_parts parts = { &source.script };
    struct option_parser parser = batch_options_parser(arena, &request);
    if (!check_members(json, err) || !read_script(json, arena, &source, err) ||
        !read_options(json, &parts, &parser, err) || !read_texts(json, arena, &request.job, err))
        return false;
    request.job.get_user_env |= !request.job.export;
    *message = (struct submit_request){ request.job.submission, source.script.text,
                                        .test_only = request.job.test_only };
    struct job_spec *spec = &message->submission.spec;
    spec->name = text_or(spec->name, source.default_job_name);
    spec->submit_dir = home;
    spec->work_dir = context_path_under(arena, home, text_or(spec->work_dir, "."));
    origin_note_commit(arena, spec);
    return job_context_capture(arena, &request.job, message, err) &&
           batch_parts_add_later(&parts, &parser, message, err) && context_check_size(message, err);
}

static const struct submit_reply *send_request(struct api_call *api, struct submit_request *message,
                                               struct error *err)
{
    const char *key = api->call->idempotency_key;
    if (!*key || message->test_only)
        return client_submit(api->client, message, api->arena, err);
    message->retry_key = tls_digest(api->arena, (struct bytes){ key, strlen(key) });
    message->repeated = true;
    return client_call(api->client, MSG_SUBMIT, message, MSG_SUBMITTED, api->arena, err);
}

json_t *submission_send(struct api_call *api, struct submit_request *message, struct error *err)
{
    const struct submit_reply *submitted = send_request(api, message, err);
    if (!submitted)
        return NULL;
    json_t *reply = json_object();
    json_set_text(reply, "job",
                  message->test_only ? NULL : short_text_printf("%" PRIu64, submitted->id).text);
    json_t *warnings = json_add_list(reply, "warnings");
    json_add_texts(warnings, &message->submission.spec.warnings);
    json_add_texts(warnings, &submitted->warnings);
    api->answer.status = message->test_only ? STATUS_OK : STATUS_CREATED;
    return reply;
}

bool api_submit(struct api_call *api, struct error *err)
{
    struct submit_request message;
    if (!submission_read(api->call->body, text_or(getenv("HOME"), "/"), api->arena, &message, err))
        return false;
    json_t *reply = submission_send(api, &message, err);
    return reply && api_call_reply(api, reply);
}
