/* The agent waits for no child, so the command is run by a shell of its own, which writes a line on success.
 */
#include "node/agent/spot_notice.h"

#include "model/notice.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/helper.h"
#include "os/log.h"

#include <event2/event.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

/* The reader ends the whole group when the agent's end of the socket closes, however the agent goes. */
static const char watch_script[] = "exec 4>&-; { read -r _ <&3; kill 0; } &\n"
                                   "until sh -c \"$0\" 3>&-; do sleep 2; done\n"
                                   "echo >&3";

struct spot_notice {
    spot_notice_handler *handler;
    void *context;
    struct event *timer, *verdict;
};

struct maybe spot_notice_due_ms(struct maybe end_ms, uint32_t grace_s)
{
    return end_ms.set ? maybe_of(end_ms.value - notice_lead_ms(grace_s)) : end_ms;
}

static void on_due(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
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
        helper_spawn(words, ends[1], ends[1], &(pid_t){ 0 }, &err)) {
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
    *spot_notice = (struct spot_notice){ handler, context, evtimer_new(base, on_due, spot_notice) };
    int64_t left_ms = MAX(due_ms.value - clock_wall_ms(), 0);
    if (due_ms.set)
        event_add(spot_notice->timer, &(struct timeval){ left_ms / 1000, left_ms % 1000 * 1000 });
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
    event_free(spot_notice->timer);
    free(spot_notice);
}
