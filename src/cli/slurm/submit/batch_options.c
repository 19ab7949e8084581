#include "cli/slurm/submit/batch_options.h"

#include "base/ranges.h"
#include "base/text.h"
#include "cli/slurm/input_variables.h"
#include "cli/slurm/submit/container_options.h"

#include <string.h>

#define SETS(member) OPTION_SETS(batch_request, member)

static struct submission *submission_of(const struct option_call *call)
{
    return &((struct batch_request *)call->target)->job.submission;
}

static bool set_array(const struct option_call *call, struct error *err)
{
    struct submission *submission = submission_of(call);
    char *throttle = arena_strdup(call->arena, call->value), *to = throttle;
    /* Brackets are dropped, because MATLAB writes the indices in brackets as squeue shows them. */
    for (const char *from = call->value; *from; from++) {
        if (*from != '[' && *from != ']')
            *to++ = *from;
    }
    *to = '\0';
    submission->array = strsep(&throttle, "%");
    submission->throttle = 0;
    if (throttle && !number_parse_u32(throttle, &submission->throttle))
        return error_set(err, ERR_ARRAY,
                         "cannot read \"%%%.40s\"; give the most tasks to run at once, as in 1-100%%10",
                         throttle);
    AUTO_RANGES struct ranges indices = { 0 };
    /* A throttle may stand alone, for the indices that --each gives. */
    if ((throttle && !*submission->array) || ranges_parse(&indices, submission->array, err))
        return true;
    err->code = ERR_ARRAY;
    return false;
}

static bool set_stream(const struct option_call *call, struct error *err)
{
    (void)err;
    struct job_spec *spec = &submission_of(call)->spec;
    char letter = call->option->letter;
    const char **path = letter == 'i'   ? &spec->stdin_path
                        : letter == 'o' ? &spec->stdout_path
                                        : &spec->stderr_path;
    *path = text_equal_nocase(call->value, "none") ? "/dev/null" : call->value;
    return true;
}

static bool set_open_mode(const struct option_call *call, struct error *err)
{
    return job_option_read_open_mode(call, &submission_of(call)->spec.open_mode, err);
}

static bool set_propagate(const struct option_call *call, struct error *err)
{
    (void)err;
    ((struct batch_request *)call->target)->job.propagate = text_or(call->value, "ALL");
    return true;
}

static bool allow_requeue(const struct option_call *call, struct error *err)
{
    submission_of(call)->spec.requeue = maybe_of(!text_list_has("0,no", text_or(call->value, "1")));
    /* In rota a requeued job never waits out a delay, so every requeue already counts as expedited. */
    return !call->value || text_list_has("expedite,0,1,no,yes", call->value) ||
           job_option_expected(call, "expedite, or no value", err);
}

static bool forbid_requeue(const struct option_call *call, struct error *err)
{
    (void)err;
    submission_of(call)->spec.requeue = maybe_of(0);
    return true;
}

static bool set_retries(const struct option_call *call, struct error *err)
{
    ((struct batch_request *)call->target)->has_retries = true;
    return number_parse_u32(call->value, &submission_of(call)->spec.retries) ||
           job_option_expected(call, "how many more times the job may run, or 0", err);
}

static bool set_resumes(const struct option_call *call, struct error *err)
{
    return number_parse_u32(call->value, &submission_of(call)->spec.resumes) ||
           job_option_expected(call, "how many times the job may go on, or 0", err);
}

static bool set_max_fails(const struct option_call *call, struct error *err)
{
    return number_parse_u32(call->value, &submission_of(call)->spec.max_fails) ||
           job_option_expected(call, "how many failed tasks stop the array, or 0 for no limit", err);
}

/* clang-format off */
static const struct option_def options[] = {
    { "wrap", .arg = "COMMAND", SETS(wrap), .help = "run this shell command in place of a script" },
    { "array", 'a', "INDICES[%N]", .env = "SBATCH_ARRAY_INX", .apply = set_array,
      .help = "run once for each of 1-9:2,40, at most N at a time" },
    { "each", .arg = "FILE", SETS(each), .help = "run once for each line of the file, given in $ROTA_ITEM" },
    { "max-fails", .arg = "N", .apply = set_max_fails, .help = "start no more tasks once N have failed" },
    { "output", 'o', "PATTERN", .env = "SBATCH_OUTPUT", .apply = set_stream,
      .help = "write the output here, not to slurm-%j.out" },
    { "error", 'e', "PATTERN", .env = "SBATCH_ERROR", .apply = set_stream,
      .help = "write errors here, apart from the output" },
    { "input", 'i', "PATTERN", .env = "SBATCH_INPUT", .apply = set_stream, .help = "read input from here" },
    { "open-mode", .arg = "append|truncate", .env = "SBATCH_OPEN_MODE", .apply = set_open_mode,
      .help = "keep or replace what those files hold" },
    { "export", .arg = "LIST", .env = "SBATCH_EXPORT", SETS(job.export),
      .help = "pass on these variables: ALL, NONE, NIL, NAME, NAME=VALUE" },
    { "export-file", .arg = "FILE|FD", SETS(job.export_file),
      .help = "take the variables from `env -0` output" },
    { "get-user-env", .arg = "MODE", .arg_optional = true, .env = "SBATCH_GET_USER_ENV",
      SETS(job.get_user_env), .help = "start from the login shell's variables" },
    { "propagate", .arg = "LIMITS", .arg_optional = true, .apply = set_propagate,
      .help = "pass on these ulimits: ALL, NONE, or STACK,NOFILE,..." },
    { "requeue", .arg = "expedite", .arg_optional = true, .env = "SBATCH_REQUEUE", .apply = allow_requeue,
      .help = "let the job be started again" },
    { "no-requeue", .env = "SBATCH_NO_REQUEUE", .apply = forbid_requeue,
      .help = "never start the job twice" },
    { "retry", .arg = "N", .apply = set_retries,
      .help = "out of memory or time, go again with more, up to N times" },
    { "resume", .arg = "N", .apply = set_resumes,
      .help = "after --signal or the time limit, go on, up to N times" },
    { "parsable", SETS(parsable), .help = "print only the job's id" },
    { "wait", 'W', .env = "SBATCH_WAIT", SETS(wait), .help = "wait for the job's end, and exit as it did" },
    { "ignore-pbs", .env = "SBATCH_IGNORE_PBS", SETS(ignore_pbs),
      .help = "take #PBS and #BSUB lines as comments" },
};
/* clang-format on */

struct option_parser batch_options_parser(struct arena *arena, struct batch_request *request)
{
    const struct option_table tables[] = { OPTION_TABLE(options), resource_options, job_options,
                                           container_options, unsupported_job_options };
    struct option_parser parser = { .tables = arena_copy(arena, tables, sizeof tables),
                                    .table_count = COUNT_OF(tables),
                                    .target = request,
                                    .arena = arena,
                                    .stop_at_operand = true };
    input_variables_add(&parser, "sbatch");
    return parser;
}

/* Unlike the other variables, SBATCH_RETRY gives way to the script's directives, because the script may know
 * that it must not run twice. */
static bool read_default_retries(struct arena *arena, struct batch_request *request, struct error *err)
{
    static const struct option_def row = { "retry", .arg = "N", .env = "SBATCH_RETRY", .apply = set_retries };
    return options_read_environment(
        &(struct option_parser){ &(struct option_table){ &row, 1 }, 1, request, arena }, err);
}

bool batch_options_finish(struct arena *arena, struct batch_request *request, struct error *err)
{
    struct job_spec *spec = &request->job.submission.spec;
    const char *array = request->job.submission.array;
    bool only_once = !maybe_or(spec->requeue, 1);
    if (only_once && (spec->retries || spec->resumes))
        return error_set(err, ERR_INVALID, "--%s starts a job again, and --no-requeue forbids that; keep one",
                         spec->retries ? "retry" : "resume");
    if (text_equal(array, "") && !request->each)
        return error_set(err, ERR_ARRAY, "--array has no indices; give them as in 1-100%%10, or add --each");
    if (spec->max_fails && !array && !request->each)
        arena_push(arena, &spec->warnings, "--max-fails has no effect without --array or --each");
    return (only_once || request->has_retries || read_default_retries(arena, request, err)) &&
           job_request_finish(arena, &request->job, err);
}
