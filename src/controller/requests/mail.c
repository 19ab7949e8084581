#include "controller/requests/mail.h"

#include "base/duration.h"
#include "controller/loop/worker.h"
#include "os/captured.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/log.h"
#include "os/spawn.h"
#include "os/users.h"

#include <errno.h>
#include <string.h>

enum {
    THREADS = 4,
    MAX_WAITING_PER_USER = 10000,
    MAX_OUTPUT_BYTES = 1 << 20,
    MAX_LOGGED_BYTES = 500,
    PROGRAM_TIMEOUT_MS = 30 * 1000,
};

struct mailer {
    struct worker *worker;
};

struct pending_mail {
    struct work_item work;
    struct arena arena;
    struct mail_effect mail;
    const char *program, *domain, *cluster_name;
    int64_t now_ms;
};

static const char *event_words(enum mail_event event)
{
    switch (event) {
    case MAIL_BEGIN:
        return "Began";
    case MAIL_END:
        return "Ended";
    case MAIL_FAIL:
        return "Failed";
    case MAIL_REQUEUE:
        return "Requeued";
    case MAIL_INVALID_DEPEND:
        return "Invalid dependency";
    case MAIL_TIME_LIMIT:
        return "Reached time limit";
    case MAIL_TIME_90:
        return "Reached 90% of time limit";
    case MAIL_TIME_80:
        return "Reached 80% of time limit";
    case MAIL_TIME_50:
        return "Reached 50% of time limit";
    case MAIL_ARRAY_TASKS:
        break;
    }
    return "";
}

static const char *subject_of(struct pending_mail *pending)
{
    const struct mail_effect *mail = &pending->mail;
    const struct job *job = mail->job;
    bool ending = mail->event == MAIL_END || mail->event == MAIL_FAIL;
    AUTO_BUFFER struct buffer subject = { 0 };
    if (mail->for_whole_array)
        buffer_printf(&subject, "Slurm Array Summary Job_id=%" PRIu64 "_* (%" PRIu64 ")", job->array_id,
                      job->array_id);
    else if (job->task.set)
        buffer_printf(&subject, "Slurm Array Task Job_id=%" PRIu64 "_%" PRId64 " (%" PRIu64 ")",
                      job->array_id, job->task.value, job->id);
    else
        buffer_printf(&subject, "Slurm Job_id=%" PRIu64, job->id);
    buffer_add(&subject, " Name=");
    text_append_printable(&subject, job->spec->name);
    buffer_printf(&subject, " %s", event_words(mail->event));

    if (mail->for_whole_array && ending)
        buffer_printf(&subject, ", %s, MaxExitCode %u", mail->status ? "Mixed" : "COMPLETED", mail->status);
    else if (mail->event == MAIL_BEGIN && !mail->for_whole_array)
        buffer_printf(&subject, ", Queued time %s",
                      duration_padded_text((job->allocation->start_ms - job->submit_ms) / 1000).text);
    else if (mail->event != MAIL_INVALID_DEPEND && !mail->for_whole_array)
        buffer_printf(&subject, ", Run time %s",
                      duration_padded_text(job_elapsed_ms(job, pending->now_ms) / 1000).text);
    if (ending && !mail->for_whole_array)
        buffer_printf(&subject, ", %s, ExitCode %u", job_state_name(job->state),
                      job->allocation && job->allocation->outcome ? job->allocation->outcome->exit_code : 0);
    return arena_strdup(&pending->arena, subject.data);
}

static string_vector environment_of(struct pending_mail *pending, const char *user)
{
    struct arena *arena = &pending->arena;
    const struct job *job = pending->mail.job;
    AUTO_BUFFER struct buffer nodes = { 0 };
    job_format_nodes(job, &nodes);
    const char *const pairs[][2] = {
        { "PATH", "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin" },
        { "SLURM_CLUSTER_NAME", pending->cluster_name },
        { "SLURM_JOB_ID", arena_printf(arena, "%" PRIu64, job->id) },
        { "SLURM_JOB_NAME", job->spec->name },
        { "SLURM_JOB_USER", user },
        { "SLURM_JOB_STATE", job_state_name(job->state) },
        { "SLURM_JOB_PARTITION", job_partition(job) },
        { "SLURM_JOB_NODELIST", buffer_text(&nodes) },
        { "SLURM_JOB_WORK_DIR", job->spec->work_dir },
        { "SLURM_JOB_MAIL_TYPE", event_words(pending->mail.event) },
    };
    string_vector variables = { 0 };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        arena_push(arena, &variables, arena_printf(arena, "%s=%s", pairs[i][0], pairs[i][1]));
    arena_push(arena, &variables, NULL);
    return variables;
}

static bool succeeds_in_time(pid_t pid, int output)
{
    int status = 0;
    if (!captured_await(pid, PROGRAM_TIMEOUT_MS, (const int[]){ output, output }, MAX_OUTPUT_BYTES, &status))
        spawn_kill(pid, &status);
    return status == 0;
}

static void run_program(struct work_item *work)
{
    struct pending_mail *pending = CONTAINER_OF(work, struct pending_mail, work);
    const struct job *job = pending->mail.job;
    const char *user = user_name(&pending->arena, job->spec->uid),
               *address = text_or(job->spec->mail_user, user);
    if (pending->domain && !strchr(address, '@'))
        address = arena_printf(&pending->arena, "%s@%s", address, pending->domain);
    const char *words[] = { pending->program, "-s", subject_of(pending), address, NULL };
    /* The program's output is captured and then logged, so that the log can fold repeated lines. */
    AUTO_CLOSE int output = captured_open();
    pid_t pid =
        output < 0
            ? -1
            : spawn(&(struct spawn){ words, environment_of(pending, user).items,
                                     SPAWN_FDS(SPAWN_DEV_NULL, output, output), .group = SPAWN_NEW_SESSION },
                    &(struct error){ 0 });
    if (pid < 0) {
        log_warning("no mail for job %" PRIu64 ": cannot run %s: %s; install it, or set MailProg", job->id,
                    pending->program, strerror(errno));
        return;
    }
    bool sent = succeeds_in_time(pid, output);
    const char *said = captured_read(&pending->arena, output, MAX_LOGGED_BYTES);
    if (!sent)
        log_warning("%s failed or hung on the mail for job %" PRIu64 "%s%s", pending->program, job->id,
                    *said ? ": " : "", said);
    else if (*said)
        log_info("%s says of the mail for job %" PRIu64 ": %s", pending->program, job->id, said);
}

static void discard(struct work_item *work)
{
    struct pending_mail *pending = CONTAINER_OF(work, struct pending_mail, work);
    arena_free(&pending->arena);
    free(pending);
}

/* A mail may wait for a long time, so its copy of the job leaves out the large parts. */
static const struct job *copy_for_mail(const struct job *whole, struct arena *arena)
{
    const struct job_spec *spec = whole->spec;
    struct job job = *whole;
    job.dependency = NULL;
    job.tasks = NULL;
    job.spec = &(struct job_spec){ .uid = spec->uid,
                                   .name = spec->name,
                                   .partition = spec->partition,
                                   .work_dir = spec->work_dir,
                                   .mail_user = spec->mail_user };
    return record_copy(arena, &job_type, &job);
}

void mail_send(struct controller *controller, const struct mail_effect *mail)
{
    uint32_t uid = mail->job->spec->uid;
    if (worker_backlog_of(controller->mailer->worker, uid) >= MAX_WAITING_PER_USER) {
        log_warning("no mail for job %" PRIu64 ": %d of its owner's are waiting for MailProg already",
                    mail->job->id, MAX_WAITING_PER_USER);
        return;
    }
    const struct config *config = core_config(controller->core);
    struct pending_mail *pending = xmalloc(sizeof *pending);
    *pending = (struct pending_mail){ .work = { .run = run_program, .finish = discard, .uid = uid },
                                      .mail = *mail,
                                      .now_ms = clock_wall_ms() };
    pending->mail.job = copy_for_mail(mail->job, &pending->arena);
    pending->program = arena_strdup(&pending->arena, config->mail_program);
    pending->domain = arena_strdup(&pending->arena, config->mail_domain);
    pending->cluster_name = arena_strdup(&pending->arena, config->cluster_name);
    worker_submit(controller->mailer->worker, &pending->work);
}

void mail_open(struct controller *controller)
{
    controller->mailer = xcalloc(1, sizeof *controller->mailer);
    controller->mailer->worker = worker_new_shared(controller->base, THREADS, 1);
}

void mail_close(struct controller *controller)
{
    worker_free(controller->mailer->worker);
    free(controller->mailer);
}
