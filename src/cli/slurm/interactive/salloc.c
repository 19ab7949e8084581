/* salloc holds a job's nodes for as long as a command runs on this host. */
#include "base/signal_name.h"
#include "base/text.h"
#include "cli/common/context.h"
#include "cli/slurm/interactive/attended_job.h"
#include "cli/slurm/interactive/interrupts.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/submit/het_options.h"
#include "cli/slurm/submit/verbose.h"
#include "cli/slurm/submit/warnings.h"
#include "model/het_variables.h"
#include "model/slurm_variables.h"
#include "os/clock.h"
#include "os/spawn.h"
#include "os/users.h"

#include <pwd.h>
#include <sys/wait.h>
#include <unistd.h>

struct salloc {
    struct attended_request shared;
    bool no_shell, bell, no_bell;
    /* The signal for the command if the job ends first, or 0 to let the command run on. */
    uint32_t kill_signal;
};

static bool set_kill_command(const struct option_call *call, struct error *err)
{
    struct salloc *salloc = call->target;
    /* An interactive shell ignores SIGTERM. */
    salloc->kill_signal = isatty(STDIN_FILENO) ? SIGHUP : SIGTERM;
    return !call->value || signal_name_parse(call->value, &salloc->kill_signal, err) ||
           job_option_invalid(call, err);
}

#define SETS(member) OPTION_SETS(salloc, member)

/* clang-format off */
static const struct option_def own_options[] = {
    { "no-shell", SETS(no_shell), .help = "run nothing, and keep the job until it is cancelled" },
    { "kill-command", 'K', "SIGNAL", .arg_optional = true, .env = "SALLOC_KILL_CMD", .apply = set_kill_command,
      .help = "signal the command if the job is ended under it" },
    { "bell", .env = "SALLOC_BELL", SETS(bell), .help = "ring when the job starts, however soon" },
    { "no-bell", .env = "SALLOC_NO_BELL", SETS(no_bell), .help = "never ring" },
    { "get-user-env", .arg = "MODE", .arg_optional = true,
      REFUSED("make the command a login shell, as in `bash -l`") },
};
/* clang-format on */

static const struct attended_options options = { OPTION_TABLE(own_options), "SALLOC_", "salloc" };

#define NOTE(salloc, cmd, ...) ((salloc)->shared.job.quiet ? (void)0 : command_note(cmd, __VA_ARGS__))

static const char *users_shell(struct arena *arena)
{
    const char *shell = getenv("SHELL");
    const struct passwd *account = shell && *shell ? NULL : getpwuid(getuid());
    shell = account ? arena_strdup(arena, account->pw_shell) : shell;
    return shell && *shell ? shell : "/bin/sh";
}

static const char **command_environment(const struct attended_job *attended_job)
{
    struct arena *arena = attended_job->cmd->arena;
    const struct job *job = &attended_job->start->job;
    struct variables variables = { arena };
    environment_inherit_all(arena, &variables.entries, "");
    het_variables_remove(&variables.entries);
    variables_put_all(&variables, &attended_job->request->job.variables);
    attended_job_describe_parts(attended_job, &variables);
    slurm_variables_add_job(&variables,
                            &(struct job_description){ job, .user = user_name(arena, job->spec->uid),
                                                       .cluster_name = attended_job->start->cluster_name });
    variables_set(&variables, "ROTA_DIR", client_dir(attended_job->attachment.client));
    if (attended_job->request->job.submission.spec.work_dir)
        variables_set(&variables, "PWD", job->spec->work_dir);
    return variables_finish(&variables);
}

static void report_revocation(const struct salloc *salloc, const struct attended_job *attended_job,
                              enum stop_cause cause)
{
    uint64_t id = attended_job->start->job.id;
    if (cause == STOP_TIME_LIMIT)
        NOTE(salloc, attended_job->cmd,
             "Job %" PRIu64 " has exceeded its time limit and its allocation has been revoked.", id);
    else
        NOTE(salloc, attended_job->cmd, "Job allocation %" PRIu64 " has been revoked.", id);
}

/* The command that salloc runs, and what salloc knows of how the command ends. */
struct child {
    pid_t pid;
    int wait_status;
    bool is_revoked;           /* The job ended while the command still ran. */
    struct maybe signalled_ms; /* When salloc was first told to end. */
    struct maybe kill_due_ms;  /* When the command gets SIGKILL, if it still runs. */
};

/* An interactive shell moves into a process group of its own, and takes the terminal away from salloc's
 * group. */
static bool is_interactive_shell(pid_t pid)
{
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return getpgid(pid) == pid && foreground > 0 && foreground != getpgrp();
}

/* Passes the signal on, and gives the command KillWait to end. A second signal ends that wait. */
static void ask_child_to_end(struct child *child, int signal, uint32_t kill_wait_s)
{
    enum {
        /* timeout(1) and the like signal a process and then its group, which is still one request. */
        SAME_REQUEST_MS = 1000
    };
    int64_t now_ms = clock_steady_ms();
    if (child->signalled_ms.set) {
        if (now_ms - child->signalled_ms.value >= SAME_REQUEST_MS)
            child->kill_due_ms = maybe_of(now_ms);
        return;
    }
    child->signalled_ms = maybe_of(now_ms);
    child->kill_due_ms = maybe_of(now_ms + kill_wait_s * INT64_C(1000));
    /* An interactive shell ignores the other signals. On SIGHUP it also ends its own jobs and restores the
     * terminal. */
    kill(child->pid, is_interactive_shell(child->pid) ? SIGHUP : signal);
    kill(child->pid, SIGCONT);
    /* Even SIGKILL does not end a command that is stuck in the kernel. */
    interrupts_set_deadline(kill_wait_s + INTERRUPTS_CLEANUP_S, EXIT_FAILURE);
}

/* Acts on the signals that are waiting. Returns true once the command has ended, or the terminal has gone. */
static bool take_signals(const struct attended_job *attended_job, struct child *child)
{
    for (int signal; (signal = interrupts_next(attended_job->interrupts));) {
        if (interrupts_is_request_to_end(signal))
            ask_child_to_end(child, signal, attended_job->start->kill_wait_s);
        if (signal == SIGHUP) {
            child->wait_status = W_EXITCODE(0, SIGHUP);
            return true;
        }
    }
    if (clock_steady_ms() >= maybe_or(child->kill_due_ms, INT64_MAX)) {
        kill(child->pid, SIGKILL);
        child->kill_due_ms.set = false;
        interrupts_set_deadline(INTERRUPTS_CLEANUP_S, EXIT_FAILURE);
    }
    return spawn_await(child->pid, 0, &child->wait_status);
}

static void follow_child(const struct salloc *salloc, struct attended_job *attended_job, struct child *child)
{
    const struct job *job = &attended_job->start->job;
    attachment_ask(&attended_job->attachment, MSG_ATTEND, &(struct run_id){ job->id, job->attempt });
    while (!take_signals(attended_job, child)) {
        struct error err;
        int64_t wait_ms = child->kill_due_ms.set ? MAX(child->kill_due_ms.value - clock_steady_ms(), 0) : -1;
        if (child->is_revoked) {
            interrupts_wait(attended_job->interrupts, wait_ms);
            continue;
        }
        const struct attend_reply *reply =
            attachment_await(&attended_job->attachment, MSG_STOPPED, wait_ms, attended_job->interrupts,
                             attended_job->cmd->arena, &err);
        if (!reply && err.code == ERR_TIMEOUT)
            continue;
        child->is_revoked = true;
        report_revocation(salloc, attended_job, reply ? reply->stop : STOP_NONE);
        if (salloc->kill_signal)
            kill(child->pid, (int)salloc->kill_signal);
    }
}

static int run_command(const struct salloc *salloc, struct attended_job *attended_job, string_vector words)
{
    const struct invocation *cmd = attended_job->cmd;
    const struct job *job = &attended_job->start->job;
    if (!words.count)
        arena_push(cmd->arena, &words, users_shell(cmd->arena));
    struct error err;
    struct child child = { .pid = -1 };
    if (salloc->shared.job.submission.spec.work_dir && chdir(job->spec->work_dir) < 0)
        error_fill_errno(&err, "cannot change to %s", job->spec->work_dir);
    else
        child.pid = interrupts_spawn(cmd->arena, &words, command_environment(attended_job), &err);
    if (child.pid >= 0)
        follow_child(salloc, attended_job, &child);
    else
        child.wait_status = W_EXITCODE(command_fail(cmd, warnings_error_status(), "%s", err.text), 0);

    bool exited = WIFEXITED(child.wait_status);
    int status = exited ? WEXITSTATUS(child.wait_status) : 1;
    /* salloc leaves a terminal's Ctrl-C to the command, so only the command's status shows that the user
     * wants to stop. */
    if (child.signalled_ms.set || (!exited && WTERMSIG(child.wait_status) == SIGINT))
        interrupts_set_deadline(INTERRUPTS_CLEANUP_S, status);
    if (!child.is_revoked) {
        NOTE(salloc, cmd, "Relinquishing job allocation %" PRIu64, job->id);
        attended_job_release(attended_job, exited ? (uint32_t)WEXITSTATUS(child.wait_status) : 0,
                             exited ? 0 : (uint32_t)WTERMSIG(child.wait_status));
    }
    return status;
}

static int obtain(const struct salloc *salloc, struct attended_job *attended_job,
                  const struct submission *submission)
{
    enum {
        BELL_AFTER_MS = 10 * 1000
    };
    int64_t asked_ms = clock_steady_ms();
    int status = attended_job_obtain(attended_job, submission, NULL);
    if (status)
        return status;
    NOTE(salloc, attended_job->cmd, "Granted job allocation %" PRIu64, attended_job->start->job.id);
    verbose_report_job(attended_job->cmd, &salloc->shared.job, &attended_job->start->job);
    if (!salloc->no_bell && (salloc->bell || clock_steady_ms() - asked_ms > BELL_AFTER_MS) &&
        isatty(STDERR_FILENO))
        fputc('\a', stderr);
    return 0;
}

/* Reads the parts after the first. `parser` has read the first, and ends as the parser of the last, which has
 * the command. */
static bool read_later_parts(const struct invocation *cmd, const word_lists *lists,
                             struct option_parser *parser, submission_vector *parts, struct error *err)
{
    struct salloc *whole = parser->target;
    for (uint32_t index = 1; index < lists->count; index++) {
        struct salloc *part = arena_new(cmd->arena, struct salloc);
        struct job_request *request = &part->shared.job;
        struct invocation own = *cmd;
        own.words = het_options_inherited(parser, &lists->items[index]);
        vector_each (word, &lists->items[index])
            arena_push(cmd->arena, &own.words, *word);
        *parser = attended_request_parser(cmd->arena, &options, part);
        if (!attended_request_read(&own, parser, err) || !job_request_finish(cmd->arena, request, err))
            return false;
        whole->no_shell |= part->no_shell;
        whole->kill_signal = MAX(whole->kill_signal, part->kill_signal);
        whole->shared.timeout_s = MAX(whole->shared.timeout_s, part->shared.timeout_s);
        whole->shared.job.quiet |= request->quiet;
        whole->shared.job.test_only |= request->test_only;
        het_options_move_warnings(cmd->arena, &request->submission.spec, &whole->shared.job.submission.spec);
        het_variables_add_entries(cmd->arena, &request->variables, index, &whole->shared.job.variables);
        arena_push(cmd->arena, parts, request->submission);
    }
    return true;
}

int salloc_main(struct invocation *cmd)
{
    struct salloc salloc = { 0 };
    struct job_request *request = &salloc.shared.job;
    struct option_parser parser = attended_request_parser(cmd->arena, &options, &salloc);
    struct error err;
    word_lists lists;
    submission_vector later_parts = { 0 };
    if (!het_options_split(&parser, &cmd->words, false, &lists, &err))
        return warnings_bad_request(cmd, &err);
    struct invocation first = *cmd;
    first.words = lists.items[0];
    if (!attended_request_read(&first, &parser, &err))
        return warnings_bad_request(cmd, &err);
    if (request->help)
        return command_help(cmd, "[OPTION]... [: [OPTION]...]... [COMMAND [ARGUMENT]...]",
                            "Hold nodes while a command, or a shell, runs here. srun starts tasks on them.",
                            &parser);
    if (request->version)
        return slurm_print_version();
    if (!job_request_finish(cmd->arena, request, &err) ||
        !read_later_parts(cmd, &lists, &parser, &later_parts, &err))
        return warnings_bad_request(cmd, &err);
    if (salloc.no_shell && parser.operands.count)
        arena_push(cmd->arena, &request->submission.spec.warnings,
                   "the command is not run, because of --no-shell");
    warnings_print(cmd, request, &request->submission.spec.warnings);

    struct submission submission = request->submission;
    submission.spec.kind = salloc.no_shell ? JOB_UNATTENDED : JOB_ATTENDED;
    /* PyTorch Lightning takes the name "interactive" to mean that a person, and not srun, starts the
     * tasks. */
    submission.spec.name = text_or(submission.spec.name, salloc.no_shell ? "no-shell" : "interactive");
    AUTO_ATTENDED_JOB struct attended_job attended_job = { cmd, &salloc.shared, .interrupts = -1,
                                                           .later_parts = later_parts };
    int status = attended_job_connect(&attended_job, NULL);
    if (!status)
        status = request->test_only ? attended_job_try(&attended_job, &submission)
                                    : obtain(&salloc, &attended_job, &submission);
    return status || request->test_only || salloc.no_shell
               ? status
               : run_command(&salloc, &attended_job, parser.operands);
}
