/* job_commands.c: core_change_jobs, which serves scancel and the job commands of scontrol. It finds the jobs
 * that a command names, checks the command against each, and then carries it out. */
#include "base/duration.h"
#include "core/lifecycle/admission.h"
#include "core/lifecycle/arrays.h"
#include "core/lifecycle/attempts.h"
#include "core/lifecycle/dependencies.h"
#include "core/lifecycle/endings.h"
#include "core/lifecycle/job_trust.h"
#include "core/lifecycle/jobs.h"
#include "core/lifecycle/messages.h"
#include "core/lifecycle/pending.h"
#include "core/lifecycle/steps.h"
#include "core/lifecycle/tables.h"
#include "core/lifecycle/updates.h"
#include "core/policy/coordinators.h"
#include "model/limits.h"

#include <signal.h>
#include <string.h>

struct command_context {
    struct core *core;
    const struct caller *caller;
    const struct job_command *command;
    const struct ended_jobs *ended_jobs;
    uint64_t affected;
    /* The step that the current job reference names, if any. */
    struct maybe step;
};

static enum hold hold_wanted(const struct command_context *context, const struct job *job)
{
    enum job_verb verb = context->command->verb;
    /* An owner cannot replace an operator's hold with a weaker one. */
    if (job->hold == HOLD_ADMIN && !context->caller->is_operator)
        return HOLD_ADMIN;
    if (verb == VERB_REQUEUE)
        return HOLD_NONE;
    /* A coordinator's hold is the weaker kind, because only an operator could lift the other. */
    return verb == VERB_HOLD && context->caller->is_operator && context->caller->uid != job->spec->uid
               ? HOLD_ADMIN
               : HOLD_USER;
}

static bool check_requeueable(const struct job *job, struct error *err)
{
    if (job->is_adopted)
        return error_set(err, ERR_DISABLED,
                         "job %" PRIu64 " is newer than the backup that the cluster was restored from, so "
                         "its script is gone; submit it again",
                         job->id);
    return job->requeueable ||
           error_set(err, ERR_DISABLED,
                     "job %" PRIu64 " may not be requeued; first run `scontrol update JobId=%" PRIu64
                     " Requeue=1`, or submit it again",
                     job->id, job->id);
}

static bool check_not_left_running(const struct job *job, struct error *err)
{
    return !job->allocation->left_running ||
           error_set(err, ERR_DISABLED,
                     "job %" PRIu64 " may still be running on a node that was lost; once you know that it is "
                     "not, cancel it and then requeue it",
                     job->id);
}

static bool check_started(const struct job *job, struct error *err)
{
    if (job->state == JOB_PENDING)
        return error_set(err, ERR_JOB_PENDING, "job %" PRIu64 " has not started", job->id);
    return job->state != JOB_COMPLETING ||
           error_set(err, ERR_JOB_ENDED, "job %" PRIu64 " is ending", job->id);
}

/* `tasks` is NULL if the command names all of the job's tasks. */
static uint32_t count_named_tasks(const struct live_job *job, const struct ranges *tasks)
{
    if (!tasks || ranges_empty(&job->block))
        return tables_task_count(job);
    AUTO_RANGES struct ranges all = tables_tasks_of(job);
    AUTO_RANGES struct ranges named = ranges_extract(&all, tasks);
    return ranges_count(&named);
}

static bool check_message(const struct job *job, const char *message, struct error *err)
{
    if (!*text_or(message, "") || strlen(message) > LIMIT_NAME_BYTES)
        return error_set(err, ERR_INVALID, "give a message of 1 to %d bytes", LIMIT_NAME_BYTES);
    return check_started(job, err) &&
           (job->spec->kind == JOB_BATCH || job->allocation->steps.count ||
            error_set(err, ERR_DISABLED,
                      "job %" PRIu64 " has no script and runs no step, so it has no output to write to",
                      job->id));
}

static void send_message(struct core *core, const struct live_job *job, const char *message)
{
    message = arena_strdup(&core->changes.arena, message);
    if (job->record.spec->kind == JOB_BATCH)
        messages_signal(core, job, (struct run_signal){ .scope = SIGNAL_BATCH_SHELL, .message = message });
    else
        steps_send_message(core, job->record.allocation->steps.items, message);
}

/* A step with no limit of its own has its job's. */
static int64_t new_step_limit_s(const struct job *job, const struct job_step *step,
                                const struct job_changes *changes)
{
    int64_t present_s = step->time_limit_s.value > 0 ? step->time_limit_s.value : job->time_limit_s;
    if (!changes->time_limit_change_s.set)
        return MIN(maybe_or(changes->values.time_limit_s, 0), DURATION_UNLIMITED);
    int64_t change_s = MAX(MIN(changes->time_limit_change_s.value, DURATION_UNLIMITED), -DURATION_UNLIMITED);
    return present_s < DURATION_UNLIMITED ? MIN(present_s + change_s, DURATION_UNLIMITED)
                                          : DURATION_UNLIMITED;
}

static bool names_step(const struct command_context *context, const struct job_step *step)
{
    return context->step.set ? context->step.value == step->id : step->id < FIRST_INTERNAL_STEP;
}

static bool check_step_limits(const struct command_context *context, const struct live_job *job,
                              struct error *err)
{
    if (!check_started(&job->record, err) ||
        (context->step.set && !steps_require(job, context->step.value, err)))
        return false;
    bool has_any = false;
    vector_each (step, &job->record.allocation->steps) {
        if (!names_step(context, step))
            continue;
        has_any = true;
        if (new_step_limit_s(&job->record, step, context->command->changes) <= 0)
            return error_set(err, ERR_TIME_LIMIT,
                             "that would leave step %u no time at all; cancel it instead", step->id);
    }
    return has_any ||
           error_set(err, ERR_NO_JOB, "job %" PRIu64 " runs no step; `squeue -s` lists them", job->record.id);
}

static void limit_steps(const struct command_context *context, struct live_job *job)
{
    vector_each (step, &job->attempt->record->steps) {
        if (names_step(context, step))
            steps_set_limit(context->core, job, step,
                            new_step_limit_s(&job->record, step, context->command->changes));
    }
}

static bool check(struct command_context *context, struct live_job *job, const struct ranges *tasks,
                  struct error *err)
{
    const struct job *record = &job->record;
    const struct job_command *command = context->command;
    switch (command->verb) {
    case VERB_CANCEL:
    case VERB_HOLD:
        return true;
    case VERB_SIGNAL:
        if (command->signal >= NSIG || command->scope > SIGNAL_EVERYTHING)
            return error_set(err, ERR_INVALID, "there is no signal %u; `kill -l` lists them",
                             command->signal);
        return check_started(record, err);
    case VERB_USER_HOLD:
    case VERB_RELEASE:
        return record->hold != HOLD_ADMIN ||
               caller_check_operator(context->caller, "lift an operator's hold", err);
    case VERB_REQUEUE:
    case VERB_REQUEUE_HOLD:
        /* Every task of a job may ask for the requeue at once, so a repeated request succeeds. */
        return (job->attempt && record->allocation->stop_cause == STOP_REQUEUE) ||
               (check_started(record, err) && check_requeueable(record, err) &&
                check_not_left_running(record, err) &&
                job_trust_check_run(context->core, context->caller, record, err));
    case VERB_SUSPEND:
        return caller_check_operator(context->caller, "suspend a job", err) && check_started(record, err) &&
               (record->state == JOB_RUNNING ||
                error_set(err, ERR_JOB_NOT_RUNNING, "job %" PRIu64 " is suspended already", record->id));
    case VERB_RESUME:
        return caller_check_operator(context->caller, "resume a job", err) &&
               (record->state == JOB_SUSPENDED ||
                error_set(err, ERR_JOB_NOT_SUSPENDED, "job %" PRIu64 " is %s", record->id,
                          job_state_name(record->state)));
    case VERB_UPDATE:
        if (command->changes)
            return updates_check(context->core, context->caller, job, count_named_tasks(job, tasks),
                                 command->changes, context->ended_jobs, err);
        break;
    case VERB_NOTIFY:
        return check_message(record, command->message, err);
    case VERB_LIMIT_STEPS:
        if (command->changes)
            return check_step_limits(context, job, err);
        break;
    }
    return error_set(err, ERR_UNSUPPORTED,
                     "the controller does not know that order; use its release's commands");
}

static void set_hold(struct core *core, struct live_job *job, enum hold hold)
{
    /* A running job keeps its hold cause, which will hold the job if it is requeued. */
    if (hold == HOLD_NONE && !job->attempt) {
        job->record.nodes_lost = job->record.hold_cause == HOLD_CAUSE_NODES_LOST ? 0 : job->record.nodes_lost;
        job->record.hold_cause = HOLD_CAUSE_NONE;
    }
    job->record.hold = hold;
    tables_touch_job(core, job);
    tables_review_soon(core, job);
}

static void cancel(struct command_context *context, struct live_job *job)
{
    job->record.cancelled_by = maybe_of(maybe_or(job->record.cancelled_by, context->caller->uid));
    if (!job->attempt) {
        endings_finish(context->core, job, JOB_CANCELLED, REASON_NONE);
        return;
    }
    if (job->record.state != JOB_COMPLETING)
        steps_disown_success(job);
    attempts_stop(context->core, job, STOP_CANCEL);
}

static void perform(struct command_context *context, struct live_job *job)
{
    struct core *core = context->core;
    const struct job_command *command = context->command;
    enum hold hold = hold_wanted(context, &job->record);
    context->affected++;
    switch (command->verb) {
    case VERB_CANCEL:
        cancel(context, job);
        break;
    case VERB_SIGNAL:
        messages_signal(core, job, (struct run_signal){ .signal = command->signal, .scope = command->scope });
        break;
    case VERB_HOLD:
    case VERB_USER_HOLD:
        set_hold(core, job, hold);
        break;
    case VERB_RELEASE:
        set_hold(core, job, HOLD_NONE);
        break;
    case VERB_REQUEUE:
    case VERB_REQUEUE_HOLD:
        job->record.hold = hold == HOLD_NONE ? job->record.hold : hold;
        attempts_stop(core, job, STOP_REQUEUE);
        break;
    case VERB_SUSPEND:
    case VERB_RESUME:
        attempts_set_suspended(core, job, command->verb == VERB_SUSPEND);
        break;
    case VERB_UPDATE:
        updates_apply(core, context->caller, job, command->changes, context->ended_jobs);
        break;
    case VERB_NOTIFY:
        send_message(core, job, command->message);
        break;
    case VERB_LIMIT_STEPS:
        limit_steps(context, job);
        break;
    }
}

/* A coordinator may stop and hold the account's jobs, but not change what they do or run them again. */
static bool may_act_on(const struct command_context *context, const struct job_spec *spec)
{
    enum job_verb verb = context->command->verb;
    return caller_may_act_for(context->caller, spec->uid) ||
           ((verb == VERB_CANCEL || verb == VERB_HOLD || verb == VERB_USER_HOLD || verb == VERB_RELEASE) &&
            coordinators_include(&context->core->policy->ledger, spec->account, context->caller->uid));
}

static bool check_owner(const struct command_context *context, const struct job *job, struct error *err)
{
    return may_act_on(context, job->spec) ||
           error_set(err, ERR_PERMISSION, "job %" PRIu64 " is another user's; ask them or an operator",
                     job_family(job));
}

static bool command_step(struct command_context *context, struct live_job *job, struct error *err)
{
    const struct job_command *command = context->command;
    if (command->verb != VERB_CANCEL && command->verb != VERB_SIGNAL)
        return error_set(err, ERR_INVALID, "a step can only be cancelled or signalled; name its job alone");
    struct job_step *step = steps_require(job, context->step.value, err);
    if (!step)
        return false;
    context->affected++;
    if (command->verb == VERB_SIGNAL) {
        steps_signal(context->core, step, command->signal);
    } else if (step->desired_stop == STOP_NONE) {
        step->cancelled_by = maybe_of(context->caller->uid);
        steps_stop(context->core, job, step, STOP_CANCEL);
    }
    return true;
}

/* The result for one job reference, such as 12 or 12_[1-5]. A reference is refused only if the command could
 * act on none of its jobs. */
struct ref_result {
    bool done;
    struct error err;
};

/* Checks and carries out the command for one live job. If `tasks` is not NULL, the command applies only to
 * those tasks of an array's member. */
static void visit(struct command_context *context, uint64_t id, const struct ranges *tasks,
                  struct ref_result *ref_result)
{
    struct live_job *job = tables_find_job(context->core, id);
    if (!job || (tasks && !arrays_has_any(job, tasks)))
        return;
    if (!jobs_pass_filter(job, &context->command->filter)) {
        ref_result->done = true;
        return;
    }
    if (!check_owner(context, &job->record, &ref_result->err) ||
        !check(context, job, tasks, &ref_result->err))
        return;
    if (context->step.set && context->command->verb != VERB_LIMIT_STEPS) {
        ref_result->done |= command_step(context, job, &ref_result->err);
        return;
    }
    if (tasks && !ranges_empty(&job->block)) {
        uint64_t first_part = context->core->next_id;
        job = arrays_split(context->core, job, tasks);
        dependencies_evaluate_parts(context->core, first_part, NULL);
    }
    perform(context, job);
    ref_result->done = true;
}

static bool revive(struct command_context *context, const struct job *ended, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct job record = *ended;
    if (!admission_readmit(context->core, context->caller, &record, &arena, err))
        return error_wrap(err, "job %.80s was not requeued", job_label(&arena, ended));
    endings_revive(context->core, &record, context->ended_jobs, hold_wanted(context, ended));
    context->affected++;
    return true;
}

static void revive_named(struct command_context *context, const struct job_ref *ref,
                         struct ref_result *ref_result)
{
    struct error refusal = { 0 };
    map_each (entry, &context->ended_jobs->jobs) {
        const struct job *job = entry->value;
        /* Tasks that were cancelled as one block can be requeued only as one block. */
        if (!job_ref_names(ref, job) || tables_find_job(context->core, job->id) ||
            (ref->tasks && job->tasks) || !check_owner(context, job, &ref_result->err) ||
            !check_requeueable(job, &ref_result->err))
            continue;
        struct error err;
        if (revive(context, job, &err))
            ref_result->done = true;
        else
            refusal = err;
    }
    /* A limit may admit only some tasks of an array. That must be reported as a refusal, not as a success. */
    if (refusal.code != ERR_NONE)
        *ref_result = (struct ref_result){ .err = refusal };
}

static void explain_absence(const struct core *core, const struct job_ref *ref, struct error *err)
{
    AUTO_BUFFER struct buffer name = { 0 };
    job_ref_format(ref, &name);
    const struct live_array *array = tables_find_array(core, ref->id);
    AUTO_RANGES struct ranges tasks = { 0 };
    bool existed = ref->id < core->next_id;
    if (ref->tasks && core_is_live(core, ref->id))
        existed = array && ranges_parse(&tasks, ref->tasks, err) && ranges_overlap(&array->indices, &tasks);
    if (existed)
        error_fill(err, ERR_JOB_ENDED, "job %.80s has ended; `sacct -j %" PRIu64 "` shows how", name.data,
                   ref->id);
    else
        error_fill(err, ERR_NO_JOB, "there is no job %.80s; `squeue` lists them", name.data);
}

/* Acting on one job may end or split other jobs, so the ids are gathered first. */
static struct ref_result follow_ref(struct command_context *context, const struct job_ref *ref)
{
    struct core *core = context->core;
    struct ref_result ref_result = { 0 };
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_RANGES struct ranges tasks = { 0 };
    if (ref->tasks && !ranges_parse(&tasks, ref->tasks, &ref_result.err))
        return ref_result;
    context->step = ref->step;
    u64_vector ids = { 0 };
    const struct live_array *array = tables_find_array(core, ref->id);
    if (array) {
        list_each (link, &array->members)
            arena_push(&arena, &ids, CONTAINER_OF(link, struct live_job, member_link)->record.id);
    } else if (!ref->tasks) {
        arena_push(&arena, &ids, ref->id);
    }
    vector_each (id, &ids)
        visit(context, *id, ref->tasks ? &tasks : NULL, &ref_result);
    if (context->ended_jobs &&
        (context->command->verb == VERB_REQUEUE || context->command->verb == VERB_REQUEUE_HOLD))
        revive_named(context, ref, &ref_result);
    if (!ref_result.done && ref_result.err.code == ERR_NONE)
        explain_absence(core, ref, &ref_result.err);
    return ref_result;
}

static void follow_filter(struct command_context *context)
{
    u64_vector ids = { 0 };
    vector_each (slot, &context->core->slots) {
        if (slot->job && may_act_on(context, slot->job->record.spec) &&
            jobs_pass_filter(slot->job, &context->command->filter))
            vector_push(&ids, slot->id);
    }
    struct ref_result unused;
    vector_each (id, &ids)
        visit(context, *id, NULL, &unused);
    vector_free(&ids);
}

struct job_command_result core_change_jobs(struct core *core, int64_t now_ms, const struct caller *caller,
                                           const struct job_command *command,
                                           const struct ended_jobs *ended_jobs, struct arena *arena)
{
    tables_begin_event(core, now_ms);
    struct command_context context = { core, caller, command, ended_jobs, 0 };
    struct job_command_result result = { 0 };
    if (!command->filter.jobs.count)
        follow_filter(&context);
    vector_each (ref, &command->filter.jobs) {
        struct ref_result ref_result = follow_ref(&context, ref);
        if (!ref_result.done)
            arena_push(
                arena, &result.refusals,
                (struct job_refusal){ *ref, ref_result.err.code, arena_strdup(arena, ref_result.err.text) });
    }
    pending_settle(core);
    result.jobs_affected = context.affected;
    return result;
}
