#include "os/spawn.h"

#include "base/number.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/inherited_fds.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_FDS = 8,
    STANDARD_STREAMS = 3,
    MAX_PAUSE_MS = 100,
};

static void reset_signals(enum spawn_signals signals)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction present;
        bool stays = signals == SPAWN_KEEP_IGNORED && sigaction(number, NULL, &present) == 0 &&
                     present.sa_handler == SIG_IGN;
        /* sigaction refuses to change the C library's own signals. To the kernel, all zeros is SIG_DFL. */
        if (!stays)
            syscall(SYS_rt_sigaction, number, &(struct sigaction){ 0 }, NULL, NSIG / 8);
    }
    sigset_t none;
    sigemptyset(&none);
    if (signals != SPAWN_BLOCK_SIGNALS)
        sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool set_fds(const struct spawn *request)
{
    /* Every source is first copied above the targets, so that setting one target overwrites no other's
     * source.
     */
    int count = (int)request->fd_count, copies[MAX_FDS];
    for (int i = 0; i < count; i++) {
        int source = request->fds[i];
        if (source != SPAWN_INHERIT && source != SPAWN_DEV_NULL &&
            (copies[i] = fcntl(source, F_DUPFD_CLOEXEC, count)) < 0)
            return false;
    }
    for (int i = 0; i < count; i++) {
        if (request->fds[i] == SPAWN_INHERIT)
            continue;
        int source = request->fds[i] == SPAWN_DEV_NULL ? open("/dev/null", O_RDWR) : copies[i];
        if (source < 0 || dup2(source, i) < 0)
            return false;
        if (source != i)
            close(source);
    }
    if (request->close_other_fds)
        inherited_fds_close_from(MAX(count, STANDARD_STREAMS));
    return true;
}

/* Until the exec, the child shares its parent's memory. So it must not allocate, and it changes only *cause.
 */
static _Noreturn void become_program(const struct spawn *request, volatile int *cause)
{
    const char *program = request->words[0];
    char *const *words = (char *const *)request->words;
    char *const *environment = request->environment ? (char *const *)request->environment : environ;
    if ((request->group != SPAWN_NEW_GROUP || setpgid(0, 0) == 0) &&
        (request->group != SPAWN_NEW_SESSION || setsid() >= 0) && set_fds(request) &&
        (!request->work_dir || chdir(request->work_dir) == 0)) {
        reset_signals(request->signals);
        /* Given a path too, execvpe would hand a file that is not a program to the shell. */
        (strchr(program, '/') ? execve : execvpe)(program, words, environment);
    }
    *cause = errno;
    _exit(EXIT_FAILURE);
}

/* glibc 2.28's posix_spawn can neither change the child's folder nor close its other descriptors, and fork
 * takes milliseconds in a large parent. */
static pid_t start_child(const struct spawn *request, volatile int *cause)
{
    pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (pid == 0)
        become_program(request, cause); /* NOLINT(clang-analyzer-unix.Vfork) */
    if (pid < 0)
        *cause = errno;
    return pid;
}

pid_t spawn(const struct spawn *request, struct error *err)
{
    /* None of the parent's handlers may run in the child. */
    sigset_t all, earlier;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &earlier);
    volatile int cause = request->fd_count > MAX_FDS ? EINVAL : 0;
    pid_t pid = cause ? -1 : start_child(request, &cause);
    if (cause && pid > 0)
        waitpid(pid, NULL, 0);
    sigprocmask(SIG_SETMASK, &earlier, NULL);
    if (!cause)
        return pid;
    errno = cause;
    error_fill_errno(err, "cannot start %s", request->words[0]);
    return -1;
}

bool spawn_await(pid_t pid, int64_t timeout_ms, int *status)
{
    int options = timeout_ms == SPAWN_NO_TIMEOUT ? 0 : WNOHANG;
    int64_t start_ms = clock_steady_ms();
    while (TEMP_FAILURE_RETRY(waitpid(pid, status, options)) == 0) {
        int64_t waited_ms = clock_steady_ms() - start_ms;
        if (waited_ms >= timeout_ms)
            return false;
        /* The pause grows, so that a quick child is noticed at once and a slow one costs little. */
        clock_pause_ms(MIN(MIN(1 + waited_ms / 16, MAX_PAUSE_MS), timeout_ms - waited_ms));
    }
    return true;
}

void spawn_kill(pid_t pid, int *status)
{
    /* While the child is unreaped, only a group that it made can have its id. */
    kill(-pid, SIGKILL);
    kill(pid, SIGKILL);
    spawn_await(pid, SPAWN_NO_TIMEOUT, status);
}

string_vector spawn_path_folders(struct arena *arena)
{
    return text_split(arena, getenv("PATH"), ":");
}

bool spawn_is_executable(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && access(path, X_OK) == 0;
}

const char *spawn_find(struct arena *arena, const char *name, const string_vector *folders,
                       bool (*accept)(const char *path))
{
    string_vector searched = folders ? *folders : spawn_path_folders(arena);
    vector_each (folder, &searched) {
        const char *path = arena_printf(arena, "%s/%s", *folder, name);
        if (accept(path))
            return path;
    }
    return NULL;
}
