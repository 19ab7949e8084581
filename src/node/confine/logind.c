#include "node/confine/logind.h"

#include "base/text.h"
#include "node/common/kernel_file.h"
#include "node/confine/busctl.h"
#include "os/log.h"

#include <fcntl.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#define LOGIND "org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager"

enum {
    MAX_SYSTEM_UID = 999 /* RemoveIPC spares the users up to this id. */
};

static bool has_enabled_linger;

struct logind_settings logind_read_settings(void)
{
    AUTO_BUFFER struct buffer answer = { 0 };
    if (!busctl_run("--system get-property " LOGIND " KillUserProcesses RemoveIPC", &answer))
        return (struct logind_settings){ 0 };
    const char *lines = buffer_text(&answer);
    return (struct logind_settings){ text_after(lines, "b true"), strstr(lines, "\nb true") };
}

static struct short_text own_name(void)
{
    const struct passwd *user = getpwuid(geteuid());
    return user ? short_text_printf("%s", user->pw_name) : short_text_printf("%u", geteuid());
}

static bool lingers(void)
{
    AUTO_ARENA struct arena arena = { 0 };
    return access(arena_printf(&arena, "/var/lib/systemd/linger/%s", own_name().text), F_OK) == 0;
}

bool logind_ensure_linger(void)
{
    if (lingers())
        return true;
    AUTO_ARENA struct arena arena = { 0 };
    const char *request = arena_printf(&arena,
                                       "--system --allow-interactive-authorization=no call " LOGIND
                                       " SetUserLinger ubb %u true false",
                                       geteuid());
    has_enabled_linger = busctl_run(request, NULL);
    if (has_enabled_linger)
        log_info("turned on lingering for %s, so that jobs outlive a logout", own_name().text);
    return has_enabled_linger;
}

/* Returns what a logout would do to the jobs of a user's own agent, or NULL if it would do no harm. A login
 * whose processes live on keeps logind from counting the user as logged out. */
static const char *harm_to_user(struct logind_settings settings)
{
    struct kernel_text membership;
    kernel_file_read(AT_FDCWD, "/proc/self/cgroup", &membership);
    if (strstr(membership.text, "/session-"))
        return settings.kills_processes
                   ? "systemd ends the agent and its jobs when this login ends (KillUserProcesses)"
                   : NULL;
    if (lingers())
        return NULL;
    if (strstr(membership.text, "/user@"))
        return "systemd ends the agent and its jobs at your last logout";
    return settings.removes_ipc && geteuid() > MAX_SYSTEM_UID
               ? "systemd deletes your running jobs' files in /dev/shm when you log out of this machine "
                 "(RemoveIPC)"
               : NULL;
}

void logind_check(struct arena *arena, machine_check_vector *checks)
{
    struct logind_settings settings = logind_read_settings();
    struct machine_check check = { "Logout" };
    if (geteuid() == 0 && settings.removes_ipc) {
        check.text = "systemd deletes running jobs' files in /dev/shm when their owner logs out (RemoveIPC)";
        check.cure =
            "Set RemoveIPC=no in /etc/systemd/logind.conf, run `systemctl kill -s HUP systemd-logind`, and "
            "restart the agent.";
    } else if (geteuid() != 0 && (check.text = harm_to_user(settings))) {
        check.cure = arena_printf(
            arena, "Have an admin run `loginctl enable-linger %s`, and restart the agent.", own_name().text);
    } else if (has_enabled_linger) {
        check.text = "rota has turned on lingering, so that jobs outlive your logout; `loginctl "
                     "disable-linger` undoes that";
    }
    if (check.text)
        arena_push(arena, checks, check);
}
