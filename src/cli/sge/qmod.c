/* Grid Engine's qmod, which suspends, resumes and reschedules jobs, clears their error state, and disables
 * or enables queues. */
#include "cli/common/show.h"
#include "cli/qsub/job_actions.h"
#include "cli/sge/queue_instances.h"

#include <string.h>
#include <unistd.h>

struct action {
    const char *option, *list;
};

struct request {
    VECTOR(struct action) actions;
    bool force;
};

struct qmod_context {
    struct cluster_cache *cache;
    bool force;
    const char *user, *user_at_host;
};

static bool add_action(const struct option_call *call, struct error *err)
{
    (void)err;
    arena_push(call->arena, &((struct request *)call->target)->actions,
               (struct action){ call->option->name, call->value });
    return true;
}

/* clang-format off */
static const struct option_def options[] = {
    { "cj", .arg = "JOB,...", .apply = add_action, .help = "clear the error state, so that the jobs run again" },
    { "sj", .arg = "JOB,...", .apply = add_action, .help = "suspend jobs; for operators" },
    { "usj", .arg = "JOB,...", .apply = add_action, .help = "resume them" },
    { "rj", .arg = "JOB,...", .apply = add_action, .help = "stop running jobs and queue them again" },
    { "f", OPTION_SETS(request, force), .help = "with -rj, even jobs that were submitted with -r n" },
    { "d", .arg = "QUEUE[@HOST],...", .apply = add_action, .help = "disable a queue, or with a host, drain that host" },
    { "e", .arg = "QUEUE[@HOST],...", .apply = add_action, .help = "enable it again" },
    { "cq", .arg = "QUEUE[@HOST],...", .apply = add_action, .help = "confirm that queues have no error state" },
    { "c", .arg = "JOB,...", .apply = add_action },
    { "s", .arg = "JOB,...", .apply = add_action },
    { "us", .arg = "JOB,...", .apply = add_action },
    { "r", .arg = "JOB,...", .apply = add_action },
    { "sq", .arg = "QUEUE,...", REFUSED("disable the queue with -d, and suspend its jobs with -sj") },
    { "usq", .arg = "QUEUE,...", REFUSED("use -e and -usj") },
    { "rq", .arg = "QUEUE,...", REFUSED("name its jobs with -rj") },
};
/* clang-format on */

static void plan_suspension(const struct qmod_context *qmod, const struct job *job, const char *name,
                            bool suspend, struct planned_action *action)
{
    struct arena *arena = qmod->cache->arena;
    const char *word = suspend ? "suspended" : "unsuspended";
    if ((job->state == JOB_SUSPENDED) == suspend) {
        action->report = arena_printf(arena, "%s - %s is already %s", qmod->user, name, word);
        return;
    }
    action->commands[0] = job_actions_plain(arena, suspend ? VERB_SUSPEND : VERB_RESUME);
    action->report = arena_printf(arena, "%s - %s %s", qmod->user, word, name);
}

static void plan_rescheduling(const struct qmod_context *qmod, const struct job *job, const char *name,
                              struct planned_action *action)
{
    static const char *fields[] = { "requeue" };
    static const struct job_changes changes = { { fields, 1 },
                                                .values.requeue = { .set = true, .value = true } };
    static const struct job_command make_requeueable = { VERB_UPDATE, .changes = &changes };
    struct arena *arena = qmod->cache->arena;
    if (!job->requeueable && !qmod->force) {
        struct error err;
        error_fill(&err, ERR_DISABLED, "The %s is not rerunable; add -f", name);
        job_actions_fail(arena, action, &err);
        return;
    }
    action->commands[0] = job->requeueable ? NULL : &make_requeueable;
    action->commands[1] = job_actions_plain(arena, VERB_REQUEUE);
    action->report =
        arena_printf(arena, "%s rescheduling of %s on host %s", qmod->force ? "Forced" : "Pushed", name,
                     job->allocation->node_allocs.items[0].node);
}

static struct planned_action plan_for_job(const struct qmod_context *qmod, char verb, const struct job *job,
                                          const char *wanted)
{
    struct arena *arena = qmod->cache->arena;
    AUTO_RANGES struct ranges tasks = qsub_tasks_of(job, wanted);
    struct planned_action action = { { job_family(job), job->array_id ? ranges_text(arena, &tasks) : NULL } };
    const char *name =
        job->array_id ? arena_printf(arena, "job-array task %" PRIu64 ".%s", job->array_id, action.ref.tasks)
                      : arena_printf(arena, "job %" PRIu64, job->id);
    if (verb == 'c') {
        action.commands[0] = job_actions_plain(arena, VERB_RELEASE);
        action.report = arena_printf(arena, "%s cleared error state of %s", qmod->user_at_host, name);
    } else if (verb == 'r') {
        plan_rescheduling(qmod, job, name, &action);
    } else {
        plan_suspension(qmod, job, name, verb == 's', &action);
    }
    return action;
}

/* Adds at least one action, which has failed if no job suits. `verb` is the option's first letter. */
static void plan_for_selector(const struct qmod_context *qmod, char verb, const struct selector *selector,
                              action_vector *actions)
{
    struct arena *arena = qmod->cache->arena;
    size_t count_before = actions->count;
    vector_each (job, &selector->jobs) {
        if (verb == 'c' ? job->hold == HOLD_AFTER_EXIT : job->allocation != NULL)
            arena_push(arena, actions, plan_for_job(qmod, verb, job, selector->ref.tasks));
    }
    if (actions->count > count_before)
        return;
    struct error err;
    if (!selector->jobs.count)
        error_fill(&err, ERR_NO_JOB, "invalid queue or job \"%.60s\"", selector->written);
    else
        error_fill(&err, ERR_INVALID, "Job %.60s is not %s", selector->written,
                   verb == 'c' ? "in error state" : "running");
    struct planned_action failed = { 0 };
    job_actions_fail(arena, &failed, &err);
    arena_push(arena, actions, failed);
}

static int act_on_jobs(const struct invocation *cmd, const struct qmod_context *qmod, char verb,
                       selector_vector *selectors)
{
    struct error err;
    if (!selectors_find(qmod->cache, selectors, (struct selector_scope){ REACH_LIVE }, &err))
        return sge_fail(cmd, &err);
    action_vector actions = { 0 };
    vector_each (selector, selectors)
        plan_for_selector(qmod, verb, selector, &actions);
    job_actions_send(qmod->cache, &actions);
    int status = 0;
    vector_each (action, &actions) {
        bool done = selectors_check_outcome(&action->outcome, &err);
        show_line(stdout, "%s", done ? action->report : sge_error_text(cmd->arena, &err));
        status |= !done;
    }
    return status;
}

static bool set_disabled(struct cluster_cache *cache, const struct instance *instance, bool only_host,
                         bool disable, struct error *err)
{
    struct node_command drain = { instance->host->name, disable ? NODE_DRAIN : NODE_RESUME,
                                  disable ? "qmod -d" : NULL };
    struct partition_command close = { instance->queue->name,
                                       { &(const char *){ disable ? "State=DOWN" : "State=UP" }, 1 } };
    bool host_changes = disable ? only_host : sge_host_is_disabled(instance->host);
    return (!host_changes || cluster_cache_call(cache, MSG_NODE_COMMAND, &drain, MSG_DONE, err)) &&
           (only_host || cluster_cache_call(cache, MSG_PARTITION_COMMAND, &close, MSG_DONE, err));
}

static bool act_on_queues(const struct qmod_context *qmod, char verb, const char *pattern, struct error *err)
{
    struct cluster_cache *cache = qmod->cache;
    const struct cluster_page *cluster = cluster_cache_cluster(cache, err);
    if (!cluster)
        return false;
    instance_vector instances =
        instances_list(cache->arena, cluster, &(struct instance_filter){ { &pattern, 1 } });
    const char *state = verb == 'c' ? "no error" : verb == 'd' ? "disabled" : "enabled";
    vector_each (instance, &instances) {
        if (verb == 'c' || (strchr(instance->states, 'd') != NULL) == (verb == 'd'))
            printf("Queue instance \"%s\" is already in the specified state: %s\n", instance->name, state);
        else if (set_disabled(cache, instance, strchr(pattern, '@'), verb == 'd', err))
            printf("%s changed state of \"%s\" (%s)\n", qmod->user_at_host, instance->name, state);
        else
            return false;
    }
    return instances.count ||
           error_set(err, ERR_NO_PARTITION, "invalid queue \"%.60s\"; `qselect` lists them", pattern);
}

static int run_action(const struct invocation *cmd, const struct qmod_context *qmod,
                      const struct action *action)
{
    struct error err;
    selector_vector selectors = { 0 };
    sge_read_selectors(cmd->arena, action->list, &selectors);
    if (!text_list_has("d,e,cq", action->option))
        return act_on_jobs(cmd, qmod, *action->option, &selectors);
    int status = 0;
    vector_each (selector, &selectors) {
        if (!act_on_queues(qmod, *action->option, selector->written, &err)) {
            show_line(stdout, "%s", sge_error_text(cmd->arena, &err));
            status = 1;
        }
    }
    return status;
}

int qmod_main(struct invocation *cmd)
{
    struct request request = { 0 };
    struct option_parser parser =
        sge_parser(cmd->arena, &(struct option_table)OPTION_TABLE(options), &request);
    int status = 0;
    if (!sge_parse(cmd, &parser, "OPTION...", "Change the state of jobs or queues, as Grid Engine does.",
                   &status))
        return status;
    if (!request.actions.count)
        return show_failure(1, "error: no option argument; `qmod -help` lists them");
    struct action *last = &request.actions.items[request.actions.count - 1];
    last->list = arena_printf(cmd->arena, "%s,%s", last->list, text_join(cmd->arena, &parser.operands, ","));

    AUTO_CLUSTER_CACHE struct cluster_cache cache = { .arena = cmd->arena };
    struct qmod_context qmod = { &cache, request.force, show_user(cmd->arena, getuid()),
                                 sge_user_at_host(cmd->arena) };
    vector_each (action, &request.actions)
        status |= run_action(cmd, &qmod, action);
    return status;
}
