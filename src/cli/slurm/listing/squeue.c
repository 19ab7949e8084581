/* squeue lists the jobs that wait or run, and the jobs that have just ended. */
#include "base/hostlist.h"
#include "cli/slurm/job_states.h"
#include "cli/slurm/listing/job_facts.h"
#include "cli/slurm/listing/job_json.h"
#include "cli/slurm/listing/listing.h"
#include "cli/slurm/listing/printout.h"
#include "cli/slurm/listing/squeue_fields.h"
#include "cli/slurm/slurm.h"

#include <string.h>
#include <unistd.h>

struct squeue {
    struct listing_options shared;
    const char *accounts, *jobs, *licenses, *names, *nodes, *partitions, *qos, *reservation, *states, *users;
    bool me, unfold, by_partition, start, only_state, steps;
    bool ids_may_follow; /* -j or -s came without a list. */

    step_ref_vector refs;
    uint32_t wanted_states; /* 0 accepts every state that the query returns. */
    struct job_query query;
    struct layout layout;
    sort_order order;
};

static bool set_jobs(const struct option_call *call, struct error *err)
{
    (void)err;
    struct squeue *squeue = call->target;
    squeue->jobs = call->value ? call->value : squeue->jobs;
    squeue->ids_may_follow |= !call->value;
    squeue->steps |= call->option->letter == 's';
    return true;
}

#define SETS(member) OPTION_SETS(squeue, member)

static const struct option_def options[] = {
    { "account", 'A', "NAMES", .env = "SQUEUE_ACCOUNT", SETS(accounts),
      .help = "only jobs of these accounts" },
    { "accounts", .arg = "NAMES", SETS(accounts) },
    { "array", 'r', .env = "SQUEUE_ARRAY", SETS(unfold),
      .help = "give each waiting task of an array a line" },
    { "array-unique", .env = "SQUEUE_ARRAY_UNIQUE" },
    { "expand-patterns", .help = "fill in the patterns of file names, as is always done" },
    { "jobs", 'j', "IDS", .arg_optional = true, .apply = set_jobs, .help = "only these jobs" },
    { "licenses", 'L', "NAMES", .env = "SQUEUE_LICENSES", SETS(licenses),
      .help = "only jobs with these licences" },
    { "me", SETS(me), .help = "only your own jobs" },
    { "name", 'n', "NAMES", .env = "SQUEUE_NAMES", SETS(names), .help = "only jobs with these names" },
    { "names", .arg = "NAMES", SETS(names) },
    { "nodelist", 'w', "NODES", SETS(nodes), .help = "only jobs on these nodes" },
    { "nodes", .arg = "NODES", SETS(nodes) },
    { "only-job-state", SETS(only_state), .help = "show ids and states alone" },
    { "partition", 'p', "NAMES", .env = "SQUEUE_PARTITION", SETS(partitions),
      .help = "only jobs in these partitions" },
    { "partitions", .arg = "NAMES", SETS(partitions) },
    { "priority", 'P', .env = "SQUEUE_PRIORITY", SETS(by_partition),
      .help = "list a waiting job once for each of its partitions" },
    { "qos", 'q', "NAMES", .env = "SQUEUE_QOS", SETS(qos), .help = "only jobs with these QOS names" },
    { "reservation", 'R', "NAME", SETS(reservation), .help = "only jobs in this reservation" },
    { "start", SETS(start), .help = "show when waiting jobs start, where that is known" },
    { "states", 't', "STATES", .env = "SQUEUE_STATES", SETS(states),
      .help = "only jobs in these states, or all" },
    { "steps", 's', "IDS", .arg_optional = true, .apply = set_jobs,
      .help = "list running steps instead of jobs" },
    { "user", 'u', "USERS", .env = "SQUEUE_USERS", SETS(users), .help = "only jobs of these users" },
    { "users", .arg = "USERS", SETS(users) },
    { "hide", IGNORED("jobs in hidden partitions are always listed") },
    { "sibling", IGNORED("rota has no federations") },
};

static const struct field_table *fields_of(const struct squeue *squeue)
{
    return squeue->steps ? &squeue_step_fields : &squeue_job_fields;
}

static bool describe(const void *target)
{
    return listing_describe(target, fields_of(target));
}

static bool prepare_states(struct squeue *squeue, struct error *err)
{
    const char *states = squeue->steps ? "R,S" : text_or(squeue->states, squeue->start ? "PD" : NULL);
    if (states && !job_states_parse(states, &squeue->wanted_states, err))
        return false;
    /* A job's state is the state of its latest attempt, which is never REQUEUED. The controller must not
     * filter ended attempts by state, because an earlier attempt could then pass for the latest. */
    bool wants_ended =
        squeue->wanted_states & JOB_STATES_ALL & ~JOB_STATES_LIVE & ~JOB_STATE_BIT(JOB_REQUEUED);
    squeue->query.reach = wants_ended ? REACH_RECENT : REACH_LIVE;
    squeue->query.filter.states = wants_ended ? 0 : squeue->wanted_states;
    return true;
}

static bool prepare_query(struct squeue *squeue, struct arena *arena, struct error *err)
{
    struct job_filter *filter = &squeue->query.filter;
    filter->accounts = text_split(arena, squeue->accounts, ",");
    filter->licenses = text_split(arena, squeue->licenses, ",");
    filter->partitions = text_split(arena, squeue->partitions, ",");
    filter->qos = text_split(arena, squeue->qos, ",");
    filter->reservations = text_split(arena, squeue->reservation, ",");
    if (!squeue->steps)
        filter->names = text_split(arena, squeue->names, ",");
    if (squeue->me)
        arena_push(arena, &filter->uids, getuid());
    else if (!listing_parse_users(arena, squeue->users, &filter->uids, err))
        return false;
    if (!step_refs_parse(arena, text_or(squeue->jobs, ""), &squeue->refs, err) ||
        (squeue->nodes && !hostlist_expand(arena, squeue->nodes, &filter->nodes, err)))
        return false;
    step_refs_narrow(arena, &squeue->refs, filter);

    return prepare_states(squeue, err);
}

static const char *default_format(const struct squeue *squeue)
{
    if (squeue->steps)
        return "%.15i %.8j %.9P %.8u %.9M %N";
    if (squeue->only_state)
        return "%.18i %.2t";
    if (squeue->start)
        return "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";
    return squeue->shared.long_form ? "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R"
                                    : "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R";
}

static const char *default_order(const struct squeue *squeue)
{
    /* As in Slurm, JSON lists jobs by their ids, so the parts of a heterogeneous job are in order. */
    if (squeue->shared.json)
        return "";
    if (squeue->start && !squeue->steps)
        return "S";
    return text_or(getenv("SQUEUE_SORT"), squeue->steps ? "P,i" : "P,t,-p");
}

static bool prepare(void *target, struct arena *arena, const string_vector *operands, struct error *err)
{
    struct squeue *squeue = target;
    if (squeue->ids_may_follow && operands->count)
        squeue->jobs = text_join(arena, operands, ",");
    else if (!listing_refuse_operands(operands, err))
        return false;
    bool ignores_variables = squeue->shared.long_form || squeue->start || squeue->steps || squeue->only_state;
    return prepare_query(squeue, arena, err) &&
           listing_choose_layout(arena, &squeue->shared, fields_of(squeue), "SQUEUE", default_format(squeue),
                                 ignores_variables, &squeue->layout, err) &&
           format_parse_order(arena, fields_of(squeue), text_or(squeue->shared.sort, default_order(squeue)),
                              &squeue->order, err);
}

/* Fails if the one job that was named is unknown. Tools take that failure to mean that the job is gone, so a
 * job that has only just ended is not an error. As in Slurm, a list of several ids is never an error. */
static bool check_job_known(const struct squeue *squeue, struct client *client, struct view *view,
                            struct error *err)
{
    if (squeue->refs.count != 1)
        return true;
    const struct job_ref *named = &squeue->refs.items[0].job;
    struct job_ref whole = { .id = named->id - (uint64_t)maybe_or(named->het_offset, 0) };
    struct job_query query = { .filter.jobs = { &whole, 1, 0 }, .reach = REACH_RECENT };
    /* The search stops at the first record, because an array may have a million. */
    for (const struct job_page *page;; query.cursor = *page->next) {
        if (!(page = client_call(client, MSG_LIST_JOBS, &query, MSG_JOB_PAGE, view->arena, err)))
            return false;
        if (page->jobs.count)
            return true;
        if (!page->next)
            return error_set(err, ERR_NO_JOB, "job %" PRIu64 " is not in the queue; sacct lists past jobs",
                             whole.id);
    }
}

static bool check_nodes_known(const string_vector *names, struct client *client, struct view *view,
                              struct error *err)
{
    if (!names->count)
        return true;
    const struct cluster_page *cluster = client_list_cluster(client, view->arena, err);
    if (!cluster)
        return false;
    vector_each (node, &cluster->nodes) {
        if (strings_contain(names, node->name))
            return true;
    }
    return error_set(err, ERR_INVALID, "Invalid node name %.60s; sinfo -N lists the nodes", names->items[0]);
}

static void add_row_for_each_partition(struct view *view, const struct job *job, const string_vector *wanted,
                                       row_vector *rows)
{
    string_vector partitions = text_split(view->arena, job->spec->partition, ",");
    vector_each (partition, &partitions) {
        if (wanted->count && !strings_contain(wanted, *partition))
            continue;
        struct job_spec *spec = arena_copy(view->arena, job->spec, sizeof *spec);
        struct job *copy = arena_copy(view->arena, job, sizeof *copy);
        spec->partition = *partition;
        copy->spec = spec;
        arena_push(view->arena, rows, { view, .job = copy });
    }
}

static void add_step_rows(const struct squeue *squeue, const struct row *job, row_vector *rows)
{
    row_vector all = { 0 };
    steps_add_rows(job->view->arena, job, &squeue->refs, &all);
    vector_each (row, &all) {
        if (!squeue->names || text_list_has(squeue->names, row->step->name))
            arena_push(job->view->arena, rows, *row);
    }
}

static void add_rows(const struct squeue *squeue, struct view *view, struct job *job, row_vector *rows)
{
    if (squeue->wanted_states && !(squeue->wanted_states & JOB_STATE_BIT(job->state)))
        return;
    step_refs_cut_block(view->arena, &squeue->refs, job);
    if (squeue->steps)
        add_step_rows(squeue, &(struct row){ view, .job = job }, rows);
    else if (squeue->by_partition && !job->allocation && strchr(text_or(job->spec->partition, ""), ','))
        add_row_for_each_partition(view, job, &squeue->query.filter.partitions, rows);
    else
        arena_push(view->arena, rows, { view, .job = job });
}

static void take_page(struct printout *printout, job_vector *jobs)
{
    row_vector rows = { 0 };
    vector_each (job, jobs) {
        rows.count = 0;
        add_rows(printout->context, printout->view, job, &rows);
        printout_add(printout, job, &rows);
    }
}

static void add_line(struct printout *printout, const struct row *row, struct buffer *out)
{
    const struct squeue *squeue = printout->context;
    table_add_next_row(&printout->memo, &squeue->layout, row, out);
}

static bool list(const void *target, struct client *client, struct view *view, struct error *err)
{
    const struct squeue *squeue = target;
    AUTO_PRINTOUT struct printout printout = { view,
                                               squeue->order,
                                               .unfold = squeue->unfold,
                                               .context = squeue,
                                               .take_page = take_page,
                                               .add_lines = add_line };
    if (squeue->shared.json) {
        view->task_list_limit = 0;
        printout.json_key = squeue->steps ? "steps" : "jobs";
        printout.json_fields = squeue->steps ? &json_step : squeue->only_state ? &json_job_state : &json_job;
    }
    if (!printout_fetch(&printout, client, &squeue->query, err) ||
        !listing_check_cluster(&squeue->shared, view, err))
        return false;
    /* Checking for a mistaken job id or node name costs another request, so the check is made only when no
     * job was found. */
    if (!printout.jobs_seen && (!check_job_known(squeue, client, view, err) ||
                                !check_nodes_known(&squeue->query.filter.nodes, client, view, err)))
        return false;
    AUTO_BUFFER struct buffer out = { 0 };
    if (!squeue->shared.json)
        listing_add_heading(&squeue->shared, view, &squeue->layout, &out);
    return printout_write(&printout, &out, err);
}

int squeue_main(struct invocation *cmd)
{
    struct squeue squeue = { 0 };
    const struct option_table tables[] = { OPTION_TABLE(options), listing_live_options,
                                           listing_common_options };
    struct listing_command command = {
        .synopsis = "[OPTION]...",
        .summary = "List the jobs that wait or run.",
        .parser = { tables, COUNT_OF(tables), .target = &squeue },
        .prepare = prepare,
        .list = list,
        .describe = describe,
        .task_list_limit = TASK_LIST_LIMIT,
        .fields = { &squeue_job_fields, &squeue_step_fields },
        .settings =
            "all,array,federation,format,iterate,job_flag?jobs,jobs,licenses,local,names,nodes,"
            "only_job_state=only-job-state,partitions,priority,reservation,sibling,sort,start_flag?start,"
            "states,step_flag?steps,steps,users,verbose",
    };
    return listing_run(cmd, &command);
}
