/* Grid Engine's qstat and qselect. This file reads their options, and chooses the jobs and queues to list. */
#include "cli/sge/qstat.h"

#include "base/pattern.h"
#include "cli/common/show.h"
#include "model/machine_load.h"

#include <string.h>
#include <unistd.h>

struct request {
    struct qstat_view view;
    struct instance_filter instances;
    string_vector users, environments;
    const char *states, *jobs;
    bool describe, as_xml;
};

static bool set_grouping(const struct option_call *call, struct error *err)
{
    struct qstat_view *view = &((struct request *)call->target)->view;
    const char *letters = text_or(call->value, "t");
    view->by_queue |= strchr(letters, 'c') != NULL;
    view->each_task |= strchr(letters, 'd') != NULL;
    view->each_slot |= strchr(letters, 't') != NULL;
    return !letters[strspn(letters, "cdt")] ||
           error_set(err, ERR_SYNTAX, "wrong argument to -g option; give c, d or t");
}

static bool set_states(const struct option_call *call, struct error *err)
{
    ((struct request *)call->target)->states = call->value;
    return !call->value[strspn(call->value, "prszhuojda")] ||
           error_set(err, ERR_SYNTAX,
                     "wrong argument to -s option; give some of p, r, s, z, h, hu, ho, hj and ha");
}

static bool set_jobs(const struct option_call *call, struct error *err)
{
    (void)err;
    struct request *request = call->target;
    request->describe = true;
    request->jobs = call->value;
    return true;
}

static bool set_resources(const struct option_call *call, struct error *err)
{
    (void)err;
    struct qstat_view *view = &((struct request *)call->target)->view;
    view->full = view->with_resources = true;
    view->resource_names = call->value;
    return true;
}

static bool set_explain(const struct option_call *call, struct error *err)
{
    (void)err;
    struct qstat_view *view = &((struct request *)call->target)->view;
    view->full = view->explain = true;
    return true;
}

#define SETS(member) OPTION_SETS(request, member)

/* clang-format off */
static const struct option_def queue_options[] = {
    { "q", .arg = "QUEUE[@HOST],...", SETS(instances.queues), .help = "only these queues, which may be patterns" },
    { "l", .arg = "NAME=VALUE,...", SETS(instances.resources), .help = "only hosts that have these resources" },
    { "qs", .arg = "d|u", SETS(instances.states), .help = "only queues that are disabled or unreachable" },
    { "pe", .arg = "NAME,...", SETS(environments),
      .help = "only jobs of these parallel environments; every queue has them all" },
    { "U", .arg = "USER,...", IGNORED("queues are listed whoever may use them") },
};

static const struct option_def options[] = {
    { "u", .arg = "USER,...", SETS(users), .help = "show these users' jobs, or with '*' all, in place of yours" },
    { "s", .arg = "p|r|s|h|z", .apply = set_states, .help = "only pending, running, suspended, held or just ended jobs" },
    { "j", .arg = "JOB,...", .arg_optional = true, .apply = set_jobs, .help = "describe these jobs, and say why they wait" },
    { "f", SETS(view.full), .help = "list each queue on each host, with its jobs" },
    { "F", .arg = "NAME,...", .arg_optional = true, .apply = set_resources, .help = "the same, with what is left of resources" },
    { "explain", .arg = "a|c|A|E", .apply = set_explain, .help = "the same, with the reason why a host takes no jobs" },
    { "ne", SETS(view.no_empty), .help = "leave out queues that have no jobs" },
    { "g", .arg = "c|d|t", .apply = set_grouping, .help = "a line for each queue, each task of an array, or each slot" },
    { "t", .apply = set_grouping, .help = "the same as -g t" },
    { "r", SETS(view.with_requests), .help = "add each job's full name and requests" },
    { "ext", SETS(view.extended), .help = "add each job's project" },
    { "xml", SETS(as_xml), .help = "print XML" },
    { "ncb", IGNORED("bindings are not listed") },
    { "urg", SETS(view.with_urgency), .help = "add the columns of urgency, which are 0; `sprio` explains priorities" },
    { "pri", SETS(view.with_priority), .help = "add the priority that each job was given with -p" },
    { "help" },
};
/* clang-format on */

static const struct option_table tables[] = { OPTION_TABLE(options), OPTION_TABLE(queue_options) };

static struct option_parser parser_for(struct arena *arena, struct request *request)
{
    return (struct option_parser){ tables, COUNT_OF(tables), request, arena, .one_dash = true };
}

bool sge_qstat_accepts(const struct invocation *cmd)
{
    struct request request = { 0 };
    struct option_parser parser = parser_for(cmd->arena, &request);
    return options_parse(&parser, &cmd->words, &(struct error){ 0 }) &&
           (!parser.operands.count || request.describe) &&
           !text_equal_nocase(request.view.resource_names, "json");
}

/* `kind` is the letter after the h of -s, or 0 if there is no such letter. */
static bool has_hold(const struct job *job, char kind)
{
    bool by_user = job->hold == HOLD_USER, by_operator = job->hold == HOLD_ADMIN;
    bool by_time = job->reason == REASON_BEGIN_TIME;
    return kind == 'u'                  ? by_user
           : kind == 'o' || kind == 's' ? by_operator
           : kind == 'j' || kind == 'd' ? job->dependency != NULL
           : kind == 'a'                ? by_time
                                        : by_user || by_operator || by_time || job->dependency;
}

static bool is_in_states(const struct job *job, const char *states)
{
    if (job_state_is_final(job->state))
        return strchr(states, 'z');
    for (const char *at = states; *at; at++) {
        if (*at == 'h') {
            char kind = (char)(at[1] && strchr("uosjda", at[1]) ? *++at : 0);
            if (has_hold(job, kind))
                return true;
        } else if (*at == 'a' || *at == (!job->allocation ? 'p' : job->state == JOB_SUSPENDED ? 's' : 'r')) {
            return true;
        }
    }
    return false;
}

static bool may_run_in(const struct qstat_view *view, const struct job *job)
{
    vector_each (instance, &view->instances) {
        const char *asked = job->spec->partition;
        if (job->allocation ? instance_alloc(view->cluster, instance, job) != NULL
                            : !asked || view->cluster->partitions.count == 1 ||
                                  text_list_has(asked, instance->queue->name))
            return true;
    }
    return false;
}

static bool is_in_environments(const struct job *job, const string_vector *patterns)
{
    const char *name = show_qsub(job)->parallel_environment;
    vector_each (pattern, patterns) {
        if (name && pattern_matches(*pattern, name))
            return true;
    }
    return !patterns->count;
}

/* On a cluster that accepts any name as a queue, -q selects the jobs that were submitted with that name. */
static bool is_in_queues(struct cluster_cache *cache, const struct request *request, const struct job *job)
{
    const struct instance_filter *filter = &request->instances;
    if (!filter->queues.count && !filter->resources.count && !filter->states)
        return true;
    return may_run_in(&request->view, job) ||
           (!request->view.instances.count && cluster_cache_accepts_any_name(cache) &&
            sge_instance_matches(cache->arena, &filter->queues, text_or(job_partition(job), ""), NULL));
}

static bool gather(struct cluster_cache *cache, struct request *request, const u32_vector *uids,
                   struct error *err)
{
    struct qstat_view *view = &request->view;
    const struct instance_filter *filter = &request->instances;
    if (view->full || view->by_queue || filter->queues.count || filter->resources.count || filter->states) {
        if (!(view->cluster = cluster_cache_cluster(cache, err)))
            return false;
        view->instances = instances_list(cache->arena, view->cluster, filter);
        if (filter->queues.count && !view->instances.count && !filter->states &&
            !cluster_cache_accepts_any_name(cache))
            return error_set(err, ERR_NO_PARTITION, "no queue matches \"%.60s\"; `qconf -sql` lists them",
                             filter->queues.items[0]);
    }
    const char *states = text_or(request->states, "a");
    struct job_query query = { .filter.uids = *uids,
                               .reach = strchr(states, 'z') ? REACH_RECENT : REACH_LIVE };
    job_vector all = { 0 }, chosen = { 0 };
    if (!view->by_queue && !cluster_cache_list_jobs(cache, &query, &all, err))
        return false;
    vector_each (job, &all) {
        if (is_in_states(job, states) && is_in_environments(job, &request->environments) &&
            is_in_queues(cache, request, job))
            arena_push(cache->arena, &chosen, *job);
    }
    return sge_rows_make(cache, &chosen, view->each_task, &view->rows, err);
}

struct queue_summary qstat_summarize(const struct qstat_view *view, size_t *index)
{
    const struct partition *queue = view->instances.items[*index].queue;
    struct queue_summary summary = { queue->name };
    for (; *index < view->instances.count && view->instances.items[*index].queue == queue; ++*index) {
        const struct instance *instance = &view->instances.items[*index];
        summary.used += instance->host->used_cpus;
        summary.load += instance->host->load ? machine_load_average(instance->host->load) : 0;
        summary.total += instance->host->hardware.cpus;
        summary.available += *instance->states ? 0 : qsub_free_cpus(instance->host);
        summary.unusable += *instance->states ? instance->host->hardware.cpus : 0;
    }
    return summary;
}

sge_row_vector qstat_rows_in(const struct qstat_view *view, const struct instance *instance)
{
    sge_row_vector rows = { 0 };
    for (size_t i = 0; i < view->rows.count && sge_row_has_started(&view->rows.items[i]); i++) {
        if (instance_alloc(view->cluster, instance, view->rows.items[i].job))
            arena_push(view->arena, &rows, view->rows.items[i]);
    }
    return rows;
}

double qstat_normalized_priority(const struct job *job)
{
    const double lowest = -1023, highest = 1024;
    return (show_qsub(job)->priority - lowest + 1) / (highest - lowest + 1);
}

/* Reads the sge_qstat files of defaults. The command line's -u and -s replace the values from those files. */
static bool read_defaults(struct arena *arena, struct request *request, struct error *err)
{
    struct request typed = *request;
    struct option_parser parser = parser_for(arena, request);
    string_vector paths = sge_default_files(arena, "sge_qstat");
    vector_each (path, &paths) {
        if (!sge_read_option_file(&parser, *path, true, &(size_t){ 0 }, err))
            return false;
    }
    request->users = typed.users.count ? typed.users : request->users;
    request->states = text_or(typed.states, request->states);
    return true;
}

int sge_qstat(struct invocation *cmd, struct cluster_cache *cache)
{
    struct request request = { .view.arena = cmd->arena };
    struct option_parser parser = parser_for(cmd->arena, &request);
    struct error err;
    int status;
    if (!sge_parse(cmd, &parser, "[OPTION]...", "List jobs and queues as Grid Engine does.", &status))
        return status;
    vector_each (operand, &parser.operands) {
        if (!request.jobs)
            return show_failure(1, "invalid option argument \"%.60s\"; name jobs with -j", *operand);
        request.jobs = arena_printf(cmd->arena, "%s,%s", request.jobs, *operand);
    }
    if (!read_defaults(cmd->arena, &request, &err))
        return sge_fail(cmd, &err);
    u32_vector uids = { &(uint32_t){ getuid() }, 1 };
    if (request.users.count)
        qsub_read_users(cmd->arena, &request.users, &uids);
    if (request.describe)
        return qstat_describe(cmd, cache, request.jobs, &uids, request.as_xml);
    if (!gather(cache, &request, &uids, &err))
        return sge_fail(cmd, &err);
    (request.as_xml ? qstat_print_xml : qstat_print_table)(&request.view);
    return 0;
}

int sge_qselect(struct invocation *cmd, struct cluster_cache *cache)
{
    struct request request = { 0 };
    struct option_parser parser = sge_parser(cmd->arena, &tables[1], &request);
    struct error err;
    int status;
    if (!sge_parse(cmd, &parser, "[OPTION]...", "List the queues on each host, as Grid Engine does.",
                   &status))
        return status;
    const struct cluster_page *cluster = cluster_cache_cluster(cache, &err);
    if (!cluster)
        return sge_fail(cmd, &err);
    instance_vector instances = instances_list(cmd->arena, cluster, &request.instances);
    vector_each (instance, &instances)
        puts(instance->name);
    return !instances.count;
}
