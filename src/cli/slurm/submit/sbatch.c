/* sbatch submits a script. It runs once for every job, so its common path avoids slow work such as looking up
 * a user or loading a time zone. */
#include "cli/slurm/submit/sbatch.h"

#include "base/text.h"
#include "cli/common/context.h"
#include "cli/common/lint.h"
#include "cli/slurm/cluster_choice.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/submit/batch_parts.h"
#include "cli/slurm/submit/become_user.h"
#include "cli/slurm/submit/each.h"
#include "cli/slurm/submit/job_context.h"
#include "cli/slurm/submit/signal_lint.h"
#include "cli/slurm/submit/verbose.h"
#include "cli/slurm/submit/warnings.h"
#include "os/root_paths.h"

static int fail_to_submit(const struct invocation *cmd, const struct error *err)
{
    return command_fail(cmd, warnings_error_status(), "Batch job submission failed: %s",
                        slurm_error_text(cmd->arena, err->code, err->text));
}

/* With --uid, root may submit a script of its own that the user cannot read. Any other script is opened as
 * the user. */
static bool load_script(struct arena *arena, const struct batch_request *typed, const string_vector *operands,
                        struct batch_script *source, bool *is_user, struct error *err)
{
    struct job_request owner = typed->job;
    *is_user = owner.user && operands->count && !text_equal(operands->items[0], "/dev/stdin") &&
               !root_controls_path(arena, operands->items[0]);
    return (!*is_user || become_user_for_reading(arena, &owner, err)) &&
           batch_script_load(arena, typed->wrap, operands, source, err);
}

/* If the process has already switched to the user of --uid, `owner` holds the --uid and --gid that it used.
 * Otherwise `owner` is NULL. */
static bool read_options(const struct invocation *cmd, struct batch_parts *parts,
                         const string_vector *operands, const struct job_request *owner,
                         struct option_parser *parser, struct error *err)
{
    struct batch_request *request = parser->target;
    if (!batch_parts_read(parts, 0, parser, err))
        return false;
    /* The command line's --uid and --gid are already in force, so they are not applied again. A --gid from
     * the user's own script is left in the request, and is refused below. */
    if (owner)
        request->job.user = NULL;
    if (owner && owner->group)
        request->job.group = NULL;
    if (!become_user_for_reading(cmd->arena, &request->job, err))
        return false;

    struct job_spec *spec = &request->job.submission.spec;
    for (size_t i = 1; i < operands->count; i++)
        arena_push(cmd->arena, &spec->arguments, operands->items[i]);
    if (!batch_options_finish(cmd->arena, request, err))
        return false;
    verbose_list_options(cmd, parser);
    lint_request(cmd->arena, &parser->warnings, spec);
    signal_lint(cmd->arena, parts->script, spec);
    return true;
}

static bool compose(const struct invocation *cmd, const struct job_request *request,
                    const struct batch_script *source, struct submit_request *message, struct error *err)
{
    *message = (struct submit_request){ .submission = request->submission,
                                        .script = source->script.text,
                                        .test_only = request->test_only };
    struct job_spec *spec = &message->submission.spec;
    if (!context_capture_origin(cmd, spec, err))
        return false;
    spec->name = text_or(spec->name, source->default_job_name);
    spec->command = source->path ? context_path_under(cmd->arena, spec->submit_dir, source->path) : NULL;
    return job_context_capture(cmd->arena, request, message, err) && context_check_size(message, err);
}

static void print_id(const struct batch_request *request, const struct submit_reply *reply)
{
    printf("%s%" PRIu64, request->parsable ? "" : "Submitted batch job ", reply->id);
    if (request->job.clusters)
        printf("%s%s", request->parsable ? ";" : " on cluster ", text_or(reply->cluster_name, ""));
    putchar('\n');
}

static int await_end(const struct invocation *cmd, struct client *client, uint64_t id)
{
    /* The id is flushed now, because whoever started sbatch may want it while the job runs. */
    fflush(stdout);
    struct error err;
    uint32_t status;
    if (!client_wait(client, id, &status, &err))
        return command_fail(cmd, warnings_error_status(), "cannot wait for job %" PRIu64 ": %s", id,
                            err.text);
    return (int)status;
}

int sbatch_submit(const struct invocation *cmd, const struct batch_request *request,
                  struct submit_request *message)
{
    struct error err;
    AUTO_CLIENT struct client *client =
        become_user_return_to_root(message, &err) ? cluster_choice_open(request->job.clusters, &err) : NULL;
    const struct submit_reply *reply = client ? client_submit(client, message, cmd->arena, &err) : NULL;
    if (!reply)
        return fail_to_submit(cmd, &err);
    warnings_print(cmd, &request->job, &message->submission.spec.warnings);
    warnings_print(cmd, &request->job, &reply->warnings);
    if (message->test_only) {
        if (reply->trial && !request->job.quiet)
            warnings_trial(cmd, reply->id, reply->trial);
        return 0;
    }
    if (!request->job.quiet)
        print_id(request, reply);
    return request->wait ? await_end(cmd, client, reply->id) : 0;
}

/* Reads the command lines of all the parts into one request, for the options that say where the script is. */
static bool read_command_line(const struct invocation *cmd, struct option_parser *parser, word_lists *parts,
                              struct error *err)
{
    if (!het_options_split(parser, &cmd->words, false, parts, err))
        return false;
    vector_each (words, parts) {
        ((struct batch_request *)parser->target)->job.level = (struct option_level){ 0 };
        if (!options_parse(parser, words, err))
            return false;
    }
    return true;
}

int sbatch_main(struct invocation *cmd)
{
    /* The command line is read twice: first to find the script, and again to override its directives. */
    struct error err;
    struct batch_request first = { 0 }, request = { 0 };
    struct option_parser parser = batch_options_parser(cmd->arena, &first);
    struct batch_script source;
    struct batch_parts parts = { &source.script, .reads_environment = true };
    if (!read_command_line(cmd, &parser, &parts.words, &err))
        return warnings_bad_request(cmd, &err);
    if (first.job.help)
        return command_help(
            cmd, "[OPTION]... [: [OPTION]...]... [SCRIPT [ARGUMENT]...]",
            "Queue a script, from stdin if none is named. Its #SBATCH lines give options too.", &parser);
    if (first.job.version)
        return slurm_print_version();

    request.ignore_pbs = first.ignore_pbs || getenv("SBATCH_IGNORE_PBS");
    struct option_parser reader = batch_options_parser(cmd->arena, &request);
    struct submit_request message;
    bool is_user;
    if (!load_script(cmd->arena, &first, &parser.operands, &source, &is_user, &err) ||
        !read_options(cmd, &parts, &parser.operands, is_user ? &first.job : NULL, &reader, &err) ||
        !compose(cmd, &request.job, &source, &message, &err) ||
        (request.each && !each_read(cmd->arena, request.each, &message, &err)) ||
        !each_make_array(cmd->arena, &message, &err) ||
        !batch_parts_add_later(&parts, &reader, &message, &err))
        return warnings_bad_request(cmd, &err);
    return sbatch_submit(cmd, &request, &message);
}
