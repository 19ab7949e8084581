#include "cli/pbs/request.h"

#include "cli/common/context.h"
#include "cli/common/directives.h"
#include "cli/qsub/output_paths.h"

#include <string.h>
#include <unistd.h>

static bool read_script(struct option_parser *parser, struct error *err)
{
    struct qsub_request *job = parser->target;
    struct directive_rules rules = { text_or(job->marker, text_or(getenv("PBS_DPREFIX"), PBS_MARKER)),
                                     .path_options = "-o,-e,-d,-w", .path_variables = PBS_PATH_VARIABLES };
    if (!job->script.name || !*rules.marker)
        return true;
    directives_warn_of_other_schedulers(&job->script, rules.marker, NULL, parser);
    return directives_apply(&job->script, &rules, parser, err);
}

bool pbs_request_read(struct option_parser *parser, const string_vector *words, struct error *err)
{
    struct qsub_request *job = parser->target;
    if (!read_script(parser, err) || !options_parse(parser, words, err))
        return false;
    vector_each (warning, &parser->warnings)
        arena_push(parser->arena, &job->warnings, *warning);
    return true;
}

/* Appends the conditions of text such as "afterok:12.server:13[]". Torque's conditions on whole arrays
 * have names that end in "array". */
static bool add_conditions(struct arena *arena, const char *text, struct dependency *dependency,
                           struct error *err)
{
    static const struct {
        const char *names;
        enum condition_kind kind;
    } kinds[] = {
        { "after,afterstartarray", CONDITION_AFTER },
        { "afterok,afterokarray", CONDITION_AFTER_OK },
        { "afternotok,afternotokarray", CONDITION_AFTER_NOT_OK },
        { "afterany,afteranyarray", CONDITION_AFTER_ANY },
    };
    string_vector words = text_split(arena, text, ":");
    size_t row = 0;
    while (words.count > 1 && row < COUNT_OF(kinds) && !text_list_has(kinds[row].names, words.items[0]))
        row++;
    if (words.count < 2 || row == COUNT_OF(kinds))
        return error_set(err, ERR_SYNTAX,
                         "illegal -W value \"depend=%.60s\"; give after, afterok, afternotok or afterany, a "
                         "colon and the earlier job's id",
                         text);
    for (size_t i = 1; i < words.count; i++) {
        struct selector selector;
        uint32_t task = 0;
        if (!pbs_read_id(arena, words.items[i], &selector) ||
            (selector.ref.tasks && !number_parse_u32(selector.ref.tasks, &task)))
            return error_set(err, ERR_SYNTAX,
                             "illegal -W value: \"%.60s\" is no job's id; write 12, 12[] or 12[3]",
                             words.items[i]);
        arena_push(
            arena, &dependency->conditions,
            (struct condition){ kinds[row].kind, selector.ref.id, { selector.ref.tasks != NULL, task } });
    }
    return true;
}

bool pbs_resolve_dependency(struct arena *arena, struct qsub_request *request, struct error *err)
{
    string_vector items = text_split(arena, request->qsub.predecessors, ",");
    request->submission.dependency = (struct dependency){ 0 };
    vector_each (item, &items) {
        if (!add_conditions(arena, *item, &request->submission.dependency, err))
            return false;
    }
    return true;
}

/* The output files go to the folder where qsub was run, unless the job was given a working folder of its
 * own. */
bool pbs_resolve_paths(struct arena *arena, struct qsub_request *request, struct error *err)
{
    const struct job_spec *spec = &request->submission.spec;
    return qsub_resolve_paths(arena, request,
                              request->qsub.chose_work_dir ? spec->work_dir : spec->submit_dir, err);
}

/* Torque's -d and -w may use $PBS_O_WORKDIR, which is otherwise set only inside the job. */
static const char *work_dir_of(struct arena *arena, const char *written)
{
    const char *rest = written ? text_after(written, "$PBS_O_WORKDIR") : NULL;
    return rest ? arena_printf(arena, ".%s", rest) : qsub_expand_folder(arena, written);
}

bool pbs_request_finish(const struct invocation *cmd, struct cluster_cache *cache,
                        struct pbs_request *request, const string_vector *operands, struct error *err)
{
    struct arena *arena = cmd->arena;
    struct qsub_request *job = &request->job;
    struct job_spec *spec = &job->submission.spec;
    spec->kind = request->interactive ? JOB_ATTENDED : JOB_BATCH;
    spec->command = operands->count && !text_equal(operands->items[0], "-") ? operands->items[0] : "STDIN";
    spec->name = text_or(spec->name, basename(spec->command));
    spec->arguments = text_split(arena, request->arguments, " \t");
    for (size_t i = 1; i < operands->count; i++)
        arena_push(arena, &spec->arguments, operands->items[i]);
    /* PBS deletes a job whose dependency can never be met. */
    spec->cancel_if_stranded = maybe_of(true);
    job->qsub.server = pbs_server(cache);
    if (request->interactive)
        environment_inherit(arena, &job->variables, "TERM");
    arena_push(arena, &job->variables, "PBS_O_SYSTEM=Linux");
    if (!pbs_resolve_resources(cache, job, err) || !pbs_resolve_dependency(arena, job, err))
        return false;
    spec->work_dir = work_dir_of(arena, job->work_dir);
    if (!qsub_capture(cmd, job, "PBS_O_", err))
        return false;
    job->context.umask = (uint32_t)maybe_or(request->umask, job->context.umask);
    return pbs_resolve_paths(arena, job, err);
}
