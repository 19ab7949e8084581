#include "cli/sge/request.h"

#include "cli/common/directives.h"
#include "cli/common/show.h"
#include "cli/qsub/output_paths.h"
#include "model/command_line.h"

#include <string.h>
#include <unistd.h>

enum {
    MAX_OPTION_FILES = 64
};

/* Reads the files that -@ has named so far, and any files that those files name. */
static bool read_named_files(struct option_parser *parser, struct error *err)
{
    string_vector *files = &((struct sge_request *)parser->target)->option_files;
    size_t bytes_read = 0;
    for (size_t i = 0; i < files->count; i++) {
        if (i == MAX_OPTION_FILES)
            return error_set(err, ERR_INVALID,
                             "the files of -@ name one another without end; take -@ out of %s",
                             files->items[i]);
        if (!sge_read_option_file(parser, files->items[i], false, &bytes_read, err))
            return false;
    }
    *files = (string_vector){ 0 };
    return true;
}

static bool read_default_requests(struct option_parser *parser, struct error *err)
{
    AUTO_FREE char *here = getcwd(NULL, 0);
    string_vector paths = sge_default_files(parser->arena, "sge_request");
    if (!text_equal(here, getenv("HOME")))
        arena_push(parser->arena, &paths, ".sge_request");
    vector_each (path, &paths) {
        if (!sge_read_option_file(parser, *path, true, &(size_t){ 0 }, err) || !read_named_files(parser, err))
            return false;
    }
    return true;
}

/* Applies one source of options: the directives, or the command line. A later source's queues replace the
 * earlier queues, while its -l and -v add to the earlier ones. */
static bool apply_level(struct option_parser *parser, const struct directive_rules *rules,
                        const string_vector *words, struct error *err)
{
    struct sge_request *request = parser->target;
    const char *earlier_queues = request->job.qsub.queues;
    size_t names_before = parser->names_used.count;
    request->job.qsub.queues = NULL;
    request->soft = false;
    if (!(rules ? directives_apply(&request->job.script, rules, parser, err)
                : options_parse(parser, words, err)) ||
        !read_named_files(parser, err))
        return false;
    for (size_t i = names_before; i < parser->names_used.count; i++)
        earlier_queues = text_equal(parser->names_used.items[i], "clear") ? NULL : earlier_queues;
    request->job.qsub.queues = text_or(request->job.qsub.queues, earlier_queues);
    return true;
}

bool sge_request_read(struct option_parser *parser, const string_vector *words, struct error *err)
{
    struct sge_request *request = parser->target;
    struct directive_rules rules = { text_or(request->job.marker, SGE_MARKER), .anywhere = true,
                                     .path_options = "-o,-e,-i,-wd", .path_variables = SGE_PATH_VARIABLES };
    bool has_directives = request->job.script.name && *rules.marker;
    if (!read_default_requests(parser, err) || (has_directives && !apply_level(parser, &rules, NULL, err)) ||
        !apply_level(parser, NULL, words, err))
        return false;
    if (has_directives)
        directives_warn_of_other_schedulers(&request->job.script, rules.marker, NULL, parser);
    vector_each (warning, &parser->warnings)
        arena_push(parser->arena, &request->job.warnings, *warning);
    return true;
}

/* Whether each task of this job's array has a counterpart in the other job's array. */
static bool pairs_with(const struct qsub_spec *own, const struct job *other)
{
    const struct qsub_spec *theirs = other->spec->qsub;
    return !theirs || (theirs->first_task == own->first_task && theirs->task_step == own->task_step);
}

static bool add_holds(struct cluster_cache *cache, struct qsub_request *request, const char *list,
                      bool by_task, uint64_t own_id, struct error *err)
{
    selector_vector selectors = { 0 };
    u32_vector own_user = { &(uint32_t){ request->submission.spec.uid }, 1 };
    sge_read_selectors(cache->arena, list, &selectors);
    if (!selectors_find(cache, &selectors, (struct selector_scope){ REACH_LIVE, own_user }, err))
        return false;
    vector_each (selector, &selectors) {
        for (size_t index = 0; index < selector->jobs.count;) {
            const struct job *job = qsub_next_family(&selector->jobs, &index).items;
            if (by_task && !(job->array_id && request->qsub.task_step))
                return error_set(err, ERR_INVALID,
                                 "Can only specify \"-hold_jid_ad\" option with an array job (using \"-t\" "
                                 "option); use -hold_jid");
            bool paired = by_task && pairs_with(&request->qsub, job);
            if (job_family(job) != own_id)
                arena_push(cache->arena, &request->submission.dependency.conditions,
                           (struct condition){ paired ? CONDITION_AFTER_CORR : CONDITION_AFTER_ANY,
                                               job_family(job), .any_outcome = paired });
        }
    }
    return true;
}

bool sge_resolve_holds(struct cluster_cache *cache, struct qsub_request *request, uint64_t own_id,
                       struct error *err)
{
    request->submission.dependency = (struct dependency){ 0 };
    return cache->offline || (add_holds(cache, request, request->qsub.predecessors, false, own_id, err) &&
                              add_holds(cache, request, request->qsub.array_predecessors, true, own_id, err));
}

static const char *default_name(struct arena *arena, const struct sge_request *request, const char *command)
{
    if (request->binary)
        return command_line_job_name(arena, command);
    return *basename(command) ? basename(command) : "STDIN";
}

bool sge_request_finish(const struct invocation *cmd, struct cluster_cache *cache,
                        struct sge_request *request, const string_vector *operands, struct error *err)
{
    struct qsub_request *job = &request->job;
    struct job_spec *spec = &job->submission.spec;
    if (request->binary && spec->kind == JOB_BATCH) {
        if (!operands->count)
            return error_set(err, ERR_INVALID, "command required for a binary job; put it after the options");
        qsub_wrap_command(cmd->arena, job, operands, !request->without_shell);
    }
    spec->uid = getuid();
    spec->command = operands->count && !text_equal(operands->items[0], "-") ? operands->items[0] : "STDIN";
    spec->name = text_or(spec->name, default_name(cmd->arena, request, spec->command));
    spec->work_dir = qsub_expand_folder(cmd->arena, job->work_dir);
    for (size_t i = 1; i < operands->count; i++)
        arena_push(cmd->arena, &spec->arguments, operands->items[i]);
    return sge_resolve_resources(cache, job, err) && sge_resolve_holds(cache, job, 0, err) &&
           qsub_capture(cmd, job, "SGE_O_", err) && qsub_resolve_paths(cmd->arena, job, spec->work_dir, err);
}

int sge_request_refuse(const struct invocation *cmd, const struct error *err)
{
    if (err->code == ERR_SYNTAX || err->code == ERR_UNSUPPORTED)
        return show_failure(1, "%s: ERROR! %s", cmd->name, err->text);
    bool fits_nowhere =
        err->code >= ERR_NO_FIT && err->code <= ERR_LICENSE && !text_after(err->text, "unknown resource");
    show_failure(1, "Unable to run job: %s%s", fits_nowhere ? "error: no suitable queues: " : "",
                 sge_error_text(cmd->arena, err));
    return show_failure(1, "Exiting.");
}
