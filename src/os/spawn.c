#include "os/spawn.h"

#include "base/number.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_FDS = 8,
    STANDARD_STREAMS = 3,
    MAX_PAUSE_MS = 100,
};

static void set_attributes(const struct spawn *request, posix_spawnattr_t *attributes)
{
    /* posix_spawn leaves the C library's own signals ignored in the child unless this set names them.
     * sigfillset would leave them out, and sigdelset refuses to remove them. */
    sigset_t defaults, blocked;
    memset(&defaults, 0xff, sizeof defaults);
    for (int number = 1; request->signals == SPAWN_KEEP_IGNORED && number < NSIG; number++)
        sigdelset(&defaults, number);
    if (request->signals == SPAWN_BLOCK_SIGNALS)
        sigfillset(&blocked);
    else
        sigemptyset(&blocked);
    posix_spawnattr_setsigdefault(attributes, &defaults);
    posix_spawnattr_setsigmask(attributes, &blocked);

    static const int group_flags[] = {
        [SPAWN_NEW_GROUP] = POSIX_SPAWN_SETPGROUP, [SPAWN_NEW_SESSION] = POSIX_SPAWN_SETSID
    };
    posix_spawnattr_setflags(
        attributes, (short)(POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | group_flags[request->group]));
}

/* Arranges for the child's descriptor `target`, and returns 0 or an errno. The child sets its descriptors in
 * rising order, so a source with a lower number may have been overwritten by then. Such a source is first
 * copied to a higher number, which the caller closes through *copy. */
static int add_fd(const struct spawn *request, int target, posix_spawn_file_actions_t *actions, int *copy)
{
    int source = request->fds[target];
    if (source == SPAWN_INHERIT)
        return 0;
    if (source == SPAWN_DEV_NULL)
        return posix_spawn_file_actions_addopen(actions, target, "/dev/null", O_RDWR, 0);
    if (source < target) {
        source = *copy = fcntl(source, F_DUPFD_CLOEXEC, (int)request->fd_count);
        if (source < 0)
            return errno;
    }
    return posix_spawn_file_actions_adddup2(actions, source, target);
}

/* Returns 0 or an errno. */
static int add_actions(const struct spawn *request, posix_spawn_file_actions_t *actions, int *copies)
{
    int count = (int)request->fd_count, cause = 0;
    for (int target = 0; !cause && target < count; target++)
        cause = add_fd(request, target, actions, &copies[target]);
    if (!cause && request->close_other_fds)
        cause = posix_spawn_file_actions_addclosefrom_np(actions, MAX(count, STANDARD_STREAMS));
    if (!cause && request->work_dir)
        cause = posix_spawn_file_actions_addchdir_np(actions, request->work_dir);
    return cause;
}

pid_t spawn(const struct spawn *request, struct error *err)
{
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    set_attributes(request, &attributes);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int copies[MAX_FDS];
    for (size_t i = 0; i < MAX_FDS; i++)
        copies[i] = -1;

    pid_t pid = -1;
    int cause = request->fd_count > MAX_FDS ? EINVAL : add_actions(request, &actions, copies);
    if (!cause)
        cause = posix_spawnp(&pid, request->words[0], &actions, &attributes, (char *const *)request->words,
                             request->environment ? (char *const *)request->environment : environ);

    for (size_t i = 0; i < MAX_FDS; i++)
        fd_close(&copies[i]);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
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
