#include "cli/slurm/interactive/allocation.h"

#include "cli/context.h"
#include "cli/slurm/cluster_choice.h"
#include "cli/slurm/interactive/interrupts.h"
#include "cli/slurm/job_ids.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/submit/become_user.h"
#include "cli/slurm/submit/job_notices.h"
#include "os/clock.h"
#include "os/files.h"

#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    /* The step before this one may have ended moments ago, with its report still on the way. */
    SILENT_WAIT_MS = 1000
};

#define NOTE(allocation, ...) \
    ((allocation)->request->job.quiet ? (void)0 : command_note((allocation)->run, __VA_ARGS__))

static int fail(const struct allocation *allocation, const char *what, const struct error *err)
{
    const struct invocation *run = allocation->run;
    return command_fail(run, err->code == ERR_BUSY ? job_notice_busy_status() : job_notice_error_status(),
                        "%s: %s", what, slurm_error_text(run->arena, err->code, err->text));
}

/* Otherwise a socket could take a closed stream's number, and be given the tasks' output. */
static void fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) /* NOLINT(android-cloexec-open) */
            return;
    }
}

int allocation_connect(struct allocation *allocation, const sigset_t *ignored)
{
    struct error err;
    fill_closed_streams();
    allocation->attendance.client = cluster_choice_open(allocation->request->job.clusters, &err);
    if (allocation->attendance.client)
        allocation->interrupts = interrupts_open(ignored, &err);
    return allocation->interrupts < 0 ? fail(allocation, "Unable to allocate resources", &err) : 0;
}

/* An allocation asks for one step, however often and in whichever request. */
static struct step_request keyed_step(struct allocation *allocation, const struct step_request *step)
{
    struct step_request keyed = *step;
    if (!allocation->step_key)
        (void)!getrandom(&allocation->step_key, sizeof allocation->step_key, 0);
    keyed.retry_key = allocation->step_key;
    return keyed;
}

static const struct submit_reply *submit(struct allocation *allocation, const struct submission *submission,
                                         const struct step_request *first_step, struct error *err)
{
    const struct invocation *run = allocation->run;
    const struct job_request *request = &allocation->request->job;
    /* The job has no script, so it needs no environment: each step brings its own. */
    struct submit_request message = { .submission = *submission,
                                      .test_only = request->test_only,
                                      .first_step = first_step };
    if (!context_capture_origin(run, &message.submission.spec, err) || !context_check_size(&message, err))
        return NULL;
    const struct submit_reply *reply =
        become_user_submit(allocation->attendance.client, &message, run->arena, err);
    if (reply)
        job_notice_warnings(run, request, &reply->warnings);
    return reply;
}

int allocation_try(struct allocation *allocation, const struct submission *submission)
{
    struct error err;
    const struct submit_reply *reply = submit(allocation, submission, NULL, &err);
    if (!reply)
        return fail(allocation, "Unable to allocate resources", &err);
    if (reply->trial && !allocation->request->job.quiet)
        job_notice_trial(allocation->run, reply->id, reply->trial);
    return 0;
}

static int64_t deadline_of(const struct allocation *allocation)
{
    uint32_t patience_s = allocation->request->patience_s;
    return patience_s ? clock_steady_ms() + patience_s * INT64_C(1000) : INT64_MAX;
}

/* ERR_BUSY at the deadline, and ERR_JOB_ENDED if a signal asks to give up. */
static void *await_reply(struct allocation *allocation, enum message_kind kind, int64_t deadline_ms,
                         struct error *err)
{
    for (;;) {
        int64_t left_ms = deadline_ms == INT64_MAX ? -1 : MAX(deadline_ms - clock_steady_ms(), 0);
        /* Only a terminal is told of an outage, so only that is worth waking for. */
        int64_t wait_ms =
            isatty(STDERR_FILENO) && (left_ms < 0 || left_ms > SILENT_WAIT_MS) ? SILENT_WAIT_MS : left_ms;
        void *reply = attendance_await(&allocation->attendance, kind, wait_ms, allocation->interrupts,
                                       allocation->run->arena, err);
        if (reply || err->code != ERR_TIMEOUT)
            return reply;
        if (interrupts_ask_to_end(allocation->interrupts)) {
            error_fill(err, ERR_JOB_ENDED, "a signal ended the wait");
            return NULL;
        }
        if (!left_ms) {
            error_fill(err, ERR_BUSY, "Requested nodes are busy; wait longer, or leave --immediate out");
            return NULL;
        }
        attendance_announce_outage(&allocation->attendance);
    }
}

/* A job that is to outlive its command is tied to no connection, so nothing else would cancel it. */
static void withdraw(const struct allocation *allocation, uint64_t id)
{
    struct error ignored;
    AUTO_CLIENT struct client *client = client_open_beside(allocation->attendance.client);
    struct job_order order = { VERB_CANCEL, .filter.jobs = { &(struct job_ref){ id }, 1, 0 } };
    client_call(client, MSG_JOB_ORDER, &order, MSG_JOB_ORDER_RESULT, allocation->run->arena, &ignored);
}

static bool read_ticket(struct arena *arena, struct granted_step *granted, struct error *err)
{
    granted->ticket = codec_decode(&step_ticket_codec, granted->grant->ticket, arena, NULL);
    return (granted->ticket && granted->ticket->job.spec) ||
           error_set(err, ERR_PROTOCOL,
                     "the controller's grant cannot be read; run the same release as it does");
}

static bool take_first_step(struct allocation *allocation, const struct submit_reply *reply,
                            struct error *err)
{
    struct arena *arena = allocation->run->arena;
    allocation->first_step.grant = reply->grant;
    if (!read_ticket(arena, &allocation->first_step, err))
        return false;
    struct start_reply *start = arena_new(arena, struct start_reply);
    *start = (struct start_reply){ allocation->first_step.ticket->job, reply->cluster_name };
    allocation->start = start;
    return true;
}

int allocation_obtain(struct allocation *allocation, const struct submission *submission,
                      const struct step_request *first_step)
{
    struct error err;
    bool is_salloc = text_equal(allocation->run->name, "salloc");
    const char *failure = is_salloc ? "Job submit/allocate failed" : "Unable to allocate resources";
    struct step_request keyed = first_step ? keyed_step(allocation, first_step) : (struct step_request){ 0 };
    const struct submit_reply *reply = submit(allocation, submission, first_step ? &keyed : NULL, &err);
    if (!reply)
        return fail(allocation, failure, &err);
    uint64_t id = allocation->attendance.job = reply->id;
    if (reply->grant)
        return take_first_step(allocation, reply, &err) ? 0 : fail(allocation, failure, &err);
    attendance_ask(&allocation->attendance, MSG_AWAIT_START, &(struct start_wait){ id, .immediate = true });
    allocation->start = await_reply(allocation, MSG_STARTED, INT64_MAX, &err);
    /* As in Slurm, a patience of one second means none. */
    if (!allocation->start && err.code == ERR_BUSY && allocation->request->patience_s != 1) {
        allocation->waited = true;
        if (is_salloc)
            NOTE(allocation, "Pending job allocation %" PRIu64, id);
        NOTE(allocation, "job %" PRIu64 " queued and waiting for resources", id);
        attendance_ask(&allocation->attendance, MSG_AWAIT_START, &(struct start_wait){ id });
        allocation->start = await_reply(allocation, MSG_STARTED, deadline_of(allocation), &err);
        if (allocation->start)
            NOTE(allocation, "job %" PRIu64 " has been allocated resources", id);
    } else if (!allocation->start && err.code == ERR_BUSY) {
        error_fill(&err, ERR_BUSY, "Requested nodes are busy; leave --immediate out to wait for them");
    }
    if (allocation->start)
        return 0;
    int status = job_notice_error_status();
    interrupts_set_deadline(INTERRUPTS_FAREWELL_S, status);
    if (err.code != ERR_NO_CLUSTER)
        withdraw(allocation, id);
    if (err.code != ERR_JOB_ENDED)
        return fail(allocation, failure, &err);
    NOTE(allocation, "Job allocation %" PRIu64 " has been revoked%s", id, is_salloc ? "." : "");
    NOTE(allocation, "%s", err.text);
    return status;
}

int allocation_find_job(struct allocation *allocation, const struct job_ref *ref, uint64_t *id)
{
    *id = ref->id;
    if (!ref->tasks)
        return 0;
    struct arena *arena = allocation->run->arena;
    struct job_ref whole = { ref->id, ref->tasks };
    struct job_query query = { .filter = { .jobs = { &whole, 1, 0 }, .states = JOB_STATE_BIT(JOB_RUNNING) } };
    struct job_listing listing;
    struct error err;
    if (client_list_jobs(allocation->attendance.client, &query, arena, &listing, &err)) {
        if (listing.jobs.count == 1) {
            *id = listing.jobs.items[0].id;
            return 0;
        }
        error_fill(&err, ERR_NO_JOB, "%.60s is not one running job; `squeue` lists them",
                   job_ids_text(arena, &whole));
    }
    return fail(allocation, "Unable to confirm allocation", &err);
}

static const struct step_grant *await_step(struct allocation *allocation, const struct step_request *step,
                                           struct error *err)
{
    int64_t deadline_ms = deadline_of(allocation);
    /* The nodes are called busy only on the controller's word, so an outage leaves no trace in a job's
     * output. */
    struct step_ask ask = { keyed_step(allocation, step), .immediate = true };
    attendance_ask(&allocation->attendance, MSG_MAKE_STEP, &ask);
    const struct step_grant *grant = await_reply(allocation, MSG_STEP_GRANT, deadline_ms, err);
    if (grant || err->code != ERR_BUSY || clock_steady_ms() >= deadline_ms)
        return grant;
    int64_t silent_until_ms = clock_steady_ms() + SILENT_WAIT_MS;
    ask.immediate = false;
    attendance_ask(&allocation->attendance, MSG_MAKE_STEP, &ask);
    grant = await_reply(allocation, MSG_STEP_GRANT, MIN(deadline_ms, silent_until_ms), err);
    if (grant || err->code != ERR_BUSY || deadline_ms <= silent_until_ms)
        return grant;
    NOTE(allocation,
         "Job %" PRIu64 " step creation temporarily disabled, retrying (Requested nodes are busy)",
         step->job);
    if (!allocation->request->job.quiet)
        command_advise(
            allocation->run,
            "the job's other steps hold its CPUs or memory; share them out with --exact, or add --overlap");
    grant = await_reply(allocation, MSG_STEP_GRANT, deadline_ms, err);
    if (grant)
        NOTE(allocation, "Step created for job %" PRIu64, step->job);
    return grant;
}

static int fail_to_make_step(const struct allocation *allocation, uint64_t job, const struct error *err)
{
    int status = fail(allocation, short_text_printf("Unable to create step for job %" PRIu64, job).text, err);
    if ((err->code == ERR_NO_JOB || err->code == ERR_JOB_ENDED) && !allocation->start)
        NOTE(allocation, "Check SLURM_JOB_ID environment variable. Expired or invalid job %" PRIu64, job);
    return status;
}

int allocation_make_step(struct allocation *allocation, const struct step_request *step,
                         const struct step_request *smaller, struct granted_step *granted)
{
    struct error err;
    granted->grant = await_step(allocation, step, &err);
    if (!granted->grant && smaller && err.code == ERR_STEP_TOO_LARGE)
        granted->grant = await_step(allocation, smaller, &err);
    if (!granted->grant || !read_ticket(allocation->run->arena, granted, &err))
        return fail_to_make_step(allocation, step->job, &err);
    return 0;
}

int allocation_join_step(struct allocation *allocation, const struct job_ref *ref,
                         struct granted_step *granted)
{
    struct arena *arena = allocation->run->arena;
    struct run_id step = { .step = ref->step };
    int status = allocation_find_job(allocation, ref, &step.job);
    if (status)
        return status;
    struct error err;
    granted->grant =
        client_call(allocation->attendance.client, MSG_JOIN_STEP, &step, MSG_STEP_GRANT, arena, &err);
    return granted->grant && read_ticket(arena, granted, &err)
               ? 0
               : fail(allocation, "Could not get job step info", &err);
}

string_vector step_node_names(struct arena *arena, const struct job_step *step)
{
    string_vector names = { 0 };
    vector_each (alloc, &step->node_allocs)
        arena_push(arena, &names, alloc->node);
    return names;
}

void allocation_release(struct allocation *allocation, uint32_t exit_code, uint32_t signal)
{
    struct error err;
    if (allocation->start && !attendance_release(&allocation->attendance, exit_code, signal, &err))
        fail(allocation, "Unable to give the job back, so it will end as cancelled", &err);
}

void allocation_close(struct allocation *allocation)
{
    attendance_end(&allocation->attendance);
    fd_close(&allocation->interrupts);
}
