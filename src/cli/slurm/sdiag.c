/* sdiag shows the controller's statistics. It first prints the lines of Slurm's sdiag that monitoring tools
 * read, and then rota's own figures. */
#include "cli/common/show.h"
#include "cli/slurm/input_variables.h"
#include "cli/slurm/slurm.h"
#include "client/client.h"
#include "client/json_print.h"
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

static void print_json(const struct stats *stats)
{
    json_t *statistics = json_object(), *users = json_array();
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
        json_array_append_new(users, json_pack("{sI sI sI}", "user_id", (json_int_t)user->uid, "count",
                                               user->count, "total_time", user->busy_us));
    json_object_set_new(statistics, "rpcs_by_user", users);
    json_print_document(stdout, json_pack("{so}", "statistics", statistics));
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
    if (!stats)
        return command_fail(cmd, 1, "%s", slurm_error_text(cmd->arena, err.code, err.text));
    if (request.reset)
        puts("Reset scheduling statistics");
    else if (request.json)
        print_json(stats);
    else
        print_text(stats, cmd->arena);
    return 0;
}
