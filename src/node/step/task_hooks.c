#include "node/step/task_hooks.h"

#include "base/number.h"
#include "model/limits.h"
#include "os/files.h"
#include "os/inherited_fds.h"
#include "os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 * 1024,
    MAX_LINE_BYTES = 1024 * 1024,
    EPILOG_LIMIT_S = 5, /* As in Slurm, the limit is for the user's epilog, and not for the site's. */
    LAST_READS = 16,    /* This many reads empty the largest pipe. */
};

static void set_blocked(bool blocked)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(blocked ? SIG_BLOCK : SIG_UNBLOCK, &all, NULL);
}

static pid_t start_hook(const char *path, const char *purpose, const struct variables *environment,
                        int out_fd, bool leads_group)
{
    pid_t child = fork();
    if (leads_group && child >= 0)
        setpgid(child, child);
    if (child == 0) {
        struct variables own = *environment;
        variables_set(&own, "SLURM_SCRIPT_CONTEXT", purpose);
        dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
        dup2(out_fd, STDOUT_FILENO);
        inherited_fds_close_from(STDERR_FILENO + 1);
        set_blocked(false);
        execve(path, (char *const *)(const char *[]){ path, NULL }, (char *const *)variables_finish(&own));
        dprintf(STDERR_FILENO, "slurmstepd: error: cannot run %s: %s\n", path, strerror(errno));
        _exit(EXIT_FAILURE);
    }
    return child;
}

/* Returns the hook's wait status, or -1. */
static int run_hook(const char *path, const char *purpose, const struct variables *environment, int out_fd)
{
    pid_t child = start_hook(path, purpose, environment, out_fd, false);
    int status;
    return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) > 0 ? status : -1;
}

static void apply_prolog_line(const char *line, struct variables *environment)
{
    const char *assignment = text_after(line, "export "), *name = text_after(line, "unset "),
               *text = text_after(line, "print ");
    if (assignment && strchr(assignment, '='))
        variables_put(environment, assignment + strspn(assignment, " "));
    else if (name)
        variables_unset(environment, name + strspn(name, " "));
    else if (text)
        dprintf(STDOUT_FILENO, "%s\n", text);
}

bool task_hooks_run_prolog(const char *path, struct variables *environment, struct error *err)
{
    if (!path)
        return true;
    AUTO_CLOSE int out = memfd_create("task-prolog", MFD_CLOEXEC);
    if (out < 0)
        return error_errno(err, "cannot prepare for the task prolog");
    if (run_hook(path, "prolog_task", environment, out) != 0)
        return error_set(err, ERR_SYSTEM, "the task prolog %s failed, so the task was not started", path);
    AUTO_BUFFER struct buffer output = { 0 };
    lseek(out, 0, SEEK_SET);
    if (!fd_read_all(out, "the task prolog's output", LIMIT_ENVIRONMENT_BYTES, &output, err))
        return false;
    string_vector lines = text_split(environment->arena, buffer_text(&output), "\n");
    vector_each (line, &lines)
        apply_prolog_line(*line, environment);
    return true;
}

void task_hooks_run_epilog(const char *path, const struct variables *environment)
{
    if (path)
        run_hook(path, "epilog_task", environment, STDOUT_FILENO);
}

/* The epilog leads a process group, so that whatever it leaves running ends with it. */
static void run_users_epilog(const char *path, const struct variables *environment)
{
    pid_t child = path ? start_hook(path, "epilog_task", environment, STDOUT_FILENO, true) : -1;
    if (child < 0)
        return;
    int status = 0;
    bool is_late = !spawn_await(child, EPILOG_LIMIT_S * INT64_C(1000), &status);
    if (is_late)
        spawn_kill(child, &status);
    kill(-child, SIGKILL);
    if (is_late)
        dprintf(STDERR_FILENO,
                "slurmstepd: error: TaskEpilog failed status=%d: it ran for over %d seconds; do longer work "
                "in the task\n",
                status, EPILOG_LIMIT_S);
    else if (status)
        dprintf(STDERR_FILENO, "slurmstepd: error: TaskEpilog failed status=%d\n", status);
}

struct short_text task_label(uint32_t rank, uint64_t task_count)
{
    int width = (int)strlen(short_text_printf("%" PRIu64, task_count - 1).text);
    return short_text_printf("%*u: ", width, rank);
}

struct labeller {
    int from, to;
    const char *label;
    struct buffer unwritten;
};

/* Whole lines go out in one write, because other tasks may append to the same file. */
static void write_lines(struct labeller *labeller, bool even_unfinished)
{
    AUTO_BUFFER struct buffer lines = { 0 };
    struct bytes rest = buffer_bytes(&labeller->unwritten);
    while (rest.size) {
        const char *end = memchr(rest.data, '\n', rest.size);
        if (!end && !even_unfinished && rest.size <= MAX_LINE_BYTES)
            break;
        size_t size = end ? (size_t)(end + 1 - rest.data) : rest.size;
        buffer_add(&lines, labeller->label);
        buffer_append(&lines, rest.data, size);
        buffer_add(&lines, end ? "" : "\n");
        rest = (struct bytes){ rest.data + size, rest.size - size };
    }
    fd_write_all(labeller->to, lines.data, lines.size);
    buffer_drop_front(&labeller->unwritten, labeller->unwritten.size - rest.size);
}

static bool label_some(struct labeller *labeller)
{
    ssize_t size = read(labeller->from, buffer_reserve(&labeller->unwritten, READ_BYTES), READ_BYTES);
    if (size == 0)
        fd_close(&labeller->from);
    if (size <= 0)
        return false;
    buffer_resize(&labeller->unwritten, labeller->unwritten.size + (size_t)size);
    write_lines(labeller, false);
    return true;
}

static int label_until_exit(pid_t task, struct labeller labellers[2])
{
    sigset_t ended;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    int watch_fd = signalfd(-1, &ended, SFD_NONBLOCK | SFD_CLOEXEC), status = 0;
    while (waitpid(task, &status, watch_fd < 0 ? 0 : WNOHANG) == 0) {
        struct pollfd watched[] = { { labellers[0].from, POLLIN, 0 },
                                    { labellers[1].from, POLLIN, 0 },
                                    { watch_fd, POLLIN, 0 } };
        poll(watched, COUNT_OF(watched), -1);
        for (int i = 0; i < 2; i++) {
            if (watched[i].revents)
                label_some(&labellers[i]);
        }
        if (watched[2].revents)
            sigtimedwait(&ended, NULL, &(struct timespec){ 0 });
    }
    for (int i = 0; i < 2; i++) {
        for (int reads = 0; reads < LAST_READS && label_some(&labellers[i]); reads++)
            continue;
        write_lines(&labellers[i], true);
    }
    return status;
}

/* When a session's leader exits, the kernel sends SIGHUP to the terminal's foreground process group. After a
 * SIGTERM, that would kill the processes that are saving their work. So a child that exits at once is made
 * the foreground group, and the SIGHUP reaches nobody. */
static void prevent_hangup_after_sigterm(void)
{
    sigset_t pending;
    if (sigpending(&pending) < 0 || !sigismember(&pending, SIGTERM))
        return;
    pid_t child = fork();
    if (child == 0)
        _exit(setpgid(0, 0) < 0 || tcsetpgrp(STDIN_FILENO, getpid()) < 0);
    if (child > 0)
        waitpid(child, NULL, 0);
}

static _Noreturn void end_like(int status)
{
    if (WIFSIGNALED(status)) {
        sigset_t fatal;
        sigemptyset(&fatal);
        sigaddset(&fatal, WTERMSIG(status));
        /* The monitor must not overwrite the task's core dump. */
        setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
        kill(getpid(), WTERMSIG(status));
        sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    }
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
}

bool task_hooks_monitor(const struct task_monitoring *monitoring, struct variables *environment,
                        struct error *err)
{
    if (!monitoring->epilog && !monitoring->site_epilog && !monitoring->labels[0] && !monitoring->labels[1] &&
        !monitoring->has_terminal)
        return true;
    int pipes[2][2] = { { -1, -1 }, { -1, -1 } };
    for (int i = 0; i < 2; i++) {
        if (monitoring->labels[i] && pipe2(pipes[i], O_CLOEXEC) < 0)
            return error_errno(err, "cannot make a pipe");
    }
    set_blocked(true);
    pid_t task = fork();
    if (task < 0)
        return error_errno(err, "cannot fork");
    variables_set_number(environment, "SLURM_TASK_PID", task ? task : getpid());
    struct labeller labellers[2];
    for (int i = 0; i < 2; i++) {
        labellers[i] = (struct labeller){ pipes[i][0], STDOUT_FILENO + i, monitoring->label.text };
        if (monitoring->labels[i] && task == 0)
            dup2(pipes[i][1], STDOUT_FILENO + i);
        else if (monitoring->labels[i])
            fcntl(pipes[i][0], F_SETFL, O_NONBLOCK);
        fd_close(&pipes[i][1]);
    }
    if (task == 0) {
        set_blocked(false);
        return true;
    }
    int status = label_until_exit(task, labellers);
    run_users_epilog(monitoring->epilog, environment);
    task_hooks_run_epilog(monitoring->site_epilog, environment);
    if (monitoring->has_terminal)
        prevent_hangup_after_sigterm();
    end_like(status);
}
