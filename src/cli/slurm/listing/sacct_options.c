#include "cli/slurm/listing/sacct_options.h"

#include "base/duration.h"
#include "base/hostlist.h"
#include "cli/common/show.h"
#include "cli/common/when.h"
#include "cli/slurm/job_states.h"
#include "cli/slurm/listing/sacct_fields.h"
#include "os/clock.h"
#include "os/users.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

static const char default_fields[] = "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode";
static const char brief_fields[] = "JobID,State,ExitCode";
static const char long_fields[] =
    "JobID,JobIDRaw,JobName,Partition,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,MaxRSSNode,"
    "MaxRSSTask,AveRSS,MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,"
    "NTasks,"
    "AllocCPUS,Elapsed,State,ExitCode,AveCPUFreq,ReqCPUFreqMin,ReqCPUFreqMax,ReqCPUFreqGov,ReqMem,"
    "ConsumedEnergy,MaxDiskRead,MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,MaxDiskWrite,MaxDiskWriteNode,"
    "MaxDiskWriteTask,AveDiskWrite,ReqTRES,AllocTRES,TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,"
    "TRESUsageInMaxTask,TRESUsageInMin,TRESUsageInMinNode,TRESUsageInMinTask,TRESUsageInTot,TRESUsageOutMax,"
    "TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutAve,TRESUsageOutTot";

static bool add_field_set(const struct option_call *call, struct error *err)
{
    (void)err;
    struct sacct *sacct = call->target;
    arena_push(call->arena, &sacct->fields, call->option->letter == 'b' ? brief_fields : long_fields);
    return true;
}

/* Of --allusers and --user, the later one wins. */
static bool choose_all_users(const struct option_call *call, struct error *err)
{
    (void)err;
    struct sacct *sacct = call->target;
    sacct->all_users = true;
    sacct->users.count = 0;
    return true;
}

static bool add_jobs(const struct option_call *call, struct error *err)
{
    return step_refs_parse(call->arena, call->value, &((struct sacct *)call->target)->refs, err);
}

static bool add_nodes(const struct option_call *call, struct error *err)
{
    return hostlist_expand(call->arena, call->value, &((struct sacct *)call->target)->filter.nodes, err);
}

static bool add_states(const struct option_call *call, struct error *err)
{
    return job_states_parse(call->value, &((struct sacct *)call->target)->states, err);
}

static bool set_span(const struct option_call *call, struct error *err)
{
    struct sacct *sacct = call->target;
    const char *at = call->value;
    uint64_t min = 0, max;
    bool good = number_scan(&at, UINT32_MAX, &min);
    max = min;
    if (good && *at == '-') {
        at++;
        good = number_scan(&at, UINT32_MAX, &max);
    }
    if (!good || *at || max < min)
        return error_set(err, ERR_SYNTAX,
                         "cannot read --%s=%.40s; write a count such as 4, or a range such as 2-8",
                         call->option->name, call->value);
    *(call->option->letter == 'i' ? &sacct->nodes : &sacct->cpus) =
        (struct span){ (int64_t)min, (int64_t)max };
    return true;
}

static bool set_limit(const struct option_call *call, struct error *err)
{
    struct sacct *sacct = call->target;
    struct maybe *limit_s = call->option->letter == 'k' ? &sacct->min_limit_s : &sacct->max_limit_s;
    limit_s->set = true;
    return duration_parse_limit(call->value, &limit_s->value, err);
}

static bool set_unit(const struct option_call *call, struct error *err)
{
    char unit = (char)toupper((unsigned char)call->value[0]);
    if (!unit || !strchr("KMGTP", unit))
        return error_set(err, ERR_SYNTAX, "Invalid unit type '%.20s'; use K, M, G, T or P", call->value);
    ((struct sacct *)call->target)->unit = unit;
    return true;
}

static bool set_whole_het_jobs(const struct option_call *call, struct error *err)
{
    bool is_whole = text_equal_nocase(text_or(call->value, "yes"), "yes");
    ((struct sacct *)call->target)->whole_het_jobs = maybe_of(is_whole);
    return is_whole || text_equal_nocase(call->value, "no") ||
           error_set(err, ERR_SYNTAX, "Invalid --whole-hetjob value \"%.40s\"; give yes or no", call->value);
}

#define SETS(member) OPTION_SETS(sacct, member)

static const struct option_def options[] = {
    { "accounts", 'A', "NAMES", SETS(filter.accounts), .help = "only jobs of these accounts" },
    { "allclusters", 'L', .help = "every cluster, which is this one" },
    { "allocations", 'X', SETS(no_steps), .help = "leave out the steps" },
    { "allusers", 'a', .apply = choose_all_users, .help = "everyone's jobs, not only your own" },
    { "array", SETS(unfold), .help = "give each task of an array that never started a line" },
    { "batch-script", 'B', SETS(script), .help = "print the scripts of the jobs that -j names" },
    { "brief", 'b', .apply = add_field_set, .help = "show the id, the state and the exit code" },
    { "constraints", 'C', "FEATURES", SETS(constraints), .help = "only jobs that asked for all of these" },
    { "delimiter", .arg = "TEXT", SETS(shared.delimiter), .help = "what -p and -P put between fields" },
    { "duplicates", 'D', SETS(duplicates), .help = "show every attempt of a requeued job" },
    { "endtime", 'E', "TIME", SETS(until), .help = "only jobs from before this time" },
    { "env-vars", SETS(environment), .help = "print the environments of the jobs that -j names" },
    { "expand-patterns", .help = "fill in the patterns of file names, as is always done" },
    { "format", 'o', "FIELDS", SETS(fields), .help = "choose columns, as in JobID,State%20" },
    { "fields", .arg = "FIELDS", SETS(fields) },
    { "group", 'g', "GROUPS", SETS(groups), .help = "only jobs of these groups" },
    { "gid", .arg = "GROUPS", SETS(groups) },
    { "help", 'h', SETS(shared.help), .help = "print this list" },
    { "helpformat", 'e', SETS(help_fields), .help = "list the fields" },
    { "helpreason", SETS(help_reasons), .help = "list the reasons" },
    { "helpstate", SETS(help_states), .help = "list the states" },
    { "jobs", 'j', "IDS", .apply = add_jobs, .help = "only these jobs or steps, however old" },
    { "long", 'l', .apply = add_field_set, .help = "show many columns" },
    { "name", .arg = "NAMES", SETS(filter.names), .help = "only jobs with these names" },
    { "ncpus", 'I', "MIN[-MAX]", .apply = set_span, .help = "only jobs with this many CPUs" },
    { "nnodes", 'i', "MIN[-MAX]", .apply = set_span, .help = "only jobs with this many nodes" },
    { "nodelist", 'N', "NODES", .apply = add_nodes, .help = "only jobs that ran on these nodes" },
    { "noheader", 'n', SETS(shared.no_header), .help = "leave out the titles" },
    { "parsable", 'p', SETS(shared.parsable), .help = "end each field with |" },
    { "parsable2", 'P', SETS(shared.parsable2), .help = "put | between fields" },
    { "partition", 'r', "NAMES", SETS(filter.partitions), .help = "only jobs in these partitions" },
    { "qos", 'q', "NAMES", SETS(filter.qos), .help = "only jobs with these QOS names" },
    { "reason", 'R', "REASONS", SETS(reasons), .help = "only jobs with these reasons" },
    { "starttime", 'S', "TIME", SETS(since),
      .help = "only jobs from after this time; midnight if not given" },
    { "state", 's', "STATES", .apply = add_states,
      .help = "only jobs in these states between the two times" },
    { "timelimit-max", 'K', "LIMIT", .apply = set_limit, .help = "only jobs with at most this time limit" },
    { "timelimit-min", 'k', "LIMIT", .apply = set_limit,
      .help = "only jobs with this time limit, or with -K at least it" },
    { "truncate", 'T', SETS(truncate), .help = "count only the time between -S and -E" },
    { "units", .arg = "K|M|G|T|P", .apply = set_unit, .help = "write all sizes in this unit" },
    { "use-local-uid", .help = "look users up on this host, as is always done" },
    { "user", 'u', "USERS", SETS(users), .help = "only jobs of these users" },
    { "uid", .arg = "USERS", SETS(users) },
    { "wckeys", 'W', "NAMES", SETS(filter.wckeys), .help = "only jobs with these keys" },
    { "whole-hetjob", .arg = "yes|no", .arg_optional = true, .apply = set_whole_het_jobs,
      .help = "with --jobs, list all parts of a heterogeneous job, or only those named" },
    { "associations", 'x', "IDS", REFUSED("choose jobs with --accounts and --user") },
    { "completion", 'c', REFUSED("there is one history; leave the option out") },
    { "file", 'f', "PATH", REFUSED("there is one history; leave the option out") },
    { "flags", 'F', "FLAGS", REFUSED("one scheduler starts all jobs; leave the option out") },
};

const struct option_table sacct_options = OPTION_TABLE(options);

bool sacct_describe(const void *target)
{
    const struct sacct *sacct = target;
    if (sacct->help_fields)
        format_print_help(&sacct_fields, false);
    for (enum job_state state = 0; sacct->help_states && state < JOB_STATE_COUNT; state++)
        puts(job_state_name(state));
    for (enum job_reason reason = 0; sacct->help_reasons && !text_equal(job_reason_name(reason), "Unknown");
         reason++)
        puts(job_reason_name(reason));
    return sacct->help_fields || sacct->help_states || sacct->help_reasons;
}

static bool prepare_owners(struct sacct *sacct, struct arena *arena, struct error *err)
{
    struct job_filter *filter = &sacct->filter;
    vector_each (name, &sacct->groups) {
        uint32_t gid;
        if (!group_find(*name, &gid))
            return error_set(err, ERR_INVALID, "Invalid group id: %.60s; give a group's name or a gid",
                             *name);
        arena_push(arena, &filter->gids, gid);
    }
    if ((sacct->all_users && !sacct->users.count) || strings_contain(&sacct->users, "-1"))
        return true;
    if (!sacct->users.count && !sacct->refs.count && getuid() != 0)
        arena_push(arena, &filter->uids, getuid());
    return listing_parse_users(arena, text_join(arena, &sacct->users, ","), &filter->uids, err);
}

static bool prepare_window(struct sacct *sacct, struct error *err)
{
    struct maybe since_ms = { .set = sacct->since }, until_ms = { .set = sacct->until };
    if ((since_ms.set && !when_parse(sacct->since, true, &since_ms.value, err)) ||
        (until_ms.set && !when_parse(sacct->until, true, &until_ms.value, err)))
        return error_wrap(err, "Invalid time specification");
    until_ms.value += 999; /* The window includes the whole of its last second. */
    sacct->window = window_make(since_ms, until_ms, sacct->refs.count, sacct->states, clock_wall_ms());
    return sacct->window.since_ms <= sacct->window.until_ms ||
           error_set(err, ERR_INVALID, "Start time requested is after end time; give an earlier --starttime");
}

static bool prepare_layout(struct sacct *sacct, struct arena *arena, struct error *err)
{
    const char *variable = getenv("SACCT_FORMAT"),
               *default_columns = variable && *variable ? variable : default_fields;
    const char *fields = sacct->fields.count ? text_join(arena, &sacct->fields, ",") : default_columns;
    if (!listing_make_sacct_style_layout(arena, &sacct->shared, &sacct_fields, fields, &sacct->layout, err))
        return false;
    if (!strings_contain(&sacct->fields, long_fields))
        listing_warn_of_empty_fields(arena, &sacct->shared, &sacct->layout);
    return true;
}

void sacct_report_window(const void *target, const struct invocation *cmd)
{
    static const char format[] = "%a %b %d %T %Y";
    const struct sacct *sacct = target;
    command_note(cmd, "Jobs %s in the time window from %s to %s",
                 sacct->states ? "in the chosen states" : "Eligible",
                 show_date(format, MAX(sacct->window.since_ms, 0)).text,
                 show_date(format, sacct->until ? sacct->window.until_ms
                                                : MIN(sacct->window.until_ms, clock_wall_ms()))
                     .text);
}

bool sacct_prepare(void *target, struct arena *arena, const string_vector *operands, struct error *err)
{
    struct sacct *sacct = target;
    if ((sacct->script || sacct->environment) && (!sacct->refs.count || sacct->script == sacct->environment))
        return error_set(err, ERR_INVALID,
                         "give one of --batch-script and --env-vars, and name the jobs with -j");
    step_refs_narrow(arena, &sacct->refs, &sacct->filter);
    /* A job that has ended was once pending and running, so a filter on those states cannot be left to the
     * controller. */
    sacct->filter.states = sacct->states & JOB_STATES_LIVE ? 0 : sacct->states;
    return listing_refuse_operands(operands, err) && prepare_owners(sacct, arena, err) &&
           prepare_window(sacct, err) && prepare_layout(sacct, arena, err);
}
