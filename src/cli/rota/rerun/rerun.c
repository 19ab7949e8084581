#include "cli/rota/rerun/rerun.h"

#include "cli/common/context.h"
#include "cli/common/desktop_copy.h"
#include "cli/common/lint.h"
#include "cli/common/origin.h"
#include "cli/rota/rerun/script_edits.h"
#include "cli/slurm/submit/batch_script.h"
#include "cli/slurm/submit/each.h"
#include "cli/slurm/submit/het_options.h"
#include "cli/slurm/submit/job_context.h"
#include "cli/slurm/submit/signal_lint.h"
#include "client/diagnosis.h"

#include <unistd.h>

#define DEPENDENCY_VARIABLE "SLURM_JOB_DEPENDENCY="

/* clang-format off */
static const struct option_def options[] = {
    { "failed", OPTION_SETS(rerun_request, failed), .help = "only the tasks that ended without completing" },
    { "as-submitted", OPTION_SETS(rerun_request, as_submitted), .help = "run the stored script, not the file as it is now" },
    { "print-desktop-script", OPTION_SETS(rerun_request, print_desktop_script) },
    { "uid", .arg = "USER", REFUSED("a job runs again as its owner") },
    { "gid", .arg = "GROUP", REFUSED("a job runs again as its owner") },
};
/* clang-format on */

struct option_parser rerun_parser(struct arena *arena, struct rerun_request *request)
{
    struct option_parser parser = batch_options_parser(arena, &request->batch);
    options_override(&parser, (struct option_table)OPTION_TABLE(options));
    parser.stop_at_operand = false;
    return parser;
}

/* What is to run again. */
struct choice {
    const struct job *job; /* The job, or one of the chosen tasks. */
    /* For an array, these are the indices of all the tasks and of the chosen ones. */
    const char *all_tasks, *tasks;
    struct array_bounds bounds;
    int64_t now_ms;
    /* A heterogeneous job always runs again whole. If one part was named, the options apply to that part
     * alone. */
    job_vector parts;
    struct maybe named_part;
};

static void add_tasks(struct ranges *set, const struct job *job)
{
    if (job->task.set)
        ranges_add(set, (uint32_t)job->task.value);
    else if (job->tasks)
        ranges_parse(set, job->tasks, &(struct error){ 0 });
}

static bool choose_parts(struct arena *arena, struct client *client, const struct job_ref *ref,
                         struct choice *choice, struct error *err)
{
    struct job_ref whole = { job_het_id(choice->job) };
    struct job_listing listing;
    choice->named_part =
        (struct maybe){ ref->het_offset.set || ref->id != whole.id, (int64_t)(ref->id - whole.id) };
    if (!client_find_jobs(client, &whole, arena, &listing, err))
        return false;
    if (listing.jobs.count != choice->job->het_size)
        return error_set(err, ERR_INVALID,
                         "some parts of job %" PRIu64 " are no longer stored; submit it afresh", whole.id);
    choice->parts = listing.jobs;
    choice->job = listing.jobs.items;
    return true;
}

static bool choose(struct arena *arena, struct client *client, const char *name, bool only_failed,
                   struct choice *choice, struct error *err)
{
    struct job_ref ref;
    struct job_listing named;
    if (!job_ref_parse(arena, name, &ref, err) || !client_find_jobs(client, &ref, arena, &named, err))
        return false;
    AUTO_RANGES struct ranges chosen = { 0 }, all = { 0 };
    *choice = (struct choice){ .now_ms = named.now_ms };
    vector_each (job, &named.jobs) {
        if (only_failed && (!job_state_is_final(job->state) || job->state == JOB_COMPLETED))
            continue;
        choice->job = choice->job ? choice->job : job;
        add_tasks(&chosen, job);
    }
    if (!choice->job)
        return error_set(err, ERR_INVALID,
                         "nothing of job %.60s has failed; leave out --failed to run it all again", name);
    if (choice->job->het_size)
        return choose_parts(arena, client, &ref, choice, err);
    struct job_ref array = { .id = choice->job->array_id };
    if (!array.id)
        return true;
    if ((ref.tasks || ref.id != array.id) && !client_find_jobs(client, &array, arena, &named, err))
        return false;
    vector_each (job, &named.jobs)
        add_tasks(&all, job);
    choice->tasks = ranges_text(arena, &chosen);
    choice->all_tasks = ranges_text(arena, &all);
    choice->bounds = array_bounds_of(&all);
    return true;
}

/* The job would run as the caller, so even an operator may not rerun a script that someone else wrote. */
static bool check_job(const struct job *job, struct error *err)
{
    if (job->spec->uid != geteuid())
        return error_set(err, ERR_PERMISSION,
                         "job %" PRIu64 " is another user's, and only its owner may rerun it",
                         job_family(job));
    return job->spec->kind == JOB_BATCH ||
           error_set(err, ERR_INVALID,
                     "job %" PRIu64 " was interactive, and has no script; `sacct -j %" PRIu64
                     " -o SubmitLine` shows its command",
                     job->id, job->id);
}

static bool has_failed_condition(const struct dependency *dependency)
{
    size_t failed = 0;
    vector_each (condition, &dependency->conditions)
        failed += condition->verdict == VERDICT_FAILED;
    return failed && (!dependency->any || failed == dependency->conditions.count);
}

/* The new job waits for whatever the old one still waited for. A singleton stays one, although the old job's
 * record drops that condition once it is met. */
static struct dependency remaining_dependency(struct arena *arena, const struct job *job,
                                              const struct job_context *context)
{
    struct dependency asked = { 0 }, remaining = { 0 };
    if (job->dependency) {
        asked = *job->dependency;
        remaining.any = asked.any;
    } else {
        vector_each (entry, &context->environment) {
            if (text_after(*entry, DEPENDENCY_VARIABLE))
                dependency_parse(arena, text_after(*entry, DEPENDENCY_VARIABLE), &asked,
                                 &(struct error){ 0 });
        }
    }
    vector_each (condition, &asked.conditions) {
        if (condition->kind == CONDITION_SINGLETON || (job->dependency && condition->verdict != VERDICT_MET))
            arena_push(arena, &remaining.conditions,
                       (struct condition){ condition->kind, condition->job, condition->task,
                                           condition->delay_s, .any_outcome = condition->any_outcome });
    }
    return remaining;
}

/* Leaves out what belonged to the old job alone: dates that have passed, and favours from an operator. */
static struct job_spec renewed_spec(const struct choice *choice)
{
    struct job_spec spec = *choice->job->spec;
    spec.begin_ms.set &= spec.begin_ms.value > choice->now_ms;
    spec.deadline_ms.set &= spec.deadline_ms.value > choice->now_ms;
    spec.priority = (struct maybe){ 0 };
    spec.nice = MAX(spec.nice, 0);
    spec.warnings = (string_vector){ 0 };
    spec.unlisted_groups = (u32_vector){ 0 };
    return spec;
}

static bool load(struct arena *arena, struct client *client, const struct choice *choice,
                 struct submit_request *message, struct error *err)
{
    const struct job *job = choice->job;
    const struct payload_reply *payload = client_call(
        client, MSG_GET_PAYLOAD, &(struct payload_request){ { .id = job->id } }, MSG_PAYLOAD, arena, err);
    if (!payload)
        return false;
    if (!payload->script.size)
        return error_set(err, ERR_INVALID,
                         "the script of job %" PRIu64 " is no longer stored; submit it afresh",
                         job_family(job));
    *message = (struct submit_request){
        { renewed_spec(choice), choice->all_tasks, job->throttle,
          remaining_dependency(arena, job, &payload->context) },
        { arena_copy(arena, payload->script.data, payload->script.size), payload->script.size },
        payload->context,
    };
    return true;
}

/* The variables that --export names are added to the stored ones. NONE and NIL drop the stored ones. */
static bool amend_context(struct arena *arena, const struct job_request *request, struct job_context *context,
                          struct error *err)
{
    struct submit_request fresh = { 0 };
    if (!job_context_capture(arena, request, &fresh, err))
        return false;
    if (text_equal_nocase(request->export, "NONE") || text_equal_nocase(request->export, "NIL")) {
        context->environment = fresh.context.environment;
        context->login_environment = fresh.context.login_environment;
        return true;
    }
    vector_each (entry,
                 request->export || request->export_file ? &fresh.context.environment : &request->variables) {
        if (!text_after(*entry, "SLURM_EXPORT_ENV="))
            environment_put(arena, &context->environment, *entry);
    }
    context->login_environment |= request->get_user_env;
    if (request->propagate) {
        context->limits = fresh.context.limits;
        context->limits_are_implied = false;
    }
    return true;
}

static bool replace_script(struct arena *arena, const char *wrap, struct submit_request *message,
                           struct error *err)
{
    struct batch_script made;
    if (!batch_script_load(arena, wrap, &(string_vector){ 0 }, &made, err))
        return false;
    message->script = made.script.text;
    /* This is how each dialect marks a script that came from no file. */
    message->submission.spec.command = message->submission.spec.qsub ? "STDIN" : NULL;
    return true;
}

/* `indices` are the tasks to run unless the options name others. */
static bool apply_options(const struct invocation *cmd, const char *indices, struct rerun_request *request,
                          struct submit_request *message, struct error *err)
{
    struct job_request *job = &request->batch.job;
    *request = (struct rerun_request){ { .job.submission = message->submission, .has_retries = true } };
    struct job_spec *spec = &job->submission.spec;
    struct option_parser parser = rerun_parser(cmd->arena, request);
    job->submission.array = NULL;
    if (!options_parse(&parser, &cmd->words, err))
        return false;
    /* --array may give only a throttle, or only indices. The other part then stays as it was. */
    const char *given = job->submission.array;
    if (given && !job->submission.throttle)
        job->submission.throttle = message->submission.throttle;
    if (!given || !*given)
        job->submission.array = text_or(indices, given);
    else if (request->failed)
        return error_set(
            err, ERR_INVALID,
            "--failed and --array both choose tasks; keep one, or give only a throttle, as in --array=%%10");
    else
        spec->whole_array = NULL;
    if (!batch_options_finish(cmd->arena, &request->batch, err))
        return false;
    lint_request(cmd->arena, &parser.warnings, spec);
    if (spec->work_dir && *spec->work_dir != '/') {
        struct job_spec here = { .work_dir = spec->work_dir };
        if (!context_capture_origin(cmd, &here, err))
            return false;
        spec->work_dir = here.work_dir;
    }
    message->submission = job->submission;
    message->test_only = job->test_only;
    return amend_context(cmd->arena, job, &message->context, err) &&
           (!request->batch.wrap || replace_script(cmd->arena, request->batch.wrap, message, err));
}

/* Adds the later parts of a heterogeneous job to a message that has the first. */
static bool add_later_parts(const struct invocation *cmd, const struct choice *choice,
                            struct submit_request *message, struct error *err)
{
    for (size_t i = 1; i < choice->parts.count; i++) {
        const struct choice own = { &choice->parts.items[i], .now_ms = choice->now_ms };
        struct submit_request part = { 0 };
        part.submission.spec = renewed_spec(&own);
        part.submission.dependency = remaining_dependency(cmd->arena, own.job, &part.context);
        bool takes_options = maybe_or(choice->named_part, (int64_t)i) == (int64_t)i;
        if (takes_options && !apply_options(cmd, NULL, &(struct rerun_request){ 0 }, &part, err))
            return false;
        het_options_follow(&message->submission.spec, &part.submission.spec);
        het_options_move_warnings(cmd->arena, &part.submission.spec, &message->submission.spec);
        arena_push(cmd->arena, &message->later_parts, part.submission);
    }
    return true;
}

/* Returns the tasks to run, or NULL to leave that to the lines of --each. */
static const char *settle_tasks(struct arena *arena, const struct choice *choice,
                                const struct rerun_request *asked, struct submission *submission)
{
    struct job_spec *spec = &submission->spec;
    if (asked->failed || !text_equal(choice->tasks, choice->all_tasks)) {
        if (choice->tasks && !spec->whole_array)
            spec->whole_array = arena_copy(arena, &choice->bounds, sizeof choice->bounds);
        return choice->tasks;
    }
    if (asked->batch.each || !text_equal(submission->array, choice->all_tasks))
        spec->whole_array = NULL;
    return asked->batch.each || text_equal(submission->array, "") ? NULL : submission->array;
}

bool rerun_find_desktop_script(struct arena *arena, struct client *client, const char *name,
                               const char **path, struct error *err)
{
    struct choice choice;
    if (!choose(arena, client, name, false, &choice, err) || !check_job(choice.job, err))
        return false;
    *path = desktop_copy_original(choice.job->spec->command);
    return true;
}

bool rerun_compose(const struct invocation *cmd, struct client *client, struct rerun_request *request,
                   struct submit_request *message, struct error *err)
{
    /* The words are read twice: first to find the job, and again to override its request. */
    struct arena *arena = cmd->arena;
    struct rerun_request asked = { 0 };
    struct option_parser parser = rerun_parser(arena, &asked);
    if (!options_parse(&parser, &cmd->words, err))
        return false;
    const char *script = parser.operands.count == 2 ? parser.operands.items[1] : NULL;
    bool names_two_jobs = script && access(script, F_OK) < 0 &&
                          job_ref_parse(arena, script, &(struct job_ref){ 0 }, &(struct error){ 0 });
    if (!parser.operands.count || parser.operands.count > 2 || names_two_jobs)
        return error_set(err, ERR_INVALID, "name one job, such as 12, 12_3 or '12_[3-5]'");
    if (script && (asked.as_submitted || asked.batch.wrap))
        return error_set(err, ERR_INVALID, "%s and %.100s both say what to run; keep one",
                         asked.as_submitted ? "--as-submitted" : "--wrap", script);
    struct choice choice;
    if (!choose(arena, client, parser.operands.items[0], asked.failed, &choice, err) ||
        !check_job(choice.job, err))
        return false;
    if (choice.job->dependency && has_failed_condition(choice.job->dependency) &&
        !strings_contain(&parser.names_used, "dependency"))
        return error_set(err, ERR_INVALID,
                         "the dependency of job %" PRIu64
                         " can never be met; give a new one with --dependency, or "
                         "none with --dependency=",
                         job_family(choice.job));
    if (!load(arena, client, &choice, message, err))
        return false;
    const struct submission stored = message->submission;
    if ((!asked.as_submitted && !asked.batch.wrap &&
         !script_edits_apply(arena, script, choice.parts.count, message, err)) ||
        !apply_options(cmd, settle_tasks(arena, &choice, &asked, &message->submission), request, message,
                       err) ||
        (asked.batch.each && !each_read(arena, asked.batch.each, message, err)) ||
        !each_make_array(arena, message, err))
        return false;
    struct job_spec *spec = &message->submission.spec;
    if (maybe_or(choice.named_part, 0)) {
        const char *command = spec->command;
        message->submission = stored;
        spec->command = command;
    }
    /* The first command stays in front, because a later rerun reads it again. */
    spec->submit_line = arena_printf(arena, "%s # %s", text_or(spec->submit_line, ""),
                                     origin_quote_line(arena, cmd->name, &cmd->words));
    origin_note_commit(arena, spec);
    if (!spec->qsub)
        signal_lint(arena, &(struct script){ text_or(spec->command, "the script"), message->script }, spec);
    return add_later_parts(cmd, &choice, message, err) && context_check_size(message, err);
}
