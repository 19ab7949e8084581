/* The option tables of Grid Engine's qsub, qrsh, qlogin and qalter, and the functions that parse the
 * options' values. */
#include "cli/sge/request.h"

#include "base/ranges.h"
#include "cli/sge/complexes.h"

#include <string.h>

#define SETS(member) OPTION_SETS(sge_request, member)

static struct sge_request *request_of(const struct option_call *call)
{
    return call->target;
}

static bool is_option(const struct option_call *call, const char *name)
{
    return text_equal(call->option->name, name);
}

static bool set_name(const struct option_call *call, struct error *err)
{
    request_of(call)->job.submission.spec.name = call->value;
    if (strchr(call->value, '/'))
        return error_set(err, ERR_SYNTAX,
                         "argument to -N option must not contain /; it starts a file's name");
    return *call->value || error_set(err, ERR_SYNTAX, "argument to -N option is empty; give the job a name");
}

static bool set_switch(const struct option_call *call, struct error *err)
{
    struct sge_request *request = request_of(call);
    bool yes;
    if (!qsub_read_yes(call, &yes, err))
        return false;
    if (is_option(call, "b"))
        request->binary = yes;
    else if (is_option(call, "shell"))
        request->without_shell = !yes;
    else if (is_option(call, "sync"))
        request->job.wait = yes;
    else if (is_option(call, "j"))
        request->job.qsub.join = yes ? "oe" : NULL;
    else if (is_option(call, "now"))
        request->at_once = maybe_of(yes);
    else if (is_option(call, "pty"))
        request->with_terminal = maybe_of(yes);
    return true;
}

static bool set_plain(const struct option_call *call, struct error *err)
{
    (void)err;
    struct sge_request *request = request_of(call);
    if (is_option(call, "cwd"))
        request->job.work_dir = ".";
    else if (is_option(call, "clear"))
        *request = (struct sge_request){ .job = { .qsub.dialect = DIALECT_GRID_ENGINE,
                                                  .script = request->job.script },
                                         .binary = request->runs_directly_by_default,
                                         .without_shell = request->runs_directly_by_default,
                                         .runs_directly_by_default = request->runs_directly_by_default };
    else if (is_option(call, "@"))
        arena_push(call->arena, &request->option_files, call->value);
    else
        request->soft = is_option(call, "soft");
    return true;
}

static void extend(struct arena *arena, const char **list, const char *more)
{
    *list = *list ? arena_printf(arena, "%s,%s", *list, more) : more;
}

static bool add_to_list(const struct option_call *call, struct error *err)
{
    (void)err;
    struct qsub_request *job = &request_of(call)->job;
    if (is_option(call, "hold_jid"))
        extend(call->arena, &job->qsub.predecessors, call->value);
    else if (is_option(call, "hold_jid_ad"))
        extend(call->arena, &job->qsub.array_predecessors, call->value);
    else if (!request_of(call)->soft)
        extend(call->arena, &job->qsub.queues, call->value);
    else
        arena_push(call->arena, &job->warnings,
                   "-soft -q has no effect: name the queues in the order that you prefer");
    return true;
}

static bool add_resources(const struct option_call *call, struct error *err)
{
    struct sge_request *request = request_of(call);
    string_vector items = text_split(call->arena, call->value, ", ");
    vector_each (item, &items) {
        char *value = arena_strdup(call->arena, *item);
        const char *name = strsep(&value, "=");
        const struct complex *known = complex_find(name);
        const char *setting =
            arena_printf(call->arena, "%s=%s", known ? known->name : name, text_or(value, "TRUE"));
        if (known && !complex_read(known, text_or(value, "TRUE"), &(uint64_t){ 0 }, err))
            return false;
        qsub_put_setting(call->arena,
                         request->soft ? &request->job.qsub.soft_resources : &request->job.qsub.resources,
                         setting);
    }
    return true;
}

static bool add_context(const struct option_call *call, struct error *err)
{
    (void)err;
    string_vector *context = &request_of(call)->job.qsub.context,
                  items = text_split(call->arena, call->value, ",");
    if (is_option(call, "sc"))
        *context = (string_vector){ 0 };
    vector_each (item, &items) {
        qsub_put_setting(call->arena, context, *item);
        context->count -= is_option(call, "dc");
    }
    return true;
}

static bool set_parallel(const struct option_call *call, struct error *err)
{
    (void)err;
    request_of(call)->job.qsub.parallel_environment = call->value;
    request_of(call)->job.qsub.slot_range = call->second_value;
    return true;
}

/* The first two numbers may be separated by any of "-:,", because Kaldi writes 1:20. */
static bool set_tasks(const struct option_call *call, struct error *err)
{
    struct qsub_request *job = &request_of(call)->job;
    const char *at = call->value;
    uint64_t first = 0, last = 0, step = 1;
    bool readable = number_scan(&at, RANGES_MAX_ID, &first);
    last = first;
    if (readable && *at && strchr("-:,", *at))
        readable = (at++, number_scan(&at, RANGES_MAX_ID, &last));
    if (readable && *at == ':')
        readable = (at++, number_scan(&at, RANGES_MAX_ID, &step));
    if (!readable || *at || !step)
        return error_set(err, ERR_SYNTAX,
                         "Numerical value invalid in \"-t %.40s\"; write FIRST[-LAST[:STEP]], up to %u",
                         call->value, RANGES_MAX_ID);
    if (!first || !last)
        return error_set(
            err, ERR_SYNTAX,
            "0 is an invalid task id; count from 1, or for Torque's -t, set ROTA_QSUB_DIALECT=pbs");
    job->qsub.first_task = (uint32_t)MIN(first, last);
    job->qsub.last_task = (uint32_t)MAX(first, last);
    job->qsub.task_step = (uint32_t)step;
    job->submission.array =
        arena_printf(call->arena, "%u-%u:%u", job->qsub.first_task, job->qsub.last_task, job->qsub.task_step);
    return true;
}

static bool set_throttle(const struct option_call *call, struct error *err)
{
    return number_parse_u32(call->value, &request_of(call)->job.submission.throttle) ||
           error_set(err, ERR_SYNTAX, "invalid option argument \"-tc %.40s\"; give a number of tasks",
                     call->value);
}

/* rota always refuses a job that could never start, so the levels of -w that ask for this check need no
 * code. */
static bool set_validation(const struct option_call *call, struct error *err)
{
    request_of(call)->job.test_only = text_list_has("p,v", call->value);
    return text_list_has("e,w,n,p,v", call->value) ||
           error_set(err, ERR_SYNTAX, "invalid option argument \"-w %.40s\"; give e, w, n, p or v",
                     call->value);
}

/* clang-format off */
static const struct option_def options[] = {
    { "N", .arg = "NAME", .apply = set_name, .help = "name the job" },
    { "l", .arg = "NAME=VALUE,...", .apply = add_resources, .help = "ask for resources; `qconf -sc` lists them" },
    { "q", .arg = "QUEUE[@HOST],...", .apply = add_to_list, .help = "run in one of these queues, which may be patterns" },
    { "pe", .arg = "NAME SLOTS", .two_values = true, .apply = set_parallel,
      .help = "take this many slots, or a range; `qconf -spl` lists the names" },
    { "hard", .apply = set_plain, .help = "the requests that follow must be met" },
    { "soft", .apply = set_plain, .help = "the requests that follow are wishes; only features count" },
    { "t", .arg = "FIRST[-LAST[:STEP]]", .apply = set_tasks, .help = "run once for each index" },
    { "tc", .arg = "N", .apply = set_throttle, .help = "run at most N tasks at a time" },
    { "hold_jid", .arg = "JOB,...", .apply = add_to_list, .help = "wait for these ids, names or patterns to end" },
    { "hold_jid_ad", .arg = "JOB,...", .apply = add_to_list, .help = "each task waits for theirs with the same index" },
    { "a", .arg = "[[CC]YY]MMDDhhmm[.SS]", .apply = qsub_set_start_time, .help = "start no earlier" },
    { "cwd", .apply = set_plain, .help = "run in the current folder, not the home directory" },
    { "wd", .arg = "FOLDER", SETS(job.work_dir), .help = "run in this folder" },
    { "o", .arg = "PATH", SETS(job.qsub.stdout_path), .help = "append the output to this file, or to one in this folder" },
    { "e", .arg = "PATH", SETS(job.qsub.stderr_path), .help = "the same for errors" },
    { "i", .arg = "FILE", SETS(job.qsub.stdin_path), .help = "read input from here" },
    { "j", .arg = "y|n", .apply = set_switch, .help = "write errors to the output's file" },
    { "S", .arg = "PATH", .apply = qsub_set_shell, .help = "run the script with this interpreter" },
    { "b", .arg = "y|n", .apply = set_switch, .help = "run a command line in place of a script" },
    { "shell", .arg = "y|n", .apply = set_switch, .help = "with -b y, pass it through a shell" },
    { "v", .arg = "NAME[=VALUE],...", .apply = qsub_set_variables, .help = "pass on these variables" },
    { "V", SETS(job.export_all), .help = "pass on all variables" },
    { "A", .arg = "ACCOUNT", SETS(job.qsub.account), .help = "charge this account" },
    { "P", .arg = "PROJECT", SETS(job.qsub.project), .help = "charge this account, whatever -A says" },
    { "p", .arg = "PRIORITY", .apply = qsub_set_priority, .help = "from -1023; above 0 only for an operator" },
    { "r", .arg = "y|n", .apply = qsub_set_rerun, .help = "let the job be started again if its node is lost" },
    { "notify", SETS(job.qsub.notify), .help = "send SIGUSR2 first when the job is to be killed" },
    { "m", .arg = "b|e|a|n", .apply = qsub_set_mail_events, .help = "send mail at the beginning, the end, or a failure" },
    { "M", .arg = "ADDRESS,...", SETS(job.submission.spec.mail_user), .help = "send it here" },
    { "ac", .arg = "NAME[=VALUE],...", .apply = add_context, .help = "add to the context that qstat -j shows" },
    { "dc", .arg = "NAME,...", .apply = add_context, .help = "delete from it" },
    { "sc", .arg = "NAME[=VALUE],...", .apply = add_context, .help = "replace it" },
    { "R", .arg = "y|n", .apply = set_switch, .help = "keep resources back for the job, as is done for every job" },
    { "help", SETS(job.help) },
    { "js", .arg = "SHARE", IGNORED("use -p to rank your own jobs") },
    { "jc", .arg = "CLASS", IGNORED("there are no job classes, so ask for what the job needs with -l") },
    { "binding", .arg = "STRATEGY", IGNORED("a job is bound to the cores that it is given") },
    { "dl", .arg = "TIME", IGNORED("a deadline does not raise a priority here") },
    { "c", .arg = "OCCASION", IGNORED("rota takes no checkpoints") },
    { "ckpt", .arg = "NAME", IGNORED("rota takes no checkpoints") },
    { "masterq", .arg = "QUEUE,...", IGNORED("all of a job's hosts are in one queue") },
    { "ar", .arg = "ID", REFUSED("there are no advance reservations; submit without it") },
    { "jsv", .arg = "SCRIPT", REFUSED("there are no verification scripts; submit without it") },
};

static const struct option_def submit_options[] = {
    { "h", SETS(job.submission.hold), .help = "queue the job, but do not start it until qrls" },
    { "terse", SETS(terse), .help = "print only the job's id" },
    { "sync", .arg = "y|n", .apply = set_switch, .help = "wait for the job's end, and exit as it did" },
    { "now", .arg = "y|n", .apply = set_switch, .help = "give up unless the job can start at once" },
    { "pty", .arg = "y|n", .apply = set_switch, .help = "give qrsh's command a terminal" },
    { "w", .arg = "e|w|n|p|v", .apply = set_validation, .help = "with p or v, only say whether it could run" },
    { "C", .arg = "PREFIX", SETS(job.marker), .help = "directives start with this, not with #$" },
    { "@", .arg = "FILE", .apply = set_plain, .help = "read more options from a file" },
    { "clear", .apply = set_plain, .help = "forget the options so far" },
    { "verbose", IGNORED("`qstat -j` says why a job waits") },
    { "noshell", SETS(without_shell), .help = "the same as -shell n" },
    { "verify", REFUSED("use -w v, or `rota check`") },
    { "inherit", SETS(inherit), .help = "for qrsh in a job: run the command on the host that is named before it" },
    { "nostdin", SETS(without_stdin), .help = "give qrsh's command no input" },
};

static const struct option_def alter_options[] = {
    { "h", .arg = "u|s|o|U|S|O|n", SETS(holds), .help = "set a hold, or with a capital or n, release it" },
    { "w", .arg = "p|v", REFUSED("`qstat -j JOB` says why a job waits") },
    { "b", .arg = "y|n", REFUSED(QSUB_SUBMIT_AGAIN) },
    { "shell", .arg = "y|n", REFUSED(QSUB_SUBMIT_AGAIN) },
    { "t", .arg = "TASKS", REFUSED(QSUB_SUBMIT_AGAIN) },
    { "v", .arg = "NAME[=VALUE],...", REFUSED(QSUB_SUBMIT_AGAIN) },
    { "V", REFUSED(QSUB_SUBMIT_AGAIN) },
};
/* clang-format on */

struct option_parser sge_request_parser(struct arena *arena, struct sge_request *request, bool for_qalter)
{
    const struct option_table own = OPTION_TABLE(submit_options), qalters = OPTION_TABLE(alter_options);
    const struct option_table common = OPTION_TABLE(options);
    /* qalter's rows come first, because some of them replace common rows. */
    const struct option_table tables[] = { for_qalter ? qalters : common, for_qalter ? common : own };
    request->job.qsub.dialect = DIALECT_GRID_ENGINE;
    return (struct option_parser){ .tables = arena_copy(arena, tables, sizeof tables),
                                   .table_count = COUNT_OF(tables),
                                   .target = request,
                                   .arena = arena,
                                   .stop_at_operand = !for_qalter,
                                   .one_dash = true };
}
