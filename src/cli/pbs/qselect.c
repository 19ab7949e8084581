/* PBS's qselect, which prints the ids of the jobs that match its options. */
#include "cli/pbs/job_rows.h"
#include "cli/pbs/queues.h"

#include <string.h>

struct request {
    struct job_filter filter;
    string_vector users;
    const char *states;
    bool ended_too, only_ended, only_arrays, subjobs;
};

#define SETS(member) OPTION_SETS(request, member)

/* clang-format off */
static const struct option_def options[] = {
    { NULL, 'u', "USER,...", SETS(users), .help = "only these users' jobs" },
    { NULL, 's', "STATES", SETS(states), .help = "only jobs in these states, such as QW" },
    { NULL, 'q', "QUEUE", SETS(filter.partitions), .help = "only jobs in this queue" },
    { NULL, 'N', "NAME", SETS(filter.names), .help = "only jobs with this name" },
    { NULL, 'A', "ACCOUNT", SETS(filter.accounts), .help = "only jobs of this account" },
    { NULL, 'P', "PROJECT", SETS(filter.accounts) },
    { NULL, 'J', SETS(only_arrays), .help = "only arrays" },
    { NULL, 'T', SETS(subjobs), .help = "subjobs in place of their arrays" },
    { NULL, 'x', SETS(ended_too), .help = "also jobs that have ended" },
    { NULL, 'H', SETS(only_ended), .help = "only those" },
    { NULL, 'l', "RESOURCE.OP.VALUE", REFUSED("choose among `qstat -f -F json` with jq") },
};
/* clang-format on */

static bool is_wanted(const struct request *request, const struct pbs_row *row)
{
    /* Scripts for Torque ask for state R, and do not know the state B of an array that has begun. */
    bool in_state = !request->states || strchr(request->states, row->state) ||
                    (row->state == 'B' && strchr(request->states, 'R'));
    return in_state && (!request->only_ended || row->state == 'F') &&
           (!request->only_arrays || row->job->array_id) && !(request->subjobs && row->members.count);
}

int pbs_qselect(struct invocation *cmd, struct cluster_cache *cache)
{
    struct request request = { 0 };
    struct option_parser parser =
        pbs_parser(cmd->arena, &(struct option_table)OPTION_TABLE(options), &request);
    struct error err;
    pbs_row_vector rows = { 0 };
    int status;
    if (!pbs_parse(cmd, &parser, "[OPTION]...", "Print the ids of the jobs that match, as PBS does.",
                   &status))
        return status;
    if (parser.operands.count ||
        (request.states && request.states[strspn(request.states, "BCEFHMQRSTUWX")])) {
        error_fill(&err, ERR_SYNTAX, "give only options, and for -s, letters such as QW; --help lists them");
        return pbs_fail(cmd, &err);
    }
    vector_each (queue, &request.filter.partitions) {
        if (!pbs_check_queue(cache, *queue = arena_copy(cmd->arena, *queue, strcspn(*queue, "@")), &err))
            return pbs_fail(cmd, &err);
    }
    qsub_read_users(cmd->arena, &request.users, &request.filter.uids);
    if (!pbs_rows_list(cache, request.filter, request.ended_too || request.only_ended, request.subjobs, &rows,
                       &err))
        return pbs_fail(cmd, &err);
    vector_each (row, &rows) {
        if (is_wanted(&request, row))
            puts(row->id);
    }
    return 0;
}
