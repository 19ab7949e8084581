/* rota nest: starts a private cluster, runs the user's command in it, and then waits for the jobs that the
 * command left. */
#include "cli/rota/nest/nest.h"

#include "base/duration.h"
#include "base/signal_name.h"
#include "cli/common/commands_path.h"
#include "cli/common/context.h"
#include "cli/common/shell_word.h"
#include "cli/common/verb.h"
#include "cli/rota/nest/internal.h"
#include "model/notice.h"
#include "os/clock.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sysexits.h>

enum {
    CANNOT_RUN_STATUS = 126,
    NOT_FOUND_STATUS = 127,
    POLL_MS = 100,
    /* If no job runs, and this many polls in a row find the same number of waiting jobs, the queue is
     * taken to be stuck. */
    QUIET_POLLS = 6,
    /* The nest closes this long before its nodes would leave by themselves. */
    EARLY_MS = 1000,
    DEFAULT_RESUBMITS = 3,
    DEFAULT_IDLE_S = 30,
};

/* The outer scheduler's variables are withheld from the command, in addition to the variables that sbatch
 * never passes from one job to the next. */
static const char *const outer_prefixes[] = { "SLURM_",     "SBATCH_",    "SALLOC_", "SRUN_",
                                              "SGE_",       "PBS_",       "PMIX_",   "ROTA_RUN",
                                              "ROTA_TASK_", "ROTA_HOST=", "ARC=" };

#define SETS(member) OPTION_SETS(nest_request, member)

static bool set_resubmit(const struct option_call *call, struct error *err)
{
    (void)err;
    ((struct nest_request *)call->target)->resubmit = text_or(call->value, "");
    return true;
}

static const struct option_def nest_options[] = {
    { .name = "dir",
      .arg = "FOLDER",
      SETS(dir),
      .help = "its state and history; by default rota-nest-JOBID. An earlier nest's is resumed" },
    { .name = "config",
      .arg = "FILE",
      SETS(config_path),
      .help = "settings in slurm.conf syntax, without nodes" },
    { .name = "listen",
      .arg = "HOST",
      SETS(listen),
      .help = "how the nodes reach this host, if not by its name" },
    { .name = "grace",
      .arg = "SECONDS",
      SETS(grace),
      .help = "how long jobs may checkpoint at the allocation's end; 20 by default" },
    { .name = "resubmit",
      .arg = "N",
      .arg_optional = true,
      .apply = set_resubmit,
      .help = "while jobs are left, go on in up to N more allocations; 3 by default" },
    { .name = "idle-time",
      .arg = "SECONDS",
      SETS(idle_time),
      .help = "give back a node that has had no work for this long, or never; 30 by default" },
    { .name = "join",
      SETS(join),
      .help =
          "instead, lend this node's share to the cluster of ROTA_TOKEN. It takes the options of rota join" },
    { .name = "until-end-of-input", SETS(until_end_of_input) },
    { .name = "name", .arg = "NODE", SETS(name) },
    { .name = "cpus", .arg = "COUNT", SETS(cpus) },
    { .name = "mem", .arg = "SIZE", SETS(memory) },
    { .name = "gres", .arg = "LIST", SETS(gres) },
    { .name = "features", .arg = "LIST", SETS(features) },
    { .name = "notice", .arg = "COMMAND", SETS(notice) },
    { .name = "end", .arg = "TIME", SETS(end) },
};

struct nest_state {
    const struct nest *nest;
    pid_t supervisor, command;
    int status;
    const char *cut_short; /* Why the nest closes before its work is done, or NULL. */
    bool is_out_of_time;   /* The reason is that the allocation is ending, and not that it was cancelled. */
};

static int64_t closing_ms(const struct nest *nest)
{
    return nest->outer.end_s.set ? 1000 * nest->outer.end_s.value - notice_lead_ms(nest->grace_s) : INT64_MAX;
}

struct time_left nest_time_left(const struct nest *nest)
{
    return (struct time_left){ clock_wall_ms(),
                               closing_ms(nest),
                               nest->outer.end_s.set ? nest->outer.limit_s : DURATION_UNLIMITED,
                               (closing_ms(nest) - nest->start_ms) / 1000,
                               nest->shared->has_command,
                               nest->shared->has_shrunk };
}

static bool read_numbers(struct nest *nest, struct error *err)
{
    const char *resubmit = nest->request.resubmit, *idle = nest->request.idle_time;
    nest->resubmits = resubmit ? DEFAULT_RESUBMITS : 0;
    nest->idle_s = idle ? NEST_KEEPS_NODES : DEFAULT_IDLE_S;
    if (resubmit && *resubmit && !number_parse_u32(resubmit, &nest->resubmits))
        return error_set(err, ERR_SYNTAX, "--resubmit takes a number of allocations, not \"%.40s\"",
                         resubmit);
    return !idle || text_equal(idle, "never") || number_parse_u32(idle, &nest->idle_s) ||
           error_set(err, ERR_SYNTAX, "--idle-time takes a number of seconds, or never, not \"%.40s\"", idle);
}

static bool resolve_times(const struct invocation *cmd, struct nest *nest, struct error *err)
{
    struct outer *outer = &nest->outer;
    const char *grace = nest->request.grace;
    if (!outer->kind->ask_limits(outer))
        command_warn(cmd,
                     "the scheduler did not say when this job ends, so jobs may be cut off without notice");
    int64_t left_s = MAX(maybe_or(outer->end_s, INT64_MAX) - clock_wall_ms() / 1000, 0);
    nest->grace_s = (uint32_t)MIN(NOTICE_GRACE_S, left_s / 10);
    if (grace && !number_parse_u32(grace, &nest->grace_s))
        return error_set(err, ERR_SYNTAX, "--grace takes a number of seconds, not \"%.40s\"", grace);
    return closing_ms(nest) > clock_wall_ms() ||
           error_set(err, ERR_TIME_LIMIT,
                     "job %s has %s left, and closing takes %s; ask for more time, or give a smaller --grace",
                     outer->job, duration_text(left_s).text,
                     duration_text(notice_lead_ms(nest->grace_s) / 1000).text);
}

/* The request is read now, because it changes when nodes are given back. */
static void prepare_next_request(const struct invocation *cmd, struct nest *nest)
{
    if (!nest->resubmits)
        return;
    nest->next_request = nest->outer.kind->next_request(
        &nest->outer, arena_printf(nest->arena, "%s/resumed.log", nest->request.dir));
    if (nest->next_request.count)
        return;
    nest->resubmits = 0;
    command_warn(cmd, "the scheduler did not say what this job asked for, so --resubmit has no effect");
}

static bool prepare(const struct invocation *cmd, struct nest *nest, struct error *err)
{
    struct arena *arena = nest->arena;
    struct nest_request *request = &nest->request;
    if (!outer_find(arena, &nest->outer, err) || !resolve_times(cmd, nest, err))
        return false;
    request->dir = text_or(request->dir, arena_printf(arena, "rota-nest-%s", nest->outer.job));
    if (!daemons_prepare_folder(arena, &request->dir, err))
        return false;
    prepare_next_request(cmd, nest);
    request->config_path = text_or(request->config_path, nest_folder_users_config(arena, request->dir));
    if (text_equal(request->config_path, ""))
        request->config_path = NULL;
    nest->shared =
        mmap(NULL, sizeof *nest->shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (nest->shared == MAP_FAILED)
        return error_errno(err, "cannot map memory");
    nest->shared->has_command = cmd->words.count;
    return !request->config_path || daemons_make_absolute(arena, &request->config_path, err);
}

static string_vector inner_environment(const struct nest *nest)
{
    struct arena *arena = nest->arena;
    string_vector inherited = { 0 }, kept = { 0 };
    environment_inherit_all(arena, &inherited, "");
    vector_each (entry, &inherited) {
        bool is_outer = nest->outer.kind == &outer_pbs && text_after(*entry, "OMP_NUM_THREADS=");
        for (size_t i = 0; i < COUNT_OF(outer_prefixes); i++)
            is_outer |= text_after(*entry, outer_prefixes[i]) != NULL;
        if (!is_outer)
            arena_push(arena, &kept, *entry);
    }
    /* This variable keeps the command off other jobs' GPUs. */
    environment_inherit(arena, &kept, "CUDA_VISIBLE_DEVICES");
    environment_put(arena, &kept, arena_printf(arena, "ROTA_DIR=%s", nest->request.dir));
    environment_put(arena, &kept, arena_printf(arena, "ROTA_NEST=%s", nest->request.dir));
    return kept;
}

static void start_command(const struct invocation *cmd, struct nest_state *state)
{
    struct error err;
    commands_path_put_first(cmd->arena);
    string_vector environment = inner_environment(state->nest);
    if (nest_serve_login_shells(state->nest, &environment, &err))
        state->command = children_start(cmd->words, environment, NULL, &err);
    if (!state->command)
        state->status =
            command_fail(cmd, errno == ENOENT ? NOT_FOUND_STATUS : CANNOT_RUN_STATUS, "%s", err.text);
}

/* Returns false when the nest must close. While the command runs, the signals of the terminal's keys are
 * meant for the command. */
static bool should_continue(struct nest_state *state)
{
    int signal = children_await(POLL_MS);
    bool is_key = signal == SIGINT || signal == SIGQUIT;
    if (clock_wall_ms() >= closing_ms(state->nest) - EARLY_MS)
        state->cut_short = "the allocation is ending";
    else if (signal && signal != SIGCHLD && !(is_key && state->command))
        state->cut_short = arena_printf(state->nest->arena, "it got SIG%s", signal_name_of(signal));
    else if (children_reap(&state->supervisor, NULL))
        state->cut_short = "its nodes have gone";
    /* A scheduler warns of the end with these signals, and cancels with SIGTERM. */
    state->is_out_of_time = clock_wall_ms() >= closing_ms(state->nest) - EARLY_MS || signal == SIGUSR1 ||
                            signal == SIGUSR2 || signal == SIGXCPU;
    return !state->cut_short;
}

/* Returns when the command has ended, or the nest must close. */
static void run_command(const struct invocation *cmd, struct nest_state *state)
{
    struct error err;
    if (nest_command_preceded_restart(state->nest, &cmd->words))
        command_note(
            cmd,
            "job %s was requeued after its command had succeeded, so only the jobs that are left will run",
            state->nest->outer.job);
    else
        start_command(cmd, state);
    while (!children_reap(&state->command, &state->status) && should_continue(state))
        continue;
    if (!state->command && !state->status && !nest_record_command(state->nest, &cmd->words, &err))
        command_warn(cmd, err.text);
}

struct backlog {
    uint64_t running, waiting;
    bool is_known;
};

static struct backlog count_jobs(const char *dir)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error ignored;
    AUTO_CLIENT struct client *client = client_open_now(dir, &ignored);
    const struct status_reply *status =
        client ? client_call(client, MSG_GET_STATUS, NULL, MSG_STATUS, &arena, &ignored) : NULL;
    return status ? (struct backlog){ status->running_jobs, status->pending_jobs, true }
                  : (struct backlog){ 0 };
}

static bool has_job_yet_to_begin(const struct nest *nest)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error ignored;
    struct job_listing listing;
    AUTO_CLIENT struct client *client = client_open_now(nest->request.dir, &ignored);
    if (!client || !client_list_jobs(client, &(struct job_query){ 0 }, &arena, &listing, &ignored))
        return true;
    struct time_left left = nest_time_left(nest);
    vector_each (job, &listing.jobs) {
        bool awaits_upkeep = job->reason != REASON_DEPENDENCY && job->reason != REASON_BEGIN_TIME &&
                             time_left_minimum_s(&left, job).set;
        if (job->allocation || awaits_upkeep ||
            (job->reason == REASON_BEGIN_TIME && job->spec->begin_ms.value < closing_ms(nest)))
            return true;
    }
    return false;
}

/* Waits until no job is left that could run in this nest. */
static void await_jobs(struct nest_state *state)
{
    uint64_t waited = 0;
    for (unsigned quiet = 0;;) {
        struct backlog jobs = count_jobs(state->nest->request.dir);
        quiet = jobs.is_known && !jobs.running && jobs.waiting == waited ? quiet + 1 : 0;
        waited = jobs.waiting;
        if ((jobs.is_known && !jobs.running && !jobs.waiting) ||
            (quiet && quiet % QUIET_POLLS == 0 && !has_job_yet_to_begin(state->nest)) ||
            !should_continue(state))
            return;
    }
}

/* Returns whether another allocation has been asked for. */
static bool resubmit(const struct invocation *cmd, const struct nest_state *state)
{
    struct error err;
    if (!state->nest->resubmits || (state->cut_short && !state->is_out_of_time) ||
        !nest_has_work_left(state->nest))
        return false;
    const char *answer = nest_resubmit(state->nest, &err);
    if (answer)
        command_note(cmd, "its jobs will go on in another allocation: %s", answer);
    else
        command_warn(cmd, arena_printf(cmd->arena, "another allocation was refused: %s", err.text));
    return answer;
}

/* The user's command is stopped last. If it were stopped earlier, a workflow tool would cancel the jobs
 * that the next nest should resume. */
static int close_nest(const struct invocation *cmd, struct nest_state *state)
{
    const char *dir = shell_word(cmd->arena, state->nest->request.dir);
    struct backlog jobs = count_jobs(state->nest->request.dir);
    uint64_t left = jobs.running + jobs.waiting;
    bool goes_on = resubmit(cmd, state);
    if (!goes_on && state->cut_short)
        command_note(cmd, "closed, as %s; to resume, run `rota nest --dir %s` in another allocation",
                     state->cut_short, dir);
    else if (!goes_on && left)
        command_note(
            cmd,
            "%" PRIu64
            " job%s could not start here; `ROTA_DIR=%s squeue` lists what the next nest there will resume",
            left, text_plural(left), dir);
    supervisor_stop(&state->supervisor);
    if (state->command)
        kill(state->command, SIGTERM);
    children_await_end(&state->command, NOTICE_LEAVE_S * INT64_C(1000));
    return state->cut_short || left ? EX_TEMPFAIL : state->status;
}

static int run_nest(const struct invocation *cmd, struct nest *nest)
{
    struct error err;
    struct nest_state state = { nest };
    if (!prepare(cmd, nest, &err) || !(state.supervisor = supervisor_start(nest_supervise, nest, &err)))
        return command_fail(cmd, 1, "%s", err.text);
    children_hold_signals();
    if (cmd->words.count)
        run_command(cmd, &state);
    nest->shared->has_command = state.command;
    if (!state.cut_short)
        await_jobs(&state);
    return close_nest(cmd, &state);
}

static const char *misuse(const struct nest_request *request, bool has_command)
{
    if (request->join)
        return has_command || request->dir || request->config_path || request->listen || request->resubmit ||
                       request->idle_time
                   ? "--join takes no command, --dir, --config, --listen, --resubmit or --idle-time"
                   : NULL;
    if (request->name || request->cpus || request->memory || request->gres || request->features ||
        request->notice || request->end)
        return "options that describe a node need --join; a nest takes its nodes from the allocation";
    return has_command || request->dir ? NULL : "give a command to run, or the --dir of a nest to resume";
}

int rota_nest(struct invocation *cmd)
{
    static const struct option_table table = OPTION_TABLE(nest_options);
    struct nest nest = { cmd->arena, .start_ms = clock_wall_ms() };
    struct option_parser parser = { &table, 1, &nest.request, cmd->arena, .stop_at_operand = true };
    struct error err;
    if (cmd->words.count && text_list_has("--help,-h", cmd->words.items[0]))
        return command_help(
            cmd, "[OPTION...] [--] COMMAND...",
            "Inside a job of Slurm, Grid Engine, PBS or rota: run COMMAND with a private cluster over "
            "the job's nodes, and wait for the jobs that it leaves.",
            &parser);
    if (!options_parse(&parser, &cmd->words, &err) || !read_numbers(&nest, &err))
        return command_fail(cmd, VERB_MISUSED, "%s", err.text);
    cmd->words = parser.operands;
    const char *mistake = misuse(&nest.request, cmd->words.count);
    if (mistake)
        return command_fail(cmd, VERB_MISUSED, "%s", mistake);
    return nest.request.join ? nest_join(cmd, &nest) : run_nest(cmd, &nest);
}
