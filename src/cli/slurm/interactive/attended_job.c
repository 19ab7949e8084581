#include "cli/slurm/interactive/attended_job.h"

#include "cli/common/context.h"
#include "cli/slurm/cluster_choice.h"
#include "cli/slurm/interactive/interrupts.h"
#include "cli/slurm/job_ids.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/submit/become_user.h"
#include "cli/slurm/submit/het_options.h"
#include "cli/slurm/submit/warnings.h"
#include "model/het_variables.h"
#include "os/clock.h"
#include "os/files.h"

#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    /* A wait for a step is not announced for this long. The previous step may have ended moments ago, with
     * its report still on the way to the controller. */
    SILENT_WAIT_MS = 1000
};

#define NOTE(attended_job, ...) \
    ((attended_job)->request->job.quiet ? (void)0 : command_note((attended_job)->cmd, __VA_ARGS__))

static int fail(const struct attended_job *attended_job, const char *what, const struct error *err)
{
    const struct invocation *cmd = attended_job->cmd;
    return command_fail(cmd, err->code == ERR_BUSY ? warnings_busy_status() : warnings_error_status(),
                        "%s: %s", what, slurm_error_text(cmd->arena, err->code, err->text));
}

/* Opens /dev/null on any standard stream that is closed. Otherwise a socket could take that stream's
 * descriptor, and would be sent the tasks' output. */
static void fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) /* NOLINT(android-cloexec-open) */
            return;
    }
}

int attended_job_connect(struct attended_job *attended_job, const sigset_t *ignored)
{
    struct error err;
    fill_closed_streams();
    attended_job->attachment.client = cluster_choice_open(attended_job->request->job.clusters, &err);
    if (attended_job->attachment.client)
        attended_job->interrupts = interrupts_open(ignored, &err);
    return attended_job->interrupts < 0 ? fail(attended_job, "Unable to allocate resources", &err) : 0;
}

/* An attended job asks for at most one step. Every request for that step carries the same retry key, so the
 * controller makes the step only once. */
static struct step_request keyed_step(struct attended_job *attended_job, const struct step_request *step)
{
    struct step_request keyed = *step;
    if (!attended_job->step_key)
        (void)!getrandom(&attended_job->step_key, sizeof attended_job->step_key, 0);
    keyed.retry_key = attended_job->step_key;
    return keyed;
}

static const struct submit_reply *submit(struct attended_job *attended_job,
                                         const struct submission *submission,
                                         const struct step_request *first_step, struct error *err)
{
    const struct invocation *cmd = attended_job->cmd;
    const struct job_request *request = &attended_job->request->job;
    /* The job has no script, so it needs no environment. Each step brings its own. */
    struct submit_request message = { .submission = *submission,
                                      .test_only = request->test_only,
                                      .first_step = first_step,
                                      .later_parts = attended_job->later_parts };
    if (!context_capture_origin(cmd, &message.submission.spec, err) || !context_check_size(&message, err))
        return NULL;
    vector_each (part, &message.later_parts)
        het_options_follow(&message.submission.spec, &part->spec);
    const struct submit_reply *reply =
        become_user_submit(attended_job->attachment.client, &message, cmd->arena, err);
    if (reply)
        warnings_print(cmd, request, &reply->warnings);
    return reply;
}

int attended_job_try(struct attended_job *attended_job, const struct submission *submission)
{
    struct error err;
    const struct submit_reply *reply = submit(attended_job, submission, NULL, &err);
    if (!reply)
        return fail(attended_job, "Unable to allocate resources", &err);
    if (reply->trial && !attended_job->request->job.quiet)
        warnings_trial(attended_job->cmd, reply->id, reply->trial);
    return 0;
}

static int64_t deadline_of(const struct attended_job *attended_job)
{
    uint32_t timeout_s = attended_job->request->timeout_s;
    return timeout_s ? clock_steady_ms() + timeout_s * INT64_C(1000) : INT64_MAX;
}

/* Waits for the controller's reply. Fails with ERR_BUSY at the deadline, and with ERR_JOB_ENDED if a signal
 * tells the command to end. */
static void *await_reply(struct attended_job *attended_job, enum message_kind kind, int64_t deadline_ms,
                         struct error *err)
{
    for (;;) {
        int64_t left_ms = deadline_ms == INT64_MAX ? -1 : MAX(deadline_ms - clock_steady_ms(), 0);
        /* An outage is announced only on a terminal, so only a command on a terminal wakes up to check for
         * one. */
        int64_t wait_ms =
            isatty(STDERR_FILENO) && (left_ms < 0 || left_ms > SILENT_WAIT_MS) ? SILENT_WAIT_MS : left_ms;
        void *reply = attachment_await(&attended_job->attachment, kind, wait_ms, attended_job->interrupts,
                                       attended_job->cmd->arena, err);
        if (reply || err->code != ERR_TIMEOUT)
            return reply;
        if (interrupts_ask_to_end(attended_job->interrupts)) {
            error_fill(err, ERR_JOB_ENDED, "a signal ended the wait");
            return NULL;
        }
        if (!left_ms) {
            error_fill(err, ERR_BUSY, "Requested nodes are busy; wait longer, or leave --immediate out");
            return NULL;
        }
        attachment_announce_outage(&attended_job->attachment);
    }
}

/* Cancels a job that the command has stopped waiting for. A job that is meant to outlive its command, as with
 * --no-shell, is tied to no connection, so nothing else would cancel it. */
static void cancel_job(const struct attended_job *attended_job, uint64_t id)
{
    struct error ignored;
    AUTO_CLIENT struct client *client = client_open_beside(attended_job->attachment.client);
    struct job_command command = { VERB_CANCEL, .filter.jobs = { &(struct job_ref){ id }, 1, 0 } };
    client_call(client, MSG_JOB_COMMAND, &command, MSG_JOB_COMMAND_RESULT, attended_job->cmd->arena,
                &ignored);
}

static bool read_ticket(struct arena *arena, struct granted_step *granted, struct error *err)
{
    granted->ticket = codec_decode(&step_ticket_codec, granted->grant->ticket, arena, NULL);
    return (granted->ticket && granted->ticket->job.spec) ||
           error_set(err, ERR_PROTOCOL,
                     "the controller's grant cannot be read; run the same release as it does");
}

static bool take_first_step(struct attended_job *attended_job, const struct submit_reply *reply,
                            struct error *err)
{
    struct arena *arena = attended_job->cmd->arena;
    attended_job->first_step.grant = reply->grant;
    if (!read_ticket(arena, &attended_job->first_step, err))
        return false;
    struct start_reply *start = arena_new(arena, struct start_reply);
    *start = (struct start_reply){ attended_job->first_step.ticket->job, reply->cluster_name,
                                   attended_job->first_step.ticket->kill_wait_s };
    attended_job->start = start;
    return true;
}

int attended_job_obtain(struct attended_job *attended_job, const struct submission *submission,
                        const struct step_request *first_step)
{
    struct error err;
    bool is_salloc = text_equal(attended_job->cmd->name, "salloc");
    const char *failure = is_salloc ? "Job submit/allocate failed" : "Unable to allocate resources";
    struct step_request keyed =
        first_step ? keyed_step(attended_job, first_step) : (struct step_request){ 0 };
    const struct submit_reply *reply = submit(attended_job, submission, first_step ? &keyed : NULL, &err);
    if (!reply)
        return fail(attended_job, failure, &err);
    uint64_t id = attended_job->attachment.job = reply->id;
    if (reply->grant)
        return take_first_step(attended_job, reply, &err) ? 0 : fail(attended_job, failure, &err);
    attachment_ask(&attended_job->attachment, MSG_AWAIT_START,
                   &(struct await_start_request){ id, .immediate = true });
    attended_job->start = await_reply(attended_job, MSG_STARTED, INT64_MAX, &err);
    /* As in Slurm, --immediate=1 means that the command does not wait at all. */
    if (!attended_job->start && err.code == ERR_BUSY && attended_job->request->timeout_s != 1) {
        attended_job->waited = true;
        if (is_salloc)
            NOTE(attended_job, "Pending job allocation %" PRIu64, id);
        NOTE(attended_job, "job %" PRIu64 " queued and waiting for resources", id);
        attachment_ask(&attended_job->attachment, MSG_AWAIT_START, &(struct await_start_request){ id });
        attended_job->start = await_reply(attended_job, MSG_STARTED, deadline_of(attended_job), &err);
        if (attended_job->start)
            NOTE(attended_job, "job %" PRIu64 " has been allocated resources", id);
    } else if (!attended_job->start && err.code == ERR_BUSY) {
        error_fill(&err, ERR_BUSY, "Requested nodes are busy; leave --immediate out to wait for them");
    }
    if (attended_job->start)
        return 0;
    int status = warnings_error_status();
    interrupts_set_deadline(INTERRUPTS_CLEANUP_S, status);
    if (err.code != ERR_NO_CLUSTER)
        cancel_job(attended_job, id);
    if (err.code != ERR_JOB_ENDED)
        return fail(attended_job, failure, &err);
    NOTE(attended_job, "Job allocation %" PRIu64 " has been revoked%s", id, is_salloc ? "." : "");
    NOTE(attended_job, "%s", err.text);
    return status;
}

int attended_job_find_job(struct attended_job *attended_job, const struct job_ref *ref, uint64_t *id)
{
    *id = ref->id;
    if (!ref->tasks && !ref->het_offset.set)
        return 0;
    struct arena *arena = attended_job->cmd->arena;
    struct job_ref whole = { ref->id, ref->tasks, .het_offset = ref->het_offset };
    struct job_query query = { .filter = { .jobs = { &whole, 1, 0 }, .states = JOB_STATE_BIT(JOB_RUNNING) } };
    struct job_listing listing;
    struct error err;
    if (client_list_jobs(attended_job->attachment.client, &query, arena, &listing, &err)) {
        if (listing.jobs.count == 1) {
            *id = listing.jobs.items[0].id;
            return 0;
        }
        error_fill(&err, ERR_NO_JOB, "%.60s is not one running job; `squeue` lists them",
                   job_ids_text(arena, &whole));
    }
    return fail(attended_job, "Unable to confirm allocation", &err);
}

static const struct step_grant *await_step(struct attended_job *attended_job, const struct step_request *step,
                                           struct error *err)
{
    int64_t deadline_ms = deadline_of(attended_job);
    /* The first request is immediate, so the command says that the nodes are busy only after the controller
     * has said so. A wait for an outage then leaves no message in a job's output. */
    struct make_step_request ask = { keyed_step(attended_job, step), .immediate = true };
    attachment_ask(&attended_job->attachment, MSG_MAKE_STEP, &ask);
    const struct step_grant *grant = await_reply(attended_job, MSG_STEP_GRANT, deadline_ms, err);
    if (grant || err->code != ERR_BUSY || clock_steady_ms() >= deadline_ms)
        return grant;
    int64_t silent_until_ms = clock_steady_ms() + SILENT_WAIT_MS;
    ask.immediate = false;
    ask.request.has_waited = true;
    attachment_ask(&attended_job->attachment, MSG_MAKE_STEP, &ask);
    grant = await_reply(attended_job, MSG_STEP_GRANT, MIN(deadline_ms, silent_until_ms), err);
    if (grant || err->code != ERR_BUSY || deadline_ms <= silent_until_ms)
        return grant;
    NOTE(attended_job,
         "Job %" PRIu64 " step creation temporarily disabled, retrying (Requested nodes are busy)",
         step->job);
    if (!attended_job->request->job.quiet)
        command_advise(
            attended_job->cmd,
            "the job's other steps hold its CPUs or memory; share them out with --exact, or add --overlap");
    grant = await_reply(attended_job, MSG_STEP_GRANT, deadline_ms, err);
    if (grant)
        NOTE(attended_job, "Step created for job %" PRIu64, step->job);
    return grant;
}

static int fail_to_make_step(const struct attended_job *attended_job, uint64_t job, const struct error *err)
{
    int status =
        fail(attended_job, short_text_printf("Unable to create step for job %" PRIu64, job).text, err);
    if ((err->code == ERR_NO_JOB || err->code == ERR_JOB_ENDED) && !attended_job->start)
        NOTE(attended_job, "Check SLURM_JOB_ID environment variable. Expired or invalid job %" PRIu64, job);
    return status;
}

int attended_job_make_step(struct attended_job *attended_job, const struct step_request *step,
                           const struct step_request *smaller, struct granted_step *granted)
{
    struct error err;
    granted->grant = await_step(attended_job, step, &err);
    if (!granted->grant && smaller && err.code == ERR_STEP_TOO_LARGE)
        granted->grant = await_step(attended_job, smaller, &err);
    if (!granted->grant || !read_ticket(attended_job->cmd->arena, granted, &err))
        return fail_to_make_step(attended_job, step->job, &err);
    return 0;
}

int attended_job_join_step(struct attended_job *attended_job, const struct job_ref *ref,
                           struct granted_step *granted)
{
    struct arena *arena = attended_job->cmd->arena;
    struct run_id step = { .step = ref->step };
    int status = attended_job_find_job(attended_job, ref, &step.job);
    if (status)
        return status;
    struct error err;
    granted->grant =
        client_call(attended_job->attachment.client, MSG_JOIN_STEP, &step, MSG_STEP_GRANT, arena, &err);
    return granted->grant && read_ticket(arena, granted, &err)
               ? 0
               : fail(attended_job, "Could not get job step info", &err);
}

void attended_job_describe_parts(const struct attended_job *attended_job, struct variables *variables)
{
    if (attended_job->start->job.het_size)
        het_variables_add(variables, &attended_job->start->job);
    vector_each (part, &attended_job->start->later_parts)
        het_variables_add(variables, part);
}

string_vector step_node_names(struct arena *arena, const struct job_step *step)
{
    string_vector names = { 0 };
    vector_each (alloc, &step->node_allocs)
        arena_push(arena, &names, alloc->node);
    return names;
}

void attended_job_release(struct attended_job *attended_job, uint32_t exit_code, uint32_t signal)
{
    struct error err;
    if (attended_job->start && !attachment_release(&attended_job->attachment, exit_code, signal, &err))
        fail(attended_job, "Unable to give the job back, so it will end as cancelled", &err);
}

void attended_job_close(struct attended_job *attended_job)
{
    attachment_end(&attended_job->attachment);
    fd_close(&attended_job->interrupts);
}
