#include "node/confine/systemd_scope.h"

#include "base/size.h"
#include "base/text.h"
#include "node/common/kernel_file.h"
#include "node/confine/busctl.h"
#include "node/confine/logind.h"
#include "os/clock.h"
#include "os/files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#define UNIT_PREFIX "rota-agent-"

enum {
    MOVE_TIMEOUT_MS = 5000
};

static bool is_systemds_own(const char *group_path)
{
    /* Before release 251, systemd marks no scope as delegated, but rota's own scopes are known by their
     * names. */
    return text_equal(strrchr(group_path, '.'), ".scope") && access("/run/systemd/system", F_OK) == 0 &&
           !text_after(basename(group_path), "rota") && getxattr(group_path, "user.delegate", NULL, 0) < 0 &&
           getxattr(group_path, "trusted.delegate", NULL, 0) < 0;
}

static bool request_scope(const char *unit, const string_vector *companions)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *request = arena_printf(
        &arena,
        "%s call org.freedesktop.systemd1 /org/freedesktop/systemd1 org.freedesktop.systemd1.Manager "
        "StartTransientUnit ssa(sv)a(sa(sv)) %s fail 3 PIDs au %zu %d %s Delegate b true "
        "CollectMode s inactive-or-failed 0",
        geteuid() ? "--user" : "--system", unit, companions->count + 1, getpid(),
        text_join(&arena, companions, " "));
    return busctl_run(request, NULL);
}

/* Lists the pids of this user's rota-controller processes in the group. */
static string_vector list_controllers(struct arena *arena, const char *group_path)
{
    AUTO_BUFFER struct buffer list = { 0 };
    file_read(arena_printf(arena, "%s/cgroup.procs", group_path), MIB, &list, &(struct error){ 0 });
    string_vector pids = text_split(arena, buffer_text(&list), "\n"), controllers = { 0 };
    vector_each (pid, &pids) {
        AUTO_FREE char *program = realpath(short_text_printf("/proc/%s/exe", *pid).text, NULL);
        if (program && text_equal(basename(program), "rota-controller"))
            arena_push(arena, &controllers, *pid);
    }
    return controllers;
}

/* systemd's answer only says that the move is queued. */
static bool await_move(const char *pid, const char *unit)
{
    for (int64_t until_ms = clock_steady_ms() + MOVE_TIMEOUT_MS; clock_steady_ms() < until_ms;) {
        struct kernel_text membership;
        if (!kernel_file_read(AT_FDCWD, short_text_printf("/proc/%s/cgroup", pid).text, &membership))
            break;
        if (strstr(membership.text, unit))
            return true;
        clock_pause_ms(2);
    }
    return false;
}

static bool enter_new_scope(string_vector companions)
{
    struct short_text unit =
        short_text_printf(UNIT_PREFIX "%d-%" PRIx64 ".scope", getpid(), clock_steady_ms());
    if (!request_scope(unit.text, &companions))
        return false;
    /* No process can enter the scope once it has enabled controllers for its children, so the companions must
     * move first. Another local agent's scope will do for them too. */
    vector_each (pid, &companions)
        await_move(*pid, UNIT_PREFIX);
    return await_move("self", unit.text);
}

/* A user's systemd ends at the last logout, with every process under it, unless the user lingers. A login's
 * own scope usually lives on. So without lingering, the agent stays in the login's scope rather than risk its
 * jobs for a cgroup. */
static bool leave_login(const char *group_path, bool wants_controllers)
{
    AUTO_ARENA struct arena arena = { 0 };
    /* Where the login's scope does end at logout, the controller that was started with the agent must leave
     * the scope too. */
    if (logind_read_settings().kills_processes)
        return logind_ensure_linger() && enter_new_scope(list_controllers(&arena, group_path));
    return wants_controllers && logind_ensure_linger() && enter_new_scope((string_vector){ 0 });
}

bool systemd_scope_enter(const char *group_path, bool wants_controllers)
{
    bool is_in_user_manager = strstr(group_path, "/user@");
    if (geteuid() != 0 && !is_in_user_manager)
        return is_systemds_own(group_path) && leave_login(group_path, wants_controllers);
    if (geteuid() != 0)
        logind_ensure_linger();
    return wants_controllers && is_systemds_own(group_path) && enter_new_scope((string_vector){ 0 });
}
