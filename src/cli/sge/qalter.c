/* Grid Engine's qalter, which changes jobs with the options of qsub. */
#include "cli/common/context.h"
#include "cli/common/show.h"
#include "cli/qsub/alter.h"
#include "cli/qsub/output_paths.h"
#include "cli/sge/request.h"

#include <string.h>
#include <unistd.h>

/* The words with which qalter reports the change that each option makes, in the order in which they are
 * printed. */
static const struct {
    const char *options, *words;
} parts[] = {
    { "h", "hold" },
    { "a", "start time" },
    { "A", "account" },
    { "P", "project" },
    { "cwd,wd", "working directory" },
    { "e", "stderr path list" },
    { "i", "stdin path list" },
    { "j", "output merge behaviour" },
    { "l", "hard resource list" },
    { "m", "mail options" },
    { "M", "mail list" },
    { "notify", "notify behaviour" },
    { "N", "job name" },
    { "hold_jid", "job id hold list" },
    { "hold_jid_ad", "job id hold array list" },
    { "o", "stdout path list" },
    { "pe", "parallel environment" },
    { "pe", "slot range" },
    { "q", "hard queue list" },
    { "r", "restart behaviour" },
    { "S", "shell list" },
    { "ac,dc,sc", "context" },
    { "tc", "task concurrency" },
};

static bool used(const struct option_parser *parser, const char *options)
{
    vector_each (name, &parser->names_used) {
        if (text_list_has(options, *name))
            return true;
    }
    return false;
}

/* In qsub, an option adds to these lists. In qalter, the option replaces the list. */
static void forget_replaced(const struct qsub_spec *typed, struct qsub_spec *qsub)
{
    if (typed->resources.count)
        qsub->resources = (string_vector){ 0 };
    if (typed->soft_resources.count)
        qsub->soft_resources = (string_vector){ 0 };
    qsub->queues = typed->queues ? NULL : qsub->queues;
    qsub->predecessors = typed->predecessors ? NULL : qsub->predecessors;
    qsub->array_predecessors = typed->array_predecessors ? NULL : qsub->array_predecessors;
}

static bool rework_resources(struct cluster_cache *cache, struct qsub_request *request, struct error *err)
{
    struct job_spec *spec = &request->submission.spec;
    const char *partition = spec->partition;
    if (!sge_resolve_resources(cache, request, err))
        return false;
    /* Without -q, the job stays in the queue that qsub found for it. */
    spec->partition = request->qsub.queues ? spec->partition : partition;
    return true;
}

static bool rework_paths(struct arena *arena, struct qsub_request *request, struct error *err)
{
    struct job_spec *spec = &request->submission.spec;
    AUTO_FREE char *here = getcwd(NULL, 0);
    if (request->work_dir) {
        spec->work_dir =
            arena_strdup(arena, context_path_under(arena, text_or(here, "/"),
                                                   qsub_expand_folder(arena, request->work_dir)));
        request->qsub.chose_work_dir = true;
    }
    return qsub_resolve_paths(arena, request, spec->work_dir, err);
}

static bool plan(const struct invocation *cmd, struct cluster_cache *cache, const struct sge_request *typed,
                 const struct selector *family, struct planned_action *action, struct error *err)
{
    const struct job *job = family->jobs.items;
    struct sge_request request = { 0 };
    struct option_parser parser = sge_request_parser(cmd->arena, &request, true);
    alter_start(cmd->arena, job, &request.job);
    forget_replaced(&typed->job.qsub, &request.job.qsub);
    if (!options_parse(&parser, &cmd->words, err))
        return false;
    bool resources = used(&parser, "l,q,pe"), paths = used(&parser, "cwd,wd,o,e,i,j");
    bool holds = used(&parser, "hold_jid,hold_jid_ad");
    if (((resources || paths) && !alter_check_dialect(job, DIALECT_GRID_ENGINE, err)) ||
        (resources && !rework_resources(cache, &request.job, err)) ||
        (paths && !rework_paths(cmd->arena, &request.job, err)) ||
        (holds && !sge_resolve_holds(cache, &request.job, family->ref.id, err)))
        return false;
    action->commands[0] =
        alter_finish(cmd->arena, job, &request.job, holds ? &request.job.submission.dependency : NULL);
    const char *kinds = request.holds;
    enum job_verb verb = !kinds || strpbrk(kinds, "UOSn") ? VERB_RELEASE
                         : strpbrk(kinds, "os")           ? VERB_HOLD
                                                          : VERB_USER_HOLD;
    action->commands[1] = kinds ? job_actions_plain(cmd->arena, verb) : NULL;
    return true;
}

/* A selector that has found no job gets a failed action with no id. */
static action_vector plan_all(const struct invocation *cmd, struct cluster_cache *cache,
                              const struct sge_request *typed, const selector_vector *selectors)
{
    action_vector actions = { 0 };
    vector_each (selector, selectors) {
        selector_vector families = selectors_by_family(cmd->arena, selector);
        if (!families.count) {
            const char *text = arena_printf(cmd->arena, "job \"%s\" does not exist", selector->written);
            arena_push(cmd->arena, &actions,
                       (struct planned_action){ .outcome = { .code = ERR_NO_JOB, .text = text } });
        }
        vector_each (family, &families) {
            struct planned_action action = { family->ref };
            struct error err;
            if (!plan(cmd, cache, typed, family, &action, &err))
                job_actions_fail(cmd->arena, &action, &err);
            arena_push(cmd->arena, &actions, action);
        }
    }
    return actions;
}

static void report(struct arena *arena, const struct option_parser *parser, uint64_t id)
{
    const struct qsub_request *typed = parser->target;
    if (used(parser, "p"))
        printf("%s sets scheduling priority of job %" PRIu64 " to %d\n", sge_user_at_host(arena), id,
               typed->qsub.priority);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (used(parser, parts[i].options))
            printf("modified %s of job %" PRIu64 "\n", parts[i].words, id);
    }
}

int sge_qalter(struct invocation *cmd, struct cluster_cache *cache)
{
    struct sge_request typed = { 0 };
    struct option_parser parser = sge_request_parser(cmd->arena, &typed, true);
    struct error err;
    int status = 0;
    if (!sge_parse(cmd, &parser, "[OPTION]... JOB...", "Change jobs, with the options of Grid Engine's qsub.",
                   &status))
        return status;
    if (typed.holds && (!*typed.holds || typed.holds[strspn(typed.holds, "uosUOSn")]))
        return show_failure(1, "error: invalid option argument \"-h %.20s\"; give u, o, s, U, O, S or n",
                            typed.holds);
    selector_vector selectors = { 0 };
    vector_each (operand, &parser.operands)
        sge_read_selectors(cmd->arena, *operand, &selectors);
    if (!selectors.count)
        return show_failure(1, "error: no job is named; put its id after the options");
    if (!selectors_find(cache, &selectors,
                        (struct selector_scope){ REACH_LIVE, { &(uint32_t){ getuid() }, 1 } }, &err))
        return sge_fail(cmd, &err);
    action_vector actions = plan_all(cmd, cache, &typed, &selectors);
    job_actions_send(cache, &actions);
    vector_each (action, &actions) {
        if (selectors_check_outcome(&action->outcome, &err))
            report(cmd->arena, &parser, action->ref.id);
        else
            show_line(stdout, "denied: %s", action->ref.id ? sge_error_text(cmd->arena, &err) : err.text);
        status |= action->outcome.code != ERR_NONE;
    }
    return status;
}
