#include "drmaa/submission.h"

#include "base/duration.h"
#include "cli/common/context.h"
#include "cli/common/lint.h"
#include "cli/pbs/request.h"
#include "cli/qsub/output_paths.h"
#include "cli/qsub/submit.h"
#include "cli/sge/request.h"
#include "cli/slurm/submit/batch_options.h"
#include "cli/slurm/submit/job_context.h"
#include "drmaa/native.h"
#include "drmaa/times.h"
#include "model/command_line.h"
#include "os/clock.h"

#include <string.h>

#define CATEGORY_PREFIX "ROTA_DRMAA_CATEGORY_"
#define SPECIFICATION "the native specification"

struct draft {
    struct invocation cmd; /* The words are the options of the category and of the native specification. */
    struct cluster_cache *cache;
    const struct attributes *attributes;
    const struct range *tasks;
    string_vector command; /* The remote command and its arguments. */
    const char *work_dir;  /* NULL if the template names none. */
    string_vector warnings;
};

static const char *replace(struct arena *arena, const char *text, const char *placeholder, const char *value)
{
    AUTO_BUFFER struct buffer out = { 0 };
    for (const char *found; (found = strstr(text, placeholder)); text = found + strlen(placeholder))
        buffer_printf(&out, "%.*s%s", (int)(found - text), text, value);
    return arena_printf(arena, "%s%s", buffer_text(&out), text);
}

static const char *expand_folder(const struct draft *draft, const char *written)
{
    struct arena *arena = draft->cmd.arena;
    if (strstr(written, DRMAA_PLACEHOLDER_HD))
        written = replace(arena, written, DRMAA_PLACEHOLDER_HD, qsub_home_folder(arena));
    return draft->tasks ? replace(arena, written, DRMAA_PLACEHOLDER_INCR,
                                  short_text_printf("%u", draft->tasks->first).text)
                        : written;
}

/* Turns DRMAA's "[HOST]:PATH" into a path as qsub's -o takes it. The host is dropped, because files are
 * written where the job runs. */
static void put_path(const struct draft *draft, const struct qsub_request *job, const char *written,
                     const char **path)
{
    if (!written)
        return;
    struct arena *arena = draft->cmd.arena;
    bool is_pbs = job->qsub.dialect == DIALECT_PBS;
    size_t host_length = strcspn(written, ":/$");
    written += written[host_length] == ':' ? host_length + 1 : 0;
    written = replace(arena, written, DRMAA_PLACEHOLDER_INCR, is_pbs ? "${PBS_ARRAY_INDEX}" : "${TASK_ID}");
    /* A job of PBS that names no folder runs in the home folder, but its relative paths do not start there.
     */
    written = replace(arena, written, DRMAA_PLACEHOLDER_WD, is_pbs && !job->work_dir ? "~" : ".");
    *path = arena_printf(arena, ":%s", expand_folder(draft, written));
}

/* Gives the request the attributes on which the paths of its streams depend. */
static void put_streams(const struct draft *draft, struct qsub_request *job)
{
    const struct attributes *attributes = draft->attributes;
    struct qsub_spec *qsub = &job->qsub;
    job->work_dir = text_or(draft->work_dir, job->work_dir);
    put_path(draft, job, attributes->input, &qsub->stdin_path);
    put_path(draft, job, attributes->output, &qsub->stdout_path);
    put_path(draft, job, attributes->errors, &qsub->stderr_path);
    if (attributes->join)
        qsub->join = text_equal(attributes->join, "y") ? "oe" : NULL;
    if (draft->tasks) {
        qsub->first_task = draft->tasks->first;
        qsub->last_task = draft->tasks->last;
        qsub->task_step = draft->tasks->step;
    }
}

/* The values below were checked when they were set. */
static struct maybe read_point(const char *text, struct maybe otherwise)
{
    int64_t when_s;
    return text && times_read_point(text, clock_wall_ms() / 1000, &when_s) ? maybe_of(when_s * 1000)
                                                                           : otherwise;
}

static struct maybe read_limit(const char *text)
{
    int64_t limit_s;
    return text && times_read_span(text, &limit_s) && limit_s ? maybe_of(limit_s) : (struct maybe){ 0 };
}

static void put_mail(const struct draft *draft, struct job_spec *spec)
{
    const struct attributes *attributes = draft->attributes;
    if (attributes->addresses.count) {
        spec->mail_user = text_join(draft->cmd.arena, &attributes->addresses, ",");
        spec->mail_events = spec->mail_events ? spec->mail_events : MAIL_END | MAIL_FAIL;
    }
    if (text_equal(attributes->block_email, "1"))
        spec->mail_events = 0;
}

/* Applies the attributes that mean the same in every dialect. */
static void put_attributes(const struct draft *draft, struct submission *submission)
{
    struct arena *arena = draft->cmd.arena;
    const struct attributes *attributes = draft->attributes;
    struct job_spec *spec = &submission->spec;
    spec->name = text_or(attributes->name, spec->name);
    if (attributes->state)
        submission->hold = text_equal(attributes->state, DRMAA_SUBMISSION_STATE_HOLD);
    spec->begin_ms = read_point(attributes->start_time, spec->begin_ms);
    spec->deadline_ms = read_point(attributes->deadline, spec->deadline_ms);
    struct maybe limit_s = maybe_min(read_limit(attributes->wall_limit), read_limit(attributes->run_limit));
    if (limit_s.set) {
        spec->time_limit_s = limit_s;
        spec->time_in_minutes = NULL;
    }
    put_mail(draft, spec);
    if (draft->tasks)
        submission->array =
            arena_printf(arena, "%u-%u:%u", draft->tasks->first, draft->tasks->last, draft->tasks->step);
    vector_each (warning, &draft->warnings)
        arena_push(arena, &spec->warnings, *warning);
}

static bool refuse_if(bool is_given, const char *option, const char *instead, struct error *err)
{
    return !is_given || error_set(err, ERR_UNSUPPORTED, SPECIFICATION " cannot hold %s; %s", option, instead);
}

/* Deals with the options whose work DRMAA does in another way, and that every dialect has. */
static bool check_options(struct draft *draft, const struct option_parser *parser, const char *array,
                          bool waits, bool only_asks, struct error *err)
{
    if (waits)
        arena_push(draft->cmd.arena, &draft->warnings,
                   "a DRMAA submission never waits for its job; call drmaa_wait");
    return (native_refuse_operands(parser, err) || error_wrap(err, SPECIFICATION)) &&
           refuse_if(array && *array, "the indices of an array", "call drmaa_run_bulk_jobs", err) &&
           refuse_if(only_asks, "an option that submits nothing", "leave it out", err);
}

static bool check_cluster(const struct draft *draft, const char *names, struct error *err)
{
    if (!names || !*names || text_equal_nocase(names, "all"))
        return true;
    const struct status_reply *status =
        cluster_cache_call(draft->cache, MSG_GET_STATUS, NULL, MSG_STATUS, err);
    return status &&
           refuse_if(!text_list_has(names, text_or(status->cluster_name, "")), "the name of another cluster",
                     "give that cluster's folder to drmaa_init", err);
}

static bool read_slurm_options(struct draft *draft, struct batch_request *request, struct error *err)
{
    struct job_request *job = &request->job;
    struct option_parser parser = batch_options_parser(draft->cmd.arena, request);
    if (!options_read_environment(&parser, err))
        return false;
    job->level = (struct option_level){ 0 };
    if (!options_parse(&parser, &draft->cmd.words, err))
        return error_wrap(err, SPECIFICATION);
    if (!check_options(draft, &parser, job->submission.array, request->wait,
                       job->test_only || job->help || job->version, err) ||
        !refuse_if(request->wrap, "--wrap", "set " DRMAA_REMOTE_COMMAND, err) ||
        !refuse_if(request->each, "--each", "call drmaa_run_bulk_jobs", err) ||
        !refuse_if(job->user || job->group, "--uid or --gid", "start the session as that user", err) ||
        !check_cluster(draft, job->clusters, err))
        return false;
    put_attributes(draft, &job->submission);
    if (!batch_options_finish(draft->cmd.arena, request, err))
        return false;
    lint_request(draft->cmd.arena, &parser.warnings, &job->submission.spec);
    return true;
}

/* The template's paths are read by Grid Engine's rules in Slurm's dialect too, because callers expect a
 * folder to stand for a file in it. */
static bool put_slurm_streams(const struct draft *draft, struct job_spec *spec, struct error *err)
{
    const struct attributes *attributes = draft->attributes;
    struct qsub_request job = { .qsub.dialect = DIALECT_GRID_ENGINE,
                                .submission.spec.work_dir = spec->work_dir };
    const struct job_spec *resolved = &job.submission.spec;
    put_streams(draft, &job);
    if (!qsub_resolve_paths(draft->cmd.arena, &job, spec->work_dir, err))
        return false;
    if (attributes->input)
        spec->stdin_path = resolved->stdin_path;
    if (attributes->output)
        spec->stdout_path = resolved->stdout_path;
    if (attributes->errors || job.qsub.join || (attributes->join && !spec->stderr_path))
        spec->stderr_path = resolved->stderr_path;
    return true;
}

static const struct submit_reply *send_slurm(struct draft *draft, struct error *err)
{
    struct arena *arena = draft->cmd.arena;
    const struct attributes *attributes = draft->attributes;
    struct batch_request request = { 0 };
    if (!read_slurm_options(draft, &request, err))
        return NULL;
    vector_each (variable, &attributes->variables)
        arena_push(arena, &request.job.variables, *variable);

    struct qsub_request wrapper = { 0 };
    qsub_wrap_command(arena, &wrapper, &draft->command, false);
    struct submit_request message = { request.job.submission, wrapper.script.text };
    struct job_spec *spec = &message.submission.spec;
    spec->name = text_or(spec->name, command_line_job_name(arena, attributes->command));
    /* As with --wrap, the spec has no `command`, because `rota rerun` would read that file as the script. */
    spec->arguments = attributes->arguments;
    spec->work_dir = text_or(qsub_expand_folder(arena, draft->work_dir), spec->work_dir);
    if (!context_capture_origin(&draft->cmd, spec, err) || !put_slurm_streams(draft, spec, err) ||
        !job_context_capture(arena, &request.job, &message, err) || !context_check_size(&message, err))
        return NULL;
    return client_submit(draft->cache->client, &message, arena, err);
}

/* Does what both qsubs need between reading the options and finishing the request. */
static bool prepare_qsub(struct draft *draft, const struct option_parser *parser, struct error *err)
{
    struct qsub_request *job = parser->target;
    if (!check_options(draft, parser, job->submission.array, job->wait, job->test_only || job->help, err))
        return false;
    put_streams(draft, job);
    vector_each (variable, &draft->attributes->variables)
        arena_push(draft->cmd.arena, &job->variables, *variable);
    return true;
}

/* As in Grid Engine's own library, the command is run directly unless the options say otherwise. */
static bool read_sge_options(struct draft *draft, struct sge_request *request, struct option_parser *parser,
                             struct error *err)
{
    request->binary = request->without_shell = request->runs_directly_by_default = true;
    *parser = sge_request_parser(draft->cmd.arena, request, false);
    return sge_request_read(parser, &draft->cmd.words, err) || error_wrap(err, SPECIFICATION);
}

static const struct submit_reply *send_sge(struct draft *draft, struct error *err)
{
    struct arena *arena = draft->cmd.arena;
    struct sge_request request = { 0 };
    struct option_parser parser;
    if (!read_sge_options(draft, &request, &parser, err))
        return NULL;
    if (!request.binary) {
        /* With -b n the command is a script, so the options are read again after its directives. */
        const char *folder =
            qsub_expand_folder(arena, text_or(draft->work_dir, text_or(request.job.work_dir, ".")));
        request = (struct sge_request){ .job.marker = request.job.marker };
        if (!qsub_load_script(arena, context_path_under(arena, folder, draft->attributes->command),
                              &request.job, err) ||
            !read_sge_options(draft, &request, &parser, err))
            return NULL;
    }
    if (!refuse_if(maybe_or(request.at_once, false), "-now y", "let the job queue", err) ||
        !refuse_if(request.inherit || maybe_or(request.with_terminal, false), "-inherit or -pty",
                   "they are options of qrsh", err) ||
        !prepare_qsub(draft, &parser, err) ||
        !sge_request_finish(&draft->cmd, draft->cache, &request, &draft->command, err))
        return NULL;
    put_attributes(draft, &request.job.submission);
    return qsub_send(draft->cache, &request.job, err);
}

static const struct submit_reply *send_pbs(struct draft *draft, const char **server, struct error *err)
{
    struct pbs_request request = { 0 };
    struct option_parser parser = pbs_request_parser(draft->cmd.arena, &request, false);
    if (!pbs_request_read(&parser, &draft->cmd.words, err)) {
        error_prefix(err, SPECIFICATION);
        return NULL;
    }
    if (!refuse_if(request.interactive, "-I", "a DRMAA job has no terminal", err) ||
        !prepare_qsub(draft, &parser, err))
        return NULL;
    qsub_wrap_command(draft->cmd.arena, &request.job, &draft->command, false);
    if (!pbs_request_finish(&draft->cmd, draft->cache, &request, &draft->command, err))
        return NULL;
    put_attributes(draft, &request.job.submission);
    *server = request.job.qsub.server;
    return qsub_send(draft->cache, &request.job, err);
}

static bool read_category(struct draft *draft, struct error *err)
{
    struct arena *arena = draft->cmd.arena;
    const char *category = draft->attributes->category;
    if (!category)
        return true;
    const char *variable = arena_printf(arena, CATEGORY_PREFIX "%s", category), *options = getenv(variable);
    if (!options)
        arena_push(
            arena, &draft->warnings,
            arena_printf(arena, "the job category has no effect, because %.100s is not set", variable));
    return native_split(arena, options, &draft->cmd.words, err) || error_wrap(err, "%.100s", variable);
}

static bool check_attributes(struct draft *draft, struct error *err)
{
    const struct attributes *attributes = draft->attributes;
    const char *const paths[] = { attributes->work_dir, attributes->input, attributes->output,
                                  attributes->errors };
    for (size_t i = 0; !draft->tasks && i < COUNT_OF(paths); i++) {
        if (paths[i] && strstr(paths[i], DRMAA_PLACEHOLDER_INCR))
            return error_set(err, ERR_INVALID,
                             "only a bulk job has an index; take " DRMAA_PLACEHOLDER_INCR " out of %.200s",
                             paths[i]);
    }
    if (attributes->soft_wall_limit || attributes->soft_run_limit)
        arena_push(draft->cmd.arena, &draft->warnings,
                   "a soft time limit has no effect; set " DRMAA_WCT_HLIMIT);
    return attributes->command ||
           error_set(err, ERR_INVALID, "the template has no command; set " DRMAA_REMOTE_COMMAND);
}

bool submission_send(struct cluster_cache *cache, const struct attributes *attributes,
                     const struct range *tasks, struct submitted *submitted, struct error *err)
{
    struct arena *arena = cache->arena;
    struct draft draft = { { .name = "drmaa", .arena = arena }, cache, attributes, tasks };
    *submitted = (struct submitted){ 0 };
    if (!check_attributes(&draft, err) || !read_category(&draft, err))
        return false;
    if (!native_split(arena, attributes->native, &draft.cmd.words, err) ||
        !native_choose_dialect(&draft.cmd, cache, &submitted->dialect, err))
        return error_wrap(err, SPECIFICATION);
    arena_push(arena, &draft.command, attributes->command);
    vector_each (argument, &attributes->arguments)
        arena_push(arena, &draft.command, *argument);
    draft.work_dir = attributes->work_dir ? expand_folder(&draft, attributes->work_dir) : NULL;

    const struct submit_reply *reply = submitted->dialect == DIALECT_SLURM ? send_slurm(&draft, err)
                                       : submitted->dialect == DIALECT_PBS
                                           ? send_pbs(&draft, &submitted->server, err)
                                           : send_sge(&draft, err);
    if (reply)
        submitted->id = reply->id;
    return reply;
}
