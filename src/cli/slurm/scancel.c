/* scancel cancels or signals jobs. The controller selects the jobs, so one request serves any number of
 * them. */
#include "base/hostlist.h"
#include "base/signal_name.h"
#include "base/text.h"
#include "cli/slurm/cluster_choice.h"
#include "cli/slurm/input_variables.h"
#include "cli/slurm/job_ids.h"
#include "cli/slurm/job_states.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/submit/job_request.h"
#include "cli/slurm/used_options.h"
#include "os/users.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

struct scancel {
    struct job_command command;
    const char *account, *name, *nodes, *partition, *qos, *reservation, *signal, *state, *user, *wckey,
        *clusters;
    bool me, batch, full, interactive, quiet, verbose, help, version;
    bool filtered;
    VECTOR(struct job_ref) scripts; /* The jobs that were named as JOB.batch. */
};

#define SETS(member) OPTION_SETS(scancel, member)

/* clang-format off */
static const struct option_def options[] = {
    { "account", 'A', "NAMES", .env = "SCANCEL_ACCOUNT", SETS(account),
      .help = "only jobs of these accounts" },
    { "name", 'n', "NAME", .env = "SCANCEL_NAME", SETS(name), .help = "only jobs of this name" },
    { "jobname", .arg = "NAME", SETS(name) },
    { "nodelist", 'w', "NODES", SETS(nodes), .help = "only jobs that run on any of these nodes" },
    { "partition", 'p', "NAMES", .env = "SCANCEL_PARTITION", SETS(partition),
      .help = "only jobs in these partitions" },
    { "qos", 'q', "NAMES", .env = "SCANCEL_QOS", SETS(qos),
      .help = "only jobs of these qualities of service" },
    { "reservation", 'R', "NAMES", SETS(reservation), .help = "only jobs in these reservations" },
    { "state", 't', "STATES", .env = "SCANCEL_STATE", SETS(state),
      .help = "only PENDING, RUNNING or SUSPENDED jobs" },
    { "user", 'u', "USERS", .env = "SCANCEL_USER", SETS(user), .help = "only these users' jobs" },
    { "me", SETS(me), .help = "only your own jobs" },
    { "wckey", .arg = "KEYS", .env = "SCANCEL_WCKEY", SETS(wckey), .help = "only jobs with these keys" },
    { "clusters", 'M', "NAMES", .env = "SLURM_CLUSTERS", SETS(clusters),
      .help = "only if this cluster is among them" },
    { "cluster", .arg = "NAMES", SETS(clusters) },
    { "signal", 's', "SIGNAL", SETS(signal), .help = "send this signal to the steps, and let the job go on" },
    { "batch", 'b', .env = "SCANCEL_BATCH", SETS(batch), .help = "send it to the script's shell alone" },
    { "full", 'f', .env = "SCANCEL_FULL", SETS(full), .help = "send it to all of the job's processes" },
    { "interactive", 'i', .env = "SCANCEL_INTERACTIVE", SETS(interactive),
      .help = "ask about each job first" },
    { "quiet", 'Q', SETS(quiet), .help = "do not report jobs that are unknown or have ended" },
    { "verbose", 'v', .env = "SCANCEL_VERBOSE", SETS(verbose),
      .help = "say what is done, and what was not found" },
    { "help", SETS(help), .help = "print this text" },
    { "usage", SETS(help) },
    { "version", 'V', SETS(version), .help = "print the version" },
    { "ctld", .env = "SCANCEL_CTLD",
      IGNORED("every request goes to the controller") },
    { "hurry", 'H', .env = "SCANCEL_HURRY",
      IGNORED("there are no burst buffers to wait for") },
    { "cron", 'c', .env = "SCANCEL_CRON", IGNORED("there are no scrontab jobs") },
    { "sibling", .arg = "CLUSTER",
      REFUSED("there are no federations, so leave it out") },
    { "admin-comment", .arg = "TEXT",
      REFUSED("first note it with `scontrol update JobId=ID Comment=TEXT`") },
};
/* clang-format on */

static bool read_users(struct arena *arena, struct scancel *asked, struct error *err)
{
    u32_vector *uids = &asked->command.filter.uids;
    string_vector users = text_split(arena, asked->user, ",");
    vector_each (user, &users) {
        uint32_t uid;
        if (!user_find(*user, &uid))
            return error_set(err, ERR_SYNTAX, "Invalid user name: %.40s; give a login name or a number",
                             *user);
        arena_push(arena, uids, uid);
    }
    if (asked->me)
        arena_push(arena, uids, getuid());
    return true;
}

static bool read_filter(struct arena *arena, struct scancel *asked, struct error *err)
{
    struct job_filter *filter = &asked->command.filter;
    /* An empty value, as from an unset shell variable, is refused, because it would otherwise select every
     * job. */
    const char *lists[] = { asked->account, asked->nodes, asked->partition,   asked->qos, asked->state,
                            asked->user,    asked->wckey, asked->reservation, asked->name };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (lists[i] && !lists[i][strspn(lists[i], ", \t\n")])
            return error_set(err, ERR_SYNTAX,
                             "a filter has an empty value; fill it in, or leave the option out");
        asked->filtered |= lists[i] != NULL;
    }
    asked->filtered |= asked->me;
    filter->accounts = text_split(arena, asked->account, ",");
    filter->partitions = text_split(arena, asked->partition, ",");
    filter->qos = text_split(arena, asked->qos, ",");
    filter->wckeys = text_split(arena, asked->wckey, ",");
    filter->reservations = text_split(arena, asked->reservation, ",");
    if (asked->name)
        arena_push(arena, &filter->names, asked->name);
    return read_users(arena, asked, err) &&
           (!asked->state || job_states_parse(asked->state, &filter->states, err)) &&
           job_request_read_hosts(arena, &asked->nodes, err) &&
           (!asked->nodes || hostlist_expand(arena, asked->nodes, &filter->nodes, err));
}

static bool read_signal(struct scancel *asked, struct error *err)
{
    struct job_command *command = &asked->command;
    command->signal = SIGKILL;
    if (asked->signal && !signal_name_parse(asked->signal, &command->signal, err))
        return error_wrap(err, "Unknown job signal");
    command->scope = asked->full ? SIGNAL_EVERYTHING : asked->batch ? SIGNAL_BATCH_SHELL : SIGNAL_STEPS;
    command->verb = command->signal == SIGKILL ? VERB_CANCEL : VERB_SIGNAL;
    return true;
}

static bool read_ids(struct arena *arena, struct scancel *asked, const string_vector *operands,
                     struct error *err)
{
    string_vector ids = job_ids_split(arena, operands);
    vector_each (id, &ids) {
        const char *dot = strrchr(*id, '.');
        bool is_script = text_equal(dot, ".batch");
        struct job_ref ref;
        if (!job_ids_parse(arena, is_script ? arena_copy(arena, *id, (size_t)(dot - *id)) : *id, &ref, err))
            return error_set(
                err, ERR_SYNTAX,
                "Invalid job id %.60s; write it as 12, 12_3, 12_[3-5], 12.0 or 12.batch, or use --name", *id);
        if (is_script)
            arena_push(arena, &asked->scripts, ref);
        else
            arena_push(arena, &asked->command.filter.jobs, ref);
    }
    return ids.count || (asked->filtered && !operands->count) ||
           error_set(err, ERR_SYNTAX,
                     "No job identification provided; give job ids, or a filter such as --me");
}

static bool confirm(const struct scancel *asked, const struct job *job, const char *id)
{
    AUTO_BUFFER struct buffer question = { 0 };
    buffer_printf(&question, "%s job_id=%s name=", asked->command.verb == VERB_CANCEL ? "Cancel" : "Signal",
                  id);
    text_append_printable(&question, text_or(job->spec->name, ""));
    buffer_add(&question, " partition=");
    text_append_printable(&question, text_or(job_partition(job), ""));
    for (;;) {
        printf("%s [y/n]? ", question.data);
        fflush(stdout);
        char answer[80];
        if (!fgets(answer, sizeof answer, stdin))
            return false;
        if (*answer && strchr("yYnN", *answer))
            return *answer == 'y' || *answer == 'Y';
    }
}

/* Returns a reference to the job. For a block of array tasks, the reference covers only the tasks that
 * `wanted` names, or the whole block if `wanted` is NULL. */
static struct job_ref part_of(struct arena *arena, const struct job *job, const struct job_ref *wanted)
{
    if (job->task.set)
        return (struct job_ref){ job->array_id, arena_printf(arena, "%" PRId64, job->task.value) };
    if (!job->tasks || !wanted || !wanted->tasks)
        return (struct job_ref){ job_family(job), job->tasks };
    AUTO_RANGES struct ranges block = { 0 }, named = { 0 };
    struct error unused;
    ranges_parse(&block, job->tasks, &unused);
    ranges_parse(&named, wanted->tasks, &unused);
    AUTO_RANGES struct ranges both = ranges_extract(&block, &named);
    return (struct job_ref){ job->array_id, ranges_text(arena, &both) };
}

static void offer(struct arena *arena, struct scancel *asked, const struct job *job,
                  const struct job_ref *wanted)
{
    struct job_ref part = part_of(arena, job, wanted);
    if (wanted)
        part.step = wanted->step;
    if (confirm(asked, job, job_ids_text(arena, &part)))
        arena_push(arena, &asked->command.filter.jobs, part);
}

/* Asks the user about each job, and leaves in the command only the jobs that the user agrees to. */
static bool ask_about_each(struct arena *arena, struct client *client, struct scancel *asked,
                           struct error *err)
{
    const struct job_query query = { .filter = asked->command.filter, .reach = REACH_LIVE };
    struct job_listing listing;
    if (!client_list_jobs(client, &query, arena, &listing, err))
        return false;
    memset(&asked->command.filter.jobs, 0, sizeof asked->command.filter.jobs);
    vector_each (job, &listing.jobs) {
        if (!query.filter.jobs.count)
            offer(arena, asked, job, NULL);
        vector_each (wanted, &query.filter.jobs) {
            if (job_ref_names(wanted, job))
                offer(arena, asked, job, wanted);
        }
    }
    return true;
}

static void announce(const struct invocation *cmd, const struct job_command *command)
{
    vector_each (ref, &command->filter.jobs) {
        const char *id = job_ids_text(cmd->arena, ref);
        const char *noun = ref->step.set ? "step" : "job";
        if (command->verb == VERB_CANCEL)
            fprintf(stderr, "%s: Terminating %s %s\n", cmd->name, noun, id);
        else
            fprintf(stderr, "%s: Signal %u to %s %s\n", cmd->name, command->signal, noun, id);
    }
}

/* Tools cancel jobs that may already have ended, and take any message for a failure. So a plain cancellation
 * of a job that has gone succeeds in silence. */
static int report_refusal(const struct invocation *cmd, const struct scancel *asked,
                          const struct job_refusal *refusal)
{
    bool gone = refusal->code == ERR_NO_JOB || refusal->code == ERR_JOB_ENDED;
    bool plain = asked->command.verb == VERB_CANCEL && !asked->filtered && !refusal->job.step.set;
    int status = !gone || !(plain || asked->quiet);
    if (status || (asked->verbose && !asked->quiet))
        command_fail(cmd, status, "Kill job error on job %s %s: %s", refusal->job.step.set ? "step id" : "id",
                     job_ids_text(cmd->arena, &refusal->job),
                     slurm_error_text(cmd->arena, refusal->code, text_or(refusal->text, "")));
    return status;
}

static int fail(const struct invocation *cmd, const struct error *err)
{
    return command_fail(cmd, 1, "%s", slurm_error_text(cmd->arena, err->code, err->text));
}

static int send_command(const struct invocation *cmd, struct client *client, struct scancel *asked)
{
    struct error err;
    int status = 0;
    if (asked->interactive && !ask_about_each(cmd->arena, client, asked, &err))
        return fail(cmd, &err);
    if (asked->interactive && !asked->command.filter.jobs.count)
        return status;

    if (asked->verbose)
        announce(cmd, &asked->command);
    const struct job_command_result *result =
        client_call(client, MSG_JOB_COMMAND, &asked->command, MSG_JOB_COMMAND_RESULT, cmd->arena, &err);
    if (!result)
        return fail(cmd, &err);
    vector_each (refusal, &result->refusals)
        status |= report_refusal(cmd, asked, refusal);
    if (asked->filtered && !result->jobs_affected && !result->refusals.count && !asked->quiet) {
        bool named = asked->command.filter.jobs.count > 0;
        if (named || asked->verbose)
            status |= command_fail(cmd, named, "No active jobs match ALL job filters");
    }
    return status;
}

static int send_commands(const struct invocation *cmd, struct scancel *asked)
{
    struct error err;
    AUTO_CLIENT struct client *client = cluster_choice_open(asked->clusters, &err);
    if (!client)
        return fail(cmd, &err);
    if (!asked->scripts.count)
        return send_command(cmd, client, asked);
    /* The first command is skipped if it has no ids, because it would then select every job that the filter
     * admits. */
    int status = asked->command.filter.jobs.count ? send_command(cmd, client, asked) : 0;
    asked->command.scope = asked->full ? SIGNAL_EVERYTHING : SIGNAL_BATCH_SHELL;
    asked->command.filter.jobs.items = asked->scripts.items;
    asked->command.filter.jobs.count = asked->scripts.count;
    return status | send_command(cmd, client, asked);
}

int scancel_main(struct invocation *cmd)
{
    static const struct option_table table = OPTION_TABLE(options);
    struct scancel asked = { 0 };
    struct option_parser parser = {
        .tables = &table, .table_count = 1, .target = &asked, .arena = cmd->arena
    };
    struct error err;
    input_variables_add(&parser, "scancel");
    if (!options_read_environment(&parser, &err) || !options_parse(&parser, &cmd->words, &err))
        return fail(cmd, &err);
    if (asked.help)
        return command_help(cmd, "[OPTION]... [JOB[_TASKS][.STEP]]...",
                            "Cancel or signal the jobs named, or all that pass the filters.", &parser);
    if (asked.version)
        return slurm_print_version();
    if (used_options_verbosity(&parser) > 1)
        used_options_list(cmd, &parser, NULL);
    if (!read_filter(cmd->arena, &asked, &err) || !read_signal(&asked, &err) ||
        !read_ids(cmd->arena, &asked, &parser.operands, &err))
        return fail(cmd, &err);
    command_advise_all(cmd, &parser.warnings);
    return send_commands(cmd, &asked);
}
