/* This file implements scontrol's verbs for jobs, such as hold, release and requeue, and `scontrol write
 * batch_script`. */
#include "base/duration.h"
#include "base/text.h"
#include "cli/slurm/job_ids.h"
#include "cli/slurm/scontrol/verbs.h"
#include "cli/slurm/slurm.h"
#include "os/files.h"
#include "wire/requests.h"

#include <fcntl.h>

bool scontrol_read_job_ids(struct arena *arena, const string_vector *words, struct job_filter *filter,
                           struct error *err)
{
    string_vector ids = job_ids_split(arena, words);
    vector_each (id, &ids) {
        struct job_ref ref;
        const char *bare =
            text_or(text_after_nocase(*id, "JobId="), text_or(text_after_nocase(*id, "Job="), *id));
        if (!job_ref_parse(arena, bare, &ref, err)) {
            err->code = ERR_NO_JOB;
            return false;
        }
        arena_push(arena, &filter->jobs, ref);
    }
    return ids.count || error_set(err, ERR_SYNTAX, "too few arguments; give the ids of the jobs");
}

static void report_refusal(const struct scontrol *control, const struct job_refusal *refusal)
{
    const char *phrase =
        refusal->code == ERR_JOB_ENDED ? "Job has already finished" : slurm_error_phrase(refusal->code);
    command_fail(control->cmd, 1, "%s for job %s: %s", text_or(phrase, "Request refused"),
                 job_ids_text(control->cmd->arena, &refusal->job), text_or(refusal->text, ""));
}

int scontrol_send_job_command(const struct scontrol *control, const struct job_command *command)
{
    struct error err;
    const struct job_command_result *result =
        scontrol_call(control, MSG_JOB_COMMAND, command, MSG_JOB_COMMAND_RESULT, &err);
    if (!result)
        return scontrol_fail(control, &err);
    vector_each (refusal, &result->refusals)
        report_refusal(control, refusal);
    if (!command->filter.jobs.count && !result->jobs_affected && !control->quiet)
        command_advise(control->cmd, "nothing has changed, since that suits no job of that name");
    return result->refusals.count > 0;
}

static bool refuse_qualifier(const char *word, struct error *err)
{
    return error_set(err, ERR_UNSUPPORTED, "%.40s is not supported: give only the ids of the jobs", word);
}

static bool read_selection(struct arena *arena, enum job_verb verb, const string_vector *words,
                           struct job_filter *by_id, struct job_filter *by_name, struct error *err)
{
    bool takes_names = verb == VERB_HOLD || verb == VERB_USER_HOLD || verb == VERB_RELEASE;
    string_vector ids = { 0 };
    vector_each (word, words) {
        const char *name = text_or(text_after_nocase(*word, "Name="), text_after_nocase(*word, "JobName="));
        if (name && takes_names)
            arena_push(arena, &by_name->names, name);
        else if (name || text_equal_nocase(*word, "Incomplete") || text_after_nocase(*word, "State="))
            return refuse_qualifier(*word, err);
        else
            arena_push(arena, &ids, *word);
    }
    return (by_name->names.count && !ids.count) || scontrol_read_job_ids(arena, &ids, by_id, err);
}

int scontrol_change_jobs(const struct scontrol *control, enum job_verb verb, const string_vector *words)
{
    struct error err;
    struct job_command by_id = { .verb = verb }, by_name = { .verb = verb };
    if (!read_selection(control->cmd->arena, verb, words, &by_id.filter, &by_name.filter, &err))
        return scontrol_fail(control, &err);
    int status = by_id.filter.jobs.count ? scontrol_send_job_command(control, &by_id) : 0;
    return by_name.filter.names.count ? scontrol_send_job_command(control, &by_name) | status : status;
}

int scontrol_notify(const struct scontrol *control, const string_vector *words)
{
    if (words->count < 2)
        return command_fail(control->cmd, 1,
                            "too few arguments for keyword:notify; give a job and a message");
    struct arena *arena = control->cmd->arena;
    struct job_command command = {
        VERB_NOTIFY,
        .message = text_join(arena, &(string_vector){ words->items + 1, words->count - 1, 0 }, " ")
    };
    struct error err;
    return scontrol_read_job_ids(arena, &(string_vector){ words->items, 1, 0 }, &command.filter, &err)
               ? scontrol_send_job_command(control, &command)
               : scontrol_fail(control, &err);
}

static bool read_step_ids(struct arena *arena, const char *list, struct job_filter *filter, struct error *err)
{
    string_vector ids = job_ids_split(arena, &(string_vector){ &list, 1, 0 });
    vector_each (id, &ids) {
        struct job_ref ref;
        if (!job_ids_parse(arena, *id, &ref, err))
            return false;
        arena_push(arena, &filter->jobs, ref);
    }
    return true;
}

/* Reads TimeLimit=TIME, and changes such as TimeLimit+=TIME and TimeLimit=-TIME. */
static bool read_step_limit(const struct term *term, struct job_changes *changes, struct error *err)
{
    bool has_sign = *term->value == '+' || *term->value == '-';
    int64_t seconds = 0;
    if (!duration_parse_limit(term->value + has_sign, &seconds, err))
        return false;
    if (has_sign || term->sign)
        changes->time_limit_change_s =
            maybe_of(*term->value == '-' || term->sign == '-' ? -seconds : seconds);
    else
        changes->values.time_limit_s = maybe_of(seconds);
    return true;
}

int scontrol_update_steps(const struct scontrol *control, const assignment_vector *assignments)
{
    struct arena *arena = control->cmd->arena;
    struct job_changes changes = { 0 };
    struct job_command command = { VERB_LIMIT_STEPS, .changes = &changes };
    struct error err;
    vector_each (item, assignments) {
        struct term term =
            term_read(arena, arena_printf(arena, "%s=%s", item->key, text_or(item->value, "")));
        bool is_read =
            term_abbreviates(term.key, "StepId", 4) ? read_step_ids(arena, term.value, &command.filter, &err)
            : term_abbreviates(term.key, "TimeLimit", 2)
                ? read_step_limit(&term, &changes, &err)
                : error_set(&err, ERR_UNSUPPORTED,
                            "Update of this parameter is not supported: %.40s; a step takes only TimeLimit",
                            term.key);
        if (!is_read)
            return scontrol_fail(control, &err);
    }
    if (!command.filter.jobs.count)
        return command_fail(control->cmd, 1, "too few arguments; give the step's id, as in StepId=12.0");
    if (!changes.time_limit_change_s.set && !changes.values.time_limit_s.set)
        return command_fail(control->cmd, 1, "No changes specified; add one such as TimeLimit=30");
    return scontrol_send_job_command(control, &command);
}

static bool save(const char *path, struct bytes script, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return (fd >= 0 && fd_write_all(fd, script.data, script.size)) ||
           error_errno(err, "cannot write %s", path);
}

int scontrol_write(const struct scontrol *control, const string_vector *words)
{
    struct arena *arena = control->cmd->arena;
    if (words->count && term_abbreviates(words->items[0], "config", 1))
        return command_fail(control->cmd, 1, "write config is not supported: use `scontrol show config`");
    if (words->count < 2 || words->count > 3 || !term_abbreviates(words->items[0], "batch_script", 1))
        return command_fail(control->cmd, 1,
                            "cannot read that; the form is `scontrol write batch_script JOB [FILE]`");

    struct error err;
    struct payload_request request;
    const struct payload_reply *payload =
        job_ref_parse(arena, words->items[1], &request.job, &err)
            ? scontrol_call(control, MSG_GET_PAYLOAD, &request, MSG_PAYLOAD, &err)
            : NULL;
    if (!payload)
        return command_fail(control->cmd, 1, "job script retrieval failed: %s",
                            slurm_error_text(arena, err.code, err.text));
    const char *id = job_ids_text(arena, &request.job);
    const char *path = words->count == 3 ? words->items[2] : arena_printf(arena, "slurm-%s.sh", id);
    if (text_equal(path, "-")) {
        fwrite(text_or(payload->script.data, ""), 1, payload->script.size, stdout);
        return 0;
    }
    if (!save(path, payload->script, &err))
        return scontrol_fail(control, &err);
    printf("batch script for job %s written to %s\n", id, path);
    return 0;
}
