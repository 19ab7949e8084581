/* sdiag shows the controller's statistics. It first prints the lines of Slurm's sdiag that monitoring tools
 * read, and then rota's own figures. */
#include "cli/common/show.h"
#include "cli/slurm/input_variables.h"
#include "cli/slurm/listing/json.h"
#include "cli/slurm/slurm.h"
#include "client/client.h"
#include "client/json_build.h"
#include "os/users.h"
#include "wire/maintenance_requests.h"

#define RULE "*******************************************************\n"

struct request {
    bool reset, json, version, help;
};

static const struct option_def options[] = {
    { .name = "all", .letter = 'a', .help = "show every figure, which is the default" },
    { .name = "reset",
      .letter = 'r',
      OPTION_SETS(request, reset),
      .help = "start counting afresh; for operators" },
    { .name = "json", OPTION_SETS(request, json), .help = "print JSON" },
    { .name = "sort-by-id", .letter = 'i', IGNORED("the busiest user comes first") },
    { .name = "sort-by-time", .letter = 't', .help = "put the busiest user first, which is the default" },
    { .name = "sort-by-time2", .letter = 'T', IGNORED("the busiest user comes first") },
    { .name = "version", .letter = 'V', OPTION_SETS(request, version), .help = "print the version" },
    { .name = "help", .letter = 'h', OPTION_SETS(request, help), .help = "print this" },
};

static const struct {
    const char *label, *key;
    size_t offset;
} counts[] = {
    { "Jobs submitted:", "jobs_submitted", offsetof(struct stats, submitted) },
    { "Jobs started:", "jobs_started", offsetof(struct stats, started) },
    { "Jobs completed:", "jobs_completed", offsetof(struct stats, completed) },
    { "Jobs canceled:", "jobs_canceled", offsetof(struct stats, cancelled) },
    { "Jobs failed:", "jobs_failed", offsetof(struct stats, failed) },
    { "Jobs pending:", "jobs_pending", offsetof(struct stats, pending) },
    { "Jobs running:", "jobs_running", offsetof(struct stats, running) },
    { "Connections:", "connections", offsetof(struct stats, connections) },
    { "Agent count:", "agent_count", offsetof(struct stats, agents) },
    { "Requests deferred:", "requests_deferred", offsetof(struct stats, deferred_requests) },
    { "Records set aside:", "records_set_aside", offsetof(struct stats, damaged_records) },
}, spreads[] = {
    { "Loop latency (microseconds)", "loop_us", offsetof(struct stats, pass_us) },
    { "Planning time (microseconds)", "planning_us", offsetof(struct stats, planning_us) },
    { "Commit time (microseconds)", "commit_us", offsetof(struct stats, commit_us) },
    { "Commit size (writes)", "commit_writes", offsetof(struct stats, commit_writes) },
};

static const void *member_at(const struct stats *stats, size_t offset)
{
    return (const char *)stats + offset;
}

static uint64_t mean_of(const struct spread *spread)
{
    return spread->sum / MAX(spread->count, 1);
}

static void print_time(const char *label, int64_t at_ms)
{
    printf("%-15s %s (%" PRId64 ")\n", label, show_date("%a %b %d %T %Y", at_ms).text, at_ms / 1000);
}

static void print_text(const struct stats *stats, struct arena *arena)
{
    fputs(RULE, stdout);
    print_time("sdiag output at", stats->now_ms);
    print_time("Data since", stats->since_ms);
    fputs(RULE, stdout);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        printf("%-15s %" PRIu64 "\n", counts[i].label, *(const uint64_t *)member_at(stats, counts[i].offset));

    const struct spread *planning = &stats->planning_us;
    printf("\nMain schedule statistics (microseconds):\n\tLast cycle:   %" PRIu64 "\n\tMax cycle:    %" PRIu64
           "\n\tTotal cycles: %" PRIu64 "\n\tMean cycle:   %" PRIu64 "\n",
           planning->last, planning->max, planning->count, mean_of(planning));

    printf("\n%-30s %10s %8s %8s %8s %8s\n", "", "count", "mean", "median", "p99", "max");
    for (size_t i = 0; i < COUNT_OF(spreads); i++) {
        const struct spread *spread = member_at(stats, spreads[i].offset);
        printf("%-30s %10" PRIu64 " %8" PRIu64 " %8" PRIu64 " %8" PRIu64 " %8" PRIu64 "\n", spreads[i].label,
               spread->count, mean_of(spread), spread->median, spread->p99, spread->max);
    }
    puts("\nRemote Procedure Call statistics by user");
    vector_each (user, &stats->users)
        printf("\t%-16s(%8u) count:%-6" PRIu64 " ave_time:%-6" PRIu64 " total_time:%" PRIu64 "\n",
               user_name(arena, user->uid), user->uid, user->count, user->busy_us / user->count,
               user->busy_us);
}

/* These are Slurm's counts of things that rota lacks. Its one planner is reported as the main scheduler. */
static const char *const zero_counts =
    "agent_queue_size,agent_thread_count,dbd_agent_queue_size,gettimeofday_latency,"
    "schedule_cycle_mean_depth,schedule_cycle_depth,schedule_exit.end_job_queue,"
    "schedule_exit.default_queue_depth,schedule_exit.max_job_start,schedule_exit.max_rpc_cnt,"
    "schedule_exit.max_sched_time,schedule_exit.licenses,bf_backfilled_jobs,bf_last_backfilled_jobs,"
    "bf_backfilled_het_jobs,bf_cycle_counter,bf_cycle_mean,bf_depth_mean,bf_depth_mean_try,bf_cycle_sum,"
    "bf_cycle_last,bf_cycle_max,bf_exit.end_job_queue,bf_exit.bf_max_job_start,bf_exit.bf_max_job_test,"
    "bf_exit.bf_max_time,bf_exit.bf_node_space_size,bf_exit.state_changed,bf_last_depth,bf_last_depth_try,"
    "bf_depth_sum,bf_depth_try_sum,bf_queue_len,bf_queue_len_mean,bf_queue_len_sum,bf_table_size,"
    "bf_table_size_sum,bf_table_size_mean";

/* Returns the members of Slurm's schema, other than those in `counts` and the users. */
static json_t *slurm_statistics(const struct stats *stats, struct arena *arena)
{
    const struct spread *planning = &stats->planning_us;
    uint64_t minutes = (uint64_t)MAX((stats->now_ms - stats->since_ms) / 60000, 1);
    json_t *statistics =
        json_pack("{si si so so so sI sI sI sI sI sI sI so sb s[] s[] s[]}", "parts_packed", 1,
                  "server_thread_count", 1, "req_time", json_optional(maybe_of(stats->now_ms / 1000)),
                  "req_time_start", json_optional(maybe_of(stats->since_ms / 1000)), "job_states_ts",
                  json_optional(maybe_of(stats->now_ms / 1000)), "schedule_cycle_last", planning->last,
                  "schedule_cycle_max", planning->max, "schedule_cycle_sum", planning->sum,
                  "schedule_cycle_total", planning->count, "schedule_cycle_mean", mean_of(planning),
                  "schedule_cycle_per_minute", planning->count / minutes, "schedule_queue_length",
                  stats->pending, "bf_when_last_cycle", json_optional(maybe_of(0)), "bf_active", false,
                  "rpcs_by_message_type", "pending_rpcs", "pending_rpcs_by_hostlist");
    string_vector paths = text_split(arena, zero_counts, ",");
    vector_each (path, &paths)
        json_set_path(statistics, *path, json_integer(0));
    return statistics;
}

static void print_json(const struct stats *stats, const char *cluster_name, struct arena *arena)
{
    json_t *statistics = slurm_statistics(stats, arena), *users = json_array();
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        json_object_set_new(statistics, counts[i].key,
                            json_integer(*(const int64_t *)member_at(stats, counts[i].offset)));
    for (size_t i = 0; i < COUNT_OF(spreads); i++) {
        const struct spread *spread = member_at(stats, spreads[i].offset);
        json_object_set_new(statistics, spreads[i].key,
                            json_pack("{sI sI sI sI sI}", "count", spread->count, "mean", mean_of(spread),
                                      "median", spread->median, "p99", spread->p99, "max", spread->max));
    }
    vector_each (user, &stats->users)
        json_array_append_new(users,
                              json_pack("{sI so sI sI so}", "user_id", (json_int_t)user->uid, "user",
                                        json_from_text(user_name(arena, user->uid)), "count", user->count,
                                        "total_time", user->busy_us, "average_time",
                                        json_optional(maybe_of((int64_t)(user->busy_us / user->count)))));
    json_object_set_new(statistics, "rpcs_by_user", users);
    json_print_object(json_pack("{so}", "statistics", statistics), cluster_name);
}

int sdiag_main(struct invocation *cmd)
{
    struct request request = { 0 };
    struct option_parser parser = { &(struct option_table)OPTION_TABLE(options), 1, &request, cmd->arena };
    struct error err;
    input_variables_add(&parser, "sdiag");
    if (!options_read_environment(&parser, &err) || !options_parse(&parser, &cmd->words, &err))
        return command_fail(cmd, 1, "%s", err.text);
    if (parser.operands.count)
        return command_fail(cmd, 1, "unexpected \"%.60s\"; --help lists the options",
                            parser.operands.items[0]);
    if (request.version)
        return slurm_print_version();
    if (request.help)
        return command_help(cmd, "[OPTION...]", "Shows how busy the controller is, and with what.", &parser);
    command_advise_all(cmd, &parser.warnings);

    AUTO_CLIENT struct client *client = client_open(NULL, &err);
    const struct stats *stats =
        client ? client_call(client, MSG_GET_STATS, &(struct stats_request){ request.reset }, MSG_STATS,
                             cmd->arena, &err)
               : NULL;
    const struct status_reply *status =
        stats ? client_call(client, MSG_GET_STATUS, NULL, MSG_STATUS, cmd->arena, &err) : NULL;
    if (!status)
        return command_fail(cmd, 1, "%s", slurm_error_text(cmd->arena, err.code, err.text));
    if (request.reset)
        puts("Reset scheduling statistics");
    else if (request.json)
        print_json(stats, status->cluster_name, cmd->arena);
    else
        print_text(stats, cmd->arena);
    return 0;
}
