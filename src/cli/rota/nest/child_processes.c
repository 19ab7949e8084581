#include "cli/rota/nest/child_processes.h"

#include "base/number.h"
#include "base/size.h"
#include "base/text.h"
#include "os/captured.h"
#include "os/daemon.h"
#include "os/files.h"
#include "os/spawn.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SHELL_SIGNAL_BASE = 128,
    TIMEOUT_MS = 60 * 1000,
};

/* Schedulers use the last three of these signals to warn that a job is about to end. */
static sigset_t held_signals(void)
{
    static const int numbers[] = { SIGCHLD, SIGTERM, SIGINT, SIGQUIT, SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU };
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&set, numbers[i]);
    return set;
}

void children_hold_signals(void)
{
    sigset_t set = held_signals();
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

int children_await(int64_t timeout_ms)
{
    sigset_t set = held_signals();
    int number =
        sigtimedwait(&set, NULL, &(struct timespec){ timeout_ms / 1000, timeout_ms % 1000 * 1000000 });
    return MAX(number, 0);
}

static const char *const *ended_with_null(struct arena *arena, string_vector words)
{
    words.capacity = 0;
    arena_push(arena, &words, NULL);
    return words.items;
}

pid_t children_start(string_vector words, string_vector environment, const struct child_streams *streams,
                     struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    int input_fd = !streams ? SPAWN_INHERIT : streams->input_fd >= 0 ? streams->input_fd : SPAWN_DEV_NULL;
    int output_fd = streams ? streams->output_fd : SPAWN_INHERIT;
    struct spawn request = { ended_with_null(&arena, words), ended_with_null(&arena, environment),
                             SPAWN_FDS(input_fd, output_fd, output_fd), .signals = SPAWN_KEEP_IGNORED };
    pid_t pid = spawn(&request, err);
    if (pid < 0)
        error_fill_errno(err, "cannot run %s", words.items[0]);
    return MAX(pid, 0);
}

static bool reap(pid_t *pid, int64_t timeout_ms, int *status)
{
    int raw = 0;
    if (*pid && !spawn_await(*pid, timeout_ms, &raw))
        return false;
    if (*pid && status)
        *status = WIFSIGNALED(raw) ? SHELL_SIGNAL_BASE + WTERMSIG(raw) : WEXITSTATUS(raw);
    *pid = 0;
    return true;
}

bool children_reap(pid_t *pid, int *status)
{
    return reap(pid, 0, status);
}

int children_await_end(pid_t *pid, int64_t timeout_ms)
{
    int status = 0;
    if (!reap(pid, timeout_ms, &status)) {
        kill(*pid, SIGKILL);
        reap(pid, SPAWN_NO_TIMEOUT, &status);
    }
    return status;
}

const char *children_ask(struct arena *arena, string_vector words)
{
    AUTO_CLOSE int fd = captured_open();
    pid_t pid = fd < 0 ? 0
                       : children_start(words, children_environment(arena, "SQUEUE_"),
                                        &(struct child_streams){ -1, fd }, &(struct error){ 0 });
    return pid && children_await_end(&pid, TIMEOUT_MS) == 0 ? captured_read(arena, fd, MIB) : NULL;
}

void children_remove_tree(const char *path)
{
    pid_t pid =
        children_start(WORDS("/bin/rm", "-rf", "--", path), (string_vector){ 0 }, NULL, &(struct error){ 0 });
    children_await_end(&pid, TIMEOUT_MS);
}

string_vector children_environment(struct arena *arena, const char *prefixes)
{
    string_vector kept = { 0 }, starts = text_split(arena, prefixes, ",");
    for (char **entry = environ; *entry; entry++) {
        bool dropped = false;
        vector_each (start, &starts)
            dropped |= text_after(*entry, *start) != NULL;
        if (!dropped)
            arena_push(arena, &kept, *entry);
    }
    return kept;
}

static _Noreturn void run_supervisor(supervisor_body *body, void *context, pid_t starter, int ready_fd)
{
    struct error err;
    children_hold_signals();
    signal(SIGPIPE, SIG_IGN);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    bool succeeded = getppid() != starter || body(context, &ready_fd, &err);
    if (!succeeded)
        daemon_report_start(&ready_fd, &err);
    _exit(!succeeded);
}

pid_t supervisor_start(supervisor_body *body, void *context, struct error *err)
{
    int ends[2];
    pid_t starter = getpid();
    fflush(NULL);
    pid_t supervisor = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    if (supervisor < 0) {
        error_fill_errno(err, "cannot start a process");
        return 0;
    }
    if (!supervisor)
        run_supervisor(body, context, starter, ends[1]);
    close(ends[1]);
    if (!daemon_await_start(ends[0], err))
        supervisor_stop(&supervisor);
    close(ends[0]);
    return supervisor;
}

int supervisor_stop(pid_t *supervisor)
{
    int status = 0;
    if (*supervisor)
        kill(*supervisor, SIGTERM);
    reap(supervisor, SPAWN_NO_TIMEOUT, &status);
    return status;
}
