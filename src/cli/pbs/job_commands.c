/* PBS's qdel, qhold, qrls, qsig and qalter. Each of these commands prints nothing when it succeeds. */
#include "base/signal_name.h"
#include "cli/pbs/job_rows.h"
#include "cli/pbs/request.h"
#include "cli/qsub/alter.h"

#include <string.h>
#include <unistd.h>

struct request {
    const char *tasks, *holds, *signal;
    bool ended_too;
};

#define SETS(member) OPTION_SETS(request, member)

/* clang-format off */
static const struct option_def qdel_options[] = {
    { NULL, 't', "INDICES", SETS(tasks), .help = "only these tasks of an array" },
    { NULL, 'W', "force", IGNORED("a job on a node that is lost ends without it") },
    { NULL, 'p', IGNORED("a job on a node that is lost ends without it") },
    { NULL, 'm', "TEXT", IGNORED("mail carries no comment") },
    { NULL, 'x', SETS(ended_too), .help = "pass over jobs that have ended; their history is kept" },
};

static const struct option_def hold_options[] = {
    { NULL, 't', "INDICES", SETS(tasks), .help = "only these tasks of an array" },
    { NULL, 'h', "u|o|s", SETS(holds), .help = "the kind of hold: only an operator can lift o and s" },
};

static const struct option_def qsig_options[] = {
    { NULL, 's', "SIGNAL", SETS(signal), .help = "send this and not SIGTERM; or suspend, or resume" },
};
/* clang-format on */

/* Works out the commands for one job or array, which is live. `parser` has read the command's options. */
typedef bool action_planner(const struct invocation *cmd, struct cluster_cache *cache,
                            const struct option_parser *parser, const struct selector *selector,
                            struct planned_action *action, struct error *err);

/* Finds the jobs for Torque's `qdel all`, which never reaches other users' jobs, even for an operator. */
static bool name_own_jobs(struct cluster_cache *cache, string_vector *ids, struct error *err)
{
    pbs_row_vector rows = { 0 };
    struct job_filter filter = { 0 };
    arena_push(cache->arena, &filter.uids, getuid());
    *ids = (string_vector){ 0 };
    if (!pbs_rows_list(cache, filter, false, false, &rows, err))
        return false;
    vector_each (row, &rows)
        arena_push(cache->arena, ids, row->id);
    return true;
}

static int for_each_job(struct invocation *cmd, struct cluster_cache *cache, struct option_parser parser,
                        const char *summary, action_planner *plan)
{
    struct error err;
    selector_vector selectors = { 0 };
    int status = 0;
    if (!pbs_parse(cmd, &parser, "[OPTION]... JOB...", summary, &status))
        return status;
    command_advise_all(cmd, &parser.warnings);
    if (!parser.operands.count)
        error_fill(&err, ERR_SYNTAX, "no job is named; `qstat` lists their ids");
    bool deletes = text_equal(cmd->name, "qdel");
    bool all = deletes && parser.operands.count == 1 && text_equal_nocase(parser.operands.items[0], "all");
    bool may_have_ended = all || (deletes && ((const struct request *)parser.target)->ended_too);
    if (!parser.operands.count || (all && !name_own_jobs(cache, &parser.operands, &err)) ||
        (parser.operands.count && !pbs_find(cache, &parser.operands, &selectors, &err)))
        return pbs_fail(cmd, &err);
    action_vector actions = { 0 };
    vector_each (selector, &selectors) {
        struct planned_action action = { selector->ref };
        if (!pbs_check_found(cache, selector, false, &err) ||
            !plan(cmd, cache, &parser, selector, &action, &err))
            job_actions_fail(cmd->arena, &action, &err);
        arena_push(cmd->arena, &actions, action);
    }
    job_actions_send(cache, &actions);
    vector_each (action, &actions) {
        if (!selectors_check_outcome(&action->outcome, &err) &&
            !(may_have_ended && err.code == ERR_JOB_ENDED))
            status = pbs_fail(cmd, &err);
    }
    return status;
}

static enum job_verb hold_verb(const char *kinds)
{
    return strchr(kinds, 'n') ? VERB_RELEASE : strpbrk(kinds, "os") ? VERB_HOLD : VERB_USER_HOLD;
}

static bool plan_order(const struct invocation *cmd, struct cluster_cache *cache,
                       const struct option_parser *parser, const struct selector *selector,
                       struct planned_action *action, struct error *err)
{
    (void)cache, (void)err;
    const struct request *request = parser->target;
    enum job_verb verb = text_equal(cmd->name, "qdel")   ? VERB_CANCEL
                         : text_equal(cmd->name, "qrls") ? VERB_RELEASE
                                                         : hold_verb(text_or(request->holds, "u"));
    action->ref.tasks = text_or(request->tasks, selector->ref.tasks);
    action->commands[0] = job_actions_plain(cmd->arena, verb);
    return true;
}

static bool plan_signal(const struct invocation *cmd, struct cluster_cache *cache,
                        const struct option_parser *parser, const struct selector *selector,
                        struct planned_action *action, struct error *err)
{
    (void)cache, (void)selector;
    const char *name = text_or(((const struct request *)parser->target)->signal, "TERM");
    struct job_command *command = arena_new(cmd->arena, struct job_command);
    command->verb = text_equal(name, "suspend")  ? VERB_SUSPEND
                    : text_equal(name, "resume") ? VERB_RESUME
                                                 : VERB_SIGNAL;
    command->scope = SIGNAL_EVERYTHING;
    action->commands[0] = command;
    return command->verb != VERB_SIGNAL || signal_name_parse(name, &command->signal, err);
}

static bool plan_change(const struct invocation *cmd, struct cluster_cache *cache,
                        const struct option_parser *first, const struct selector *selector,
                        struct planned_action *action, struct error *err)
{
    const struct qsub_request *typed = first->target;
    const struct job *job = selector->jobs.items;
    while (job_state_is_final(job->state))
        job++;
    struct pbs_request request = { 0 };
    struct option_parser parser = pbs_request_parser(cmd->arena, &request, true);
    alter_start(cmd->arena, job, &request.job);
    bool resources = typed->qsub.resources.count, depends = typed->qsub.predecessors;
    bool paths = typed->qsub.stdout_path || typed->qsub.stderr_path || typed->qsub.join;
    if (typed->work_dir)
        return error_set(err, ERR_UNSUPPORTED,
                         "a job's folder cannot be changed here; use `scontrol update`");
    if (!options_parse(&parser, &cmd->words, err) ||
        ((resources || paths) && !alter_check_dialect(job, DIALECT_PBS, err)) ||
        (resources && !pbs_resolve_resources(cache, &request.job, err)) ||
        (paths && !pbs_resolve_paths(cmd->arena, &request.job, err)) ||
        (depends && !pbs_resolve_dependency(cmd->arena, &request.job, err)))
        return false;
    action->commands[0] =
        alter_finish(cmd->arena, job, &request.job, depends ? &request.job.submission.dependency : NULL);
    action->commands[1] = request.holds ? job_actions_plain(cmd->arena, hold_verb(request.holds)) : NULL;
    return true;
}

#define PARSER(options) \
    pbs_parser(cmd->arena, &(struct option_table)OPTION_TABLE(options), &(struct request){ 0 })

int pbs_qdel(struct invocation *cmd, struct cluster_cache *cache)
{
    return for_each_job(cmd, cache, PARSER(qdel_options), "Cancel jobs.", plan_order);
}

int pbs_qhold(struct invocation *cmd, struct cluster_cache *cache)
{
    return for_each_job(cmd, cache, PARSER(hold_options), "Keep jobs from starting.", plan_order);
}

int pbs_qrls(struct invocation *cmd, struct cluster_cache *cache)
{
    return for_each_job(cmd, cache, PARSER(hold_options), "Let held jobs start.", plan_order);
}

int qsig_main(struct invocation *cmd)
{
    AUTO_CLUSTER_CACHE struct cluster_cache cache = { .arena = cmd->arena };
    return for_each_job(cmd, &cache, PARSER(qsig_options), "Signal running jobs, as PBS does.", plan_signal);
}

int pbs_qalter(struct invocation *cmd, struct cluster_cache *cache)
{
    return for_each_job(cmd, cache, pbs_request_parser(cmd->arena, &(struct pbs_request){ 0 }, true),
                        "Change jobs, with the options of PBS's qsub.", plan_change);
}
