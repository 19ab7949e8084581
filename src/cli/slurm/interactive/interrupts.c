#include "cli/slurm/interactive/interrupts.h"

#include "os/clock.h"
#include "os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    UNREAD_TIMEOUT_S = 2,
    SIGNAL_STATUS = 128,
};

static const int wanted[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                              SIGUSR2, SIGALRM, SIGCHLD, SIGCONT, SIGWINCH };

/* The handler writes each signal to the pipe as a byte. */
static int pipe_fds[2] = { -1, -1 };
static sigset_t caught, reported, ignored_at_start;
static volatile sig_atomic_t unread_signal, deadline_status, was_typed;
static const struct terminal *volatile raw_terminal;
static struct maybe deadline_ms;

static bool asks_to_end(int signal)
{
    return signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT;
}

/* Exits at once, from the signal handler. The command's connections then close, and that cancels any job or
 * step that they held. */
static _Noreturn void end_command(void)
{
    static const char text[] = ": error: gave up waiting, and left what remains for the cluster to end\n";
    terminal_restore(raw_terminal);
    struct iovec line[] = { { program_invocation_short_name, strlen(program_invocation_short_name) },
                            { (char *)text, sizeof text - 1 } };
    if (poll(&(struct pollfd){ STDERR_FILENO, POLLOUT, 0 }, 1, 0) > 0)
        (void)!writev(STDERR_FILENO, line, COUNT_OF(line));
    _exit(unread_signal ? SIGNAL_STATUS + unread_signal : deadline_status);
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
    (void)context;
    int saved_errno = errno;
    if (signal == SIGALRM && info->si_code == SI_KERNEL)
        end_command();
    if (signal == SIGINT || signal == SIGQUIT)
        was_typed = info->si_code == SI_KERNEL;
    if (sigismember(&reported, signal)) {
        (void)!write(pipe_fds[1], &(unsigned char){ (unsigned char)signal }, 1);
        if (asks_to_end(signal) && !unread_signal) {
            unsigned left_s = alarm(0);
            unread_signal = signal;
            alarm(left_s ? MIN(left_s, UNREAD_TIMEOUT_S) : UNREAD_TIMEOUT_S);
        }
    }
    errno = saved_errno;
}

/* Returns whether the signal was ignored. */
static bool catch_signal(int signal)
{
    struct sigaction action = { .sa_sigaction = on_signal,
                                .sa_mask = caught,
                                .sa_flags = SA_SIGINFO | SA_RESTART },
                     earlier;
    return sigaction(signal, &action, &earlier) == 0 && earlier.sa_handler == SIG_IGN;
}

static void catch_all(const sigset_t *ignored)
{
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        sigaddset(&caught, wanted[i]);
    /* With these two signals blocked, writing to a closed pipe and reading a terminal from the background
     * fail with errors, and do not end or stop the process. */
    sigset_t blocked = caught;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGTTIN);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        int signal = wanted[i];
        /* SIGCHLD is never left ignored, because the kernel would then throw a child's exit status away. */
        bool was_ignored = catch_signal(signal) && signal != SIGCHLD;
        if (was_ignored)
            sigaddset(&ignored_at_start, signal);
        if (!(ignored && sigismember(ignored, signal)) && !(signal == SIGHUP && was_ignored))
            sigaddset(&reported, signal);
    }
    sigprocmask(SIG_UNBLOCK, &caught, NULL);
}

int interrupts_open(const sigset_t *ignored, struct error *err)
{
    if (pipe_fds[0] < 0 && pipe2(pipe_fds, O_CLOEXEC | O_NONBLOCK) == 0)
        catch_all(ignored);
    int fd = pipe_fds[0] < 0 ? -1 : fcntl(pipe_fds[0], F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        error_fill_errno(err, "cannot watch for signals");
    return fd;
}

static void arm_deadline(void)
{
    int64_t left_s = (deadline_ms.value - clock_steady_ms() + 999) / 1000;
    alarm(deadline_ms.set ? (unsigned)MAX(left_s, 1) : 0);
}

void interrupts_set_deadline(uint32_t seconds, int status)
{
    deadline_ms = (struct maybe){ seconds > 0, clock_steady_ms() + seconds * INT64_C(1000) };
    deadline_status = status;
    sigset_t earlier;
    sigprocmask(SIG_BLOCK, &caught, &earlier);
    if (!unread_signal)
        arm_deadline();
    sigprocmask(SIG_SETMASK, &earlier, NULL);
}

void interrupts_set_terminal(const struct terminal *terminal)
{
    raw_terminal = terminal;
}

int interrupts_next(int fd)
{
    sigset_t earlier;
    sigprocmask(SIG_BLOCK, &caught, &earlier);
    unsigned char signal;
    if (read(fd, &signal, 1) != 1)
        signal = 0;
    if (unread_signal && (!signal || asks_to_end(signal))) {
        unread_signal = 0;
        arm_deadline();
    }
    sigprocmask(SIG_SETMASK, &earlier, NULL);
    return signal;
}

bool interrupts_is_request_to_end(int signal)
{
    return asks_to_end(signal) && !(was_typed && (signal == SIGINT || signal == SIGQUIT));
}

void interrupts_wait(int fd, int64_t timeout_ms)
{
    poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, (int)MIN(timeout_ms, INT_MAX));
}

bool interrupts_ask_to_end(int fd)
{
    bool end = false;
    for (int signal; (signal = interrupts_next(fd));)
        end |= signal != SIGCHLD && signal != SIGCONT && signal != SIGWINCH;
    return end;
}

/* The program inherits the signals that this command was started with ignored, as under nohup. This command
 * catches those signals, so they are ignored again just for the spawn. */
static pid_t spawn_with_first_signals(const char *const *words, const char *const *environment,
                                      struct error *err)
{
    sigset_t earlier;
    sigprocmask(SIG_BLOCK, &ignored_at_start, &earlier);
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        if (sigismember(&ignored_at_start, wanted[i]))
            signal(wanted[i], SIG_IGN);
    }
    pid_t pid = spawn(&(struct spawn){ words, environment, .signals = SPAWN_KEEP_IGNORED }, err);
    int cause = errno;
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        if (sigismember(&ignored_at_start, wanted[i]))
            catch_signal(wanted[i]);
    }
    sigprocmask(SIG_SETMASK, &earlier, NULL);
    errno = cause;
    return pid;
}

pid_t interrupts_spawn(struct arena *arena, const string_vector *words, const char *const *environment,
                       struct error *err)
{
    string_vector argv = { words->items, words->count, 0 };
    arena_push(arena, &argv, NULL);
    pid_t pid = spawn_with_first_signals(argv.items, environment, err);
    if (pid < 0 && errno == ENOEXEC) {
        /* A script with no #! line is run by the shell, as it would be at a prompt. The shell's exec searches
         * PATH for the script, which `sh SCRIPT` would not do. */
        string_vector shell = { (const char *[]){ "/bin/sh", "-c", "exec \"$0\" \"$@\"" }, 3 };
        vector_each (word, &argv)
            arena_push(arena, &shell, *word);
        pid = spawn_with_first_signals(shell.items, environment, err);
    }
    if (pid < 0)
        error_fill_errno(err, "Unable to run \"%.200s\"", argv.items[0]);
    return pid;
}
