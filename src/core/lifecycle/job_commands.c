#include "core/lifecycle/job_commands.h"

#include "base/duration.h"
#include "core/lifecycle/admission.h"
#include "core/lifecycle/arrays.h"
#include "core/lifecycle/attempts.h"
#include "core/lifecycle/dependencies.h"
#include "core/lifecycle/endings.h"
#include "core/lifecycle/het_jobs.h"
#include "core/lifecycle/job_trust.h"
#include "core/lifecycle/jobs.h"
#include "core/lifecycle/live_commands.h"
#include "core/lifecycle/messages.h"
#include "core/lifecycle/steps.h"
#include "core/lifecycle/tables.h"
#include "core/lifecycle/updates.h"
#include "model/limits.h"

#include <signal.h>
#include <string.h>

static enum hold hold_wanted(const struct live_command *command, const struct job *job)
{
    enum job_verb verb = command->request->verb;
    /* An owner cannot replace an operator's hold with a weaker one. */
    if (job->hold == HOLD_ADMIN && !command->caller->is_operator)
        return HOLD_ADMIN;
    if (verb == VERB_REQUEUE)
        return HOLD_NONE;
    /* A coordinator's hold is the weaker kind, because only an operator could lift the other. */
    return verb == VERB_HOLD && command->caller->is_operator && command->caller->uid != job->spec->uid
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
    AUTO_RANGES struct ranges named = ranges_common(&job->block, tasks);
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

static bool names_step(const struct live_command *command, const struct job_step *step)
{
    return command->step.set ? command->step.value == step->id : step->id < FIRST_INTERNAL_STEP;
}

static bool check_step_limits(const struct live_command *command, const struct live_job *job,
                              struct error *err)
{
    if (!check_started(&job->record, err) ||
        (command->step.set && !steps_require(job, command->step.value, err)))
        return false;
    bool has_any = false;
    vector_each (step, &job->record.allocation->steps) {
        if (!names_step(command, step))
            continue;
        has_any = true;
        if (new_step_limit_s(&job->record, step, command->request->changes) <= 0)
            return error_set(err, ERR_TIME_LIMIT,
                             "that would leave step %u no time at all; cancel it instead", step->id);
    }
    return has_any ||
           error_set(err, ERR_NO_JOB, "job %" PRIu64 " runs no step; `squeue -s` lists them", job->record.id);
}

static void limit_steps(const struct live_command *command, struct live_job *job)
{
    vector_each (step, &job->attempt->record->steps) {
        if (names_step(command, step))
            steps_set_limit(command->core, job, step,
                            new_step_limit_s(&job->record, step, command->request->changes));
    }
}

static bool check(struct live_command *command, struct live_job *job, const struct ranges *tasks,
                  struct error *err)
{
    const struct job *record = &job->record;
    const struct job_command *request = command->request;
    switch (request->verb) {
    case VERB_CANCEL:
    case VERB_HOLD:
        return true;
    case VERB_SIGNAL:
        if (request->signal >= NSIG || request->scope > SIGNAL_EVERYTHING)
            return error_set(err, ERR_INVALID, "there is no signal %u; `kill -l` lists them",
                             request->signal);
        return check_started(record, err);
    case VERB_USER_HOLD:
    case VERB_RELEASE:
        return record->hold != HOLD_ADMIN ||
               caller_check_operator(command->caller, "lift an operator's hold", err);
    case VERB_REQUEUE:
    case VERB_REQUEUE_HOLD:
        /* Every task of a job may ask for the requeue at once, so a repeated request succeeds. */
        return (job->attempt && record->allocation->stop_cause == STOP_REQUEUE) ||
               (check_started(record, err) && check_requeueable(record, err) &&
                check_not_left_running(record, err) &&
                job_trust_check_run(command->core, command->caller, record, err));
    case VERB_SUSPEND:
        return caller_check_operator(command->caller, "suspend a job", err) && check_started(record, err) &&
               (record->state == JOB_RUNNING ||
                error_set(err, ERR_JOB_NOT_RUNNING, "job %" PRIu64 " is suspended already", record->id));
    case VERB_RESUME:
        return caller_check_operator(command->caller, "resume a job", err) &&
               (record->state == JOB_SUSPENDED ||
                error_set(err, ERR_JOB_NOT_SUSPENDED, "job %" PRIu64 " is %s", record->id,
                          job_state_name(record->state)));
    case VERB_UPDATE:
        if (request->changes)
            return updates_check(command->core, command->caller, job, count_named_tasks(job, tasks),
                                 request->changes, command->ended_jobs, err);
        break;
    case VERB_NOTIFY:
        return check_message(record, request->message, err);
    case VERB_LIMIT_STEPS:
        if (request->changes)
            return check_step_limits(command, job, err);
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

static void cancel(struct live_command *command, struct live_job *job)
{
    job->record.cancelled_by = maybe_of(maybe_or(job->record.cancelled_by, command->caller->uid));
    if (!job->attempt) {
        endings_finish(command->core, job, JOB_CANCELLED, REASON_NONE);
        return;
    }
    if (job->record.state != JOB_COMPLETING)
        steps_disown_success(job);
    attempts_stop(command->core, job, STOP_CANCEL);
}

static void perform(struct live_command *command, struct live_job *job)
{
    struct core *core = command->core;
    const struct job_command *request = command->request;
    enum hold hold = hold_wanted(command, &job->record);
    command->result.jobs_affected++;
    switch (request->verb) {
    case VERB_CANCEL:
        cancel(command, job);
        break;
    case VERB_SIGNAL:
        messages_signal(core, job, (struct run_signal){ .signal = request->signal, .scope = request->scope });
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
        attempts_set_suspended(core, job, request->verb == VERB_SUSPEND);
        break;
    case VERB_UPDATE:
        updates_apply(core, command->caller, job, request->changes, command->ended_jobs);
        break;
    case VERB_NOTIFY:
        send_message(core, job, request->message);
        break;
    case VERB_LIMIT_STEPS:
        limit_steps(command, job);
        break;
    }
}

static bool check_owner(const struct live_command *command, const struct job *job, struct error *err)
{
    return live_commands_may_act_on(command, job->spec) ||
           error_set(err, ERR_PERMISSION, "job %" PRIu64 " is another user's; ask them or an operator",
                     job_family(job));
}

static bool command_step(struct live_command *command, struct live_job *job, struct error *err)
{
    const struct job_command *request = command->request;
    if (request->verb != VERB_CANCEL && request->verb != VERB_SIGNAL)
        return error_set(err, ERR_INVALID, "a step can only be cancelled or signalled; name its job alone");
    struct job_step *step = steps_require(job, command->step.value, err);
    if (!step)
        return false;
    command->result.jobs_affected++;
    if (request->verb == VERB_SIGNAL) {
        steps_signal(command->core, step, request->signal);
    } else if (step->desired_stop == STOP_NONE) {
        step->cancelled_by = maybe_of(command->caller->uid);
        steps_stop(command->core, job, step, STOP_CANCEL);
    }
    return true;
}

bool job_commands_apply(struct live_command *command, struct live_job *job, const struct job_ref *ref,
                        const struct ranges *tasks)
{
    bool *has_acted = &command->progress.ref_has_acted;
    if (!jobs_pass_filter(job, &command->request->filter)) {
        *has_acted = true;
        return false;
    }
    if (!check_owner(command, &job->record, &command->err) ||
        !het_jobs_check_command(command->core, job, ref, command->request->verb, &command->err) ||
        !check(command, job, tasks, &command->err))
        return true;
    if (command->step.set && command->request->verb != VERB_LIMIT_STEPS) {
        *has_acted |= command_step(command, job, &command->err);
        return true;
    }
    if (tasks && !ranges_empty(&job->block)) {
        uint64_t first_part = command->core->next_id;
        job = arrays_split(command->core, job, tasks);
        dependencies_evaluate_parts(command->core, first_part, NULL);
    }
    perform(command, job);
    *has_acted = true;
    return true;
}

void job_commands_revive(struct live_command *command, const struct job *ended)
{
    if (!check_owner(command, ended, &command->err) || !check_requeueable(ended, &command->err))
        return;
    AUTO_ARENA struct arena arena = { 0 };
    struct job record = *ended;
    struct error err;
    if (!admission_readmit(command->core, command->caller, &record, &arena, &err)) {
        command->revival_err = err;
        error_prefix(&command->revival_err, "job %.80s was not requeued", job_label(&arena, ended));
        return;
    }
    endings_revive(command->core, &record, command->ended_jobs, hold_wanted(command, ended));
    command->result.jobs_affected++;
    command->progress.ref_has_acted = true;
}
