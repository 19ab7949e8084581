/* The agent never waits for a child. So the notice command is run by a separate shell, which writes a line
 * when the command succeeds. */
#include "node/agent/spot_notice.h"

#include "model/notice.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/log.h"
#include "os/spawn.h"
#include "wire/timer.h"

#include <event2/event.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

/* The background `read` kills the whole process group when the agent's end of the socket closes, however the
 * agent ends. */
static const char watch_script[] = "{ read -r _ <&3; kill 0; } &\n"
                                   "until sh -c \"$0\" 3>&-; do sleep 2; done\n"
                                   "echo >&3";

struct spot_notice {
    spot_notice_handler *handler;
    void *context;
    struct timer *timer;
    struct event *verdict;
};

struct maybe spot_notice_due_ms(struct maybe end_ms, uint32_t grace_s)
{
    return end_ms.set ? maybe_of(end_ms.value - notice_lead_ms(grace_s)) : end_ms;
}

static void on_due(void *context)
{
    const struct spot_notice *spot_notice = context;
    spot_notice->handler(spot_notice->context, "its time is nearly up");
}

static void on_verdict(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    const struct spot_notice *spot_notice = context;
    if (read(fd, &(char){ 0 }, 1) == 1)
        spot_notice->handler(spot_notice->context, "its notice command succeeded");
}

static void watch_command(struct spot_notice *spot_notice, struct event_base *base, const char *command)
{
    int ends[2] = { -1, -1 };
    struct error err;
    const char *words[] = { "/bin/sh", "-c", watch_script, command, NULL };
    if ((socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 || error_errno(&err, "no socket")) &&
        spawn(&(struct spawn){ words, SPAWN_FDS(SPAWN_DEV_NULL, SPAWN_DEV_NULL, SPAWN_INHERIT, ends[1]),
                               .close_other_fds = true, .group = SPAWN_NEW_SESSION },
              &err) > 0) {
        spot_notice->verdict = event_new(base, ends[0], EV_READ, on_verdict, spot_notice);
        event_add(spot_notice->verdict, NULL);
    } else {
        log_error("cannot run the notice command: %s", err.text);
        fd_close(&ends[0]);
    }
    fd_close(&ends[1]);
}

struct spot_notice *spot_notice_new(struct event_base *base, const char *command, struct maybe due_ms,
                                    spot_notice_handler *handler, void *context)
{
    struct spot_notice *spot_notice = xmalloc(sizeof *spot_notice);
    *spot_notice = (struct spot_notice){ handler, context, timer_new(base, on_due, spot_notice) };
    if (due_ms.set)
        timer_in_ms(spot_notice->timer, due_ms.value - clock_wall_ms());
    if (command)
        watch_command(spot_notice, base, command);
    return spot_notice;
}

void spot_notice_free(struct spot_notice *spot_notice)
{
    if (!spot_notice)
        return;
    if (spot_notice->verdict) {
        int fd = event_get_fd(spot_notice->verdict);
        event_free(spot_notice->verdict);
        close(fd);
    }
    timer_free(spot_notice->timer);
    free(spot_notice);
}
