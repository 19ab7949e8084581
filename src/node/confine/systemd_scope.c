#include "node/confine/systemd_scope.h"

#include "base/text.h"
#include "node/confine/kernel_file.h"
#include "os/clock.h"

#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    MOVE_PATIENCE_MS = 5000
};

bool systemd_scope_is_needed(const char *group_path)
{
    /* Before release 251 systemd marks no scope as delegated, but rota's own are known by name. */
    return text_equal(strrchr(group_path, '.'), ".scope") && access("/run/systemd/system", F_OK) == 0 &&
           !text_after(basename(group_path), "rota") && getxattr(group_path, "user.delegate", NULL, 0) < 0 &&
           getxattr(group_path, "trusted.delegate", NULL, 0) < 0;
}

/* Through busctl, which comes with systemd, so that the agent links to no D-Bus library. */
static bool request_scope(const char *unit)
{
    struct short_text pid = short_text_printf("%d", getpid());
    /* clang-format off */
    const char *words[] = {
        "busctl", geteuid() ? "--user" : "--system", "--quiet", "--timeout=5", "call",
        "org.freedesktop.systemd1", "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager",
        "StartTransientUnit", "ssa(sv)a(sa(sv))", unit, "fail", "3",
        "PIDs", "au", "1", pid.text,
        "Delegate", "b", "true",
        "CollectMode", "s", "inactive-or-failed",
        "0", NULL
    };
    /* clang-format on */
    pid_t child;
    int status;
    return posix_spawnp(&child, words[0], NULL, NULL, (char *const *)words, environ) == 0 &&
           waitpid(child, &status, 0) == child && status == 0;
}

bool systemd_scope_enter(void)
{
    struct short_text unit =
        short_text_printf("rota-agent-%d-%" PRIx64 ".scope", getpid(), clock_steady_ms());
    if (!request_scope(unit.text))
        return false;
    /* The answer only says that the move is queued. */
    for (int64_t until_ms = clock_steady_ms() + MOVE_PATIENCE_MS; clock_steady_ms() < until_ms;) {
        struct kernel_text membership;
        kernel_file_read(AT_FDCWD, "/proc/self/cgroup", &membership);
        if (strstr(membership.text, unit.text))
            return true;
        clock_pause_ms(2);
    }
    return false;
}
