#include "cli/slurm/interactive/interrupts.h"

#include "cli/spawn.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

int interrupts_open(const sigset_t *ignored, struct error *err)
{
    static const int wanted[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                  SIGUSR2, SIGALRM, SIGCHLD, SIGCONT, SIGWINCH };
    sigset_t blocked, reported;
    sigemptyset(&blocked);
    sigemptyset(&reported);
    /* So that a closed pipe and a terminal that is another's show as errors from write and read. */
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGTTIN);
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        sigaddset(&blocked, wanted[i]);
        if (!ignored || !sigismember(ignored, wanted[i]))
            sigaddset(&reported, wanted[i]);
    }
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN)
        sigdelset(&reported, SIGHUP);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    int fd = signalfd(-1, &reported, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fd < 0)
        error_fill_errno(err, "cannot watch for signals");
    return fd;
}

int interrupts_next(int fd)
{
    struct signalfd_siginfo info;
    return read(fd, &info, sizeof info) == sizeof info ? (int)info.ssi_signo : 0;
}

void interrupts_wait(int fd)
{
    poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, -1);
}

bool interrupts_ask_to_end(int fd)
{
    bool end = false;
    for (int signal; (signal = interrupts_next(fd));)
        end |= signal != SIGCHLD && signal != SIGCONT && signal != SIGWINCH;
    return end;
}

pid_t interrupts_spawn(struct arena *arena, const string_vector *words, const char *const *environment,
                       struct error *err)
{
    string_vector argv = { words->items, words->count, 0 };
    arena_push(arena, &argv, NULL);
    /* An inherited SIG_IGN would have the kernel throw the program's status away. */
    signal(SIGCHLD, SIG_DFL);
    pid_t pid;
    errno = spawn_unblocked(&pid, argv.items, environment, NULL, 0);
    if (errno == ENOEXEC) {
        /* A script with no #! line is the shell's, as it is at a prompt. Only exec looks for it on PATH. */
        string_vector shell = { (const char *[]){ "/bin/sh", "-c", "exec \"$0\" \"$@\"" }, 3 };
        vector_each (word, &argv)
            arena_push(arena, &shell, *word);
        errno = spawn_unblocked(&pid, shell.items, environment, NULL, 0);
    }
    if (errno) {
        error_fill_errno(err, "Unable to run \"%.200s\"", argv.items[0]);
        pid = -1;
    }
    return pid;
}
