#include "node/confine/systemd_scope.h"

#include "base/text.h"
#include "node/confine/busctl.h"
#include "node/confine/kernel_file.h"
#include "node/confine/logind.h"
#include "os/clock.h"

#include <fcntl.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    MOVE_PATIENCE_MS = 5000
};

static bool is_systemds_own(const char *group_path)
{
    /* Before release 251 systemd marks no scope as delegated, but rota's own are known by name. */
    return text_equal(strrchr(group_path, '.'), ".scope") && access("/run/systemd/system", F_OK) == 0 &&
           !text_after(basename(group_path), "rota") && getxattr(group_path, "user.delegate", NULL, 0) < 0 &&
           getxattr(group_path, "trusted.delegate", NULL, 0) < 0;
}

static bool request_scope(const char *unit)
{
    struct short_text pid = short_text_printf("%d", getpid());
    /* clang-format off */
    const char *words[] = {
        geteuid() ? "--user" : "--system", "call",
        "org.freedesktop.systemd1", "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager",
        "StartTransientUnit", "ssa(sv)a(sa(sv))", unit, "fail", "3",
        "PIDs", "au", "1", pid.text,
        "Delegate", "b", "true",
        "CollectMode", "s", "inactive-or-failed",
        "0", NULL
    };
    /* clang-format on */
    return busctl_run(words, NULL);
}

static bool enter_new_scope(void)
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

bool systemd_scope_enter(const char *group_path, bool wants_controllers)
{
    if (geteuid() == 0)
        return wants_controllers && is_systemds_own(group_path) && enter_new_scope();
    /* A user's manager ends at the last logout, with all that is in it, unless the user lingers. A login's
     * own scope lives on, so the agent stays there rather than risk its jobs for a cgroup. */
    if (strstr(group_path, "/user@")) {
        logind_ensure_linger();
        return wants_controllers && is_systemds_own(group_path) && enter_new_scope();
    }
    return is_systemds_own(group_path) && (wants_controllers || logind_read_settings().kills_processes) &&
           logind_ensure_linger() && enter_new_scope();
}
