#include "node/agent/agent.h"

#include "base/size.h"
#include "node/agent/runs.h"
#include "node/hardware.h"
#include "os/clock.h"
#include "os/daemon.h"
#include "os/files.h"
#include "os/log.h"
#include "wire/agent_messages.h"
#include "wire/cluster_dir.h"
#include "wire/link.h"
#include "wire/unix_socket.h"

#include <errno.h>
#include <event2/event.h>
#include <signal.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    FIRST_REDIAL_MS = 2,
    LONGEST_REDIAL_MS = 100,
};

struct agent {
    struct arena arena;
    struct spool spool;
    const char *boot_id, *socket_path;
    struct machine machine;
    struct event_base *base;
    struct runs *runs;
    struct link *link;
    bool welcomed; /* On this link. */
    struct event *redial;
    long redial_ms;
    int *ready_fd;
    struct error *failure; /* Its code is set if that is why the loop ended. */
};

static void hang_up(struct agent *agent)
{
    link_free(agent->link);
    agent->link = NULL;
    agent->welcomed = false;
    evtimer_add(agent->redial, &(struct timeval){ .tv_usec = agent->redial_ms * 1000 });
    agent->redial_ms = MIN(2 * agent->redial_ms, LONGEST_REDIAL_MS);
}

static void on_first_welcome(struct agent *agent)
{
    log_info("connected to the controller");
    agent->welcomed = true;
    agent->redial_ms = FIRST_REDIAL_MS;
    daemon_report_start(agent->ready_fd, NULL);
    runs_repeat_exits(agent->runs);
}

static void on_message(void *context, const struct message *message)
{
    struct agent *agent = context;
    if (message->kind == MSG_QUIT) {
        event_base_loopbreak(agent->base);
    } else if (message->kind == MSG_REFUSAL) {
        message_expect(message, MSG_WELCOME, agent->failure);
        event_base_loopbreak(agent->base);
    } else if (agent->welcomed || message->kind == MSG_WELCOME) {
        runs_handle(agent->runs, message);
        if (!agent->welcomed)
            on_first_welcome(agent);
    }
}

static void on_close(void *context, const struct error *cause)
{
    struct agent *agent = context;
    if (agent->welcomed)
        log_warning("lost the controller (%s); jobs go on running", cause ? cause->text : "it hung up");
    hang_up(agent);
}

static void dial(struct agent *agent)
{
    static const struct link_handlers handlers = { on_message, on_close };
    struct error ignored;
    int fd = unix_socket_connect(agent->socket_path, &ignored);
    if (fd >= 0) {
        AUTO_ARENA struct arena arena = { 0 };
        agent->link = link_new(agent->base, fd, &handlers, agent);
        link_send(agent->link, MSG_HELLO,
                  &(struct agent_hello){ OUR_CAPABILITIES, agent->spool.node, agent->machine,
                                         runs_list(agent->runs, &arena) });
    } else if (access(agent->spool.path, F_OK) < 0 && errno == ENOENT) {
        error_fill(agent->failure, ERR_NO_CLUSTER, "%s is gone", agent->spool.path);
        event_base_loopbreak(agent->base);
    } else {
        hang_up(agent);
    }
}

static void on_redial(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    dial(context);
}

static void on_run_exit(void *context, const struct run_exit *exit)
{
    struct agent *agent = context;
    if (agent->welcomed)
        link_send(agent->link, MSG_RUN_EXIT, exit);
}

static void on_run_dropped(void *context)
{
    struct agent *agent = context;
    if (agent->link)
        hang_up(agent);
}

static void on_terminate(evutil_socket_t signal, short what, void *base)
{
    (void)signal, (void)what;
    event_base_loopbreak(base);
}

static bool describe_machine(struct agent *agent, struct error *err)
{
    struct arena *arena = &agent->arena;
    AUTO_BUFFER struct buffer boot_id = { 0 };
    const char *spool_id = spool_prepare(&agent->spool, arena, err);
    if (!spool_id || !file_read("/proc/sys/kernel/random/boot_id", KIB, &boot_id, err))
        return false;
    agent->boot_id = arena_printf(arena, "%.36s", buffer_text(&boot_id));

    struct utsname names;
    uname(&names);
    agent->machine = (struct machine){
        .host_name = arena_strdup(arena, names.nodename),
        .architecture = arena_strdup(arena, names.machine),
        .system = arena_printf(arena, "%s %s %s", names.sysname, names.release, names.version),
        .version = ROTA_VERSION,
        .incarnation = arena_printf(arena, "%s/%s", agent->boot_id, spool_id),
        .boot_ms = clock_wall_ms() - clock_steady_ms(),
        .agent_start_ms = clock_wall_ms(),
    };
    return hardware_discover(&agent->machine.hardware, err);
}

static bool run_loop(struct agent *agent, struct error *err)
{
    static const struct runs_handlers handlers = { on_run_exit, on_run_dropped };
    agent->base = event_base_new();
    if (!agent->base)
        return error_errno(err, "cannot make an event loop");
    struct event *terminate = evsignal_new(agent->base, SIGTERM, on_terminate, agent->base);
    evsignal_add(terminate, NULL);
    agent->redial = evtimer_new(agent->base, on_redial, agent);
    agent->runs = runs_open(agent->base, &agent->spool, agent->boot_id, &handlers, agent, err);
    if (agent->runs) {
        err->code = ERR_NONE;
        event_active(agent->redial, EV_TIMEOUT, 0);
        event_base_dispatch(agent->base);
    }
    link_free(agent->link);
    runs_close(agent->runs);
    event_free(agent->redial);
    event_free(terminate);
    event_base_free(agent->base);
    return err->code == ERR_NONE;
}

bool agent_serve(const char *dir, const char *node, int *ready_fd, struct error *err)
{
    struct agent agent = { .redial_ms = FIRST_REDIAL_MS, .failure = err };
    agent.ready_fd = ready_fd;
    agent.spool = spool_locate(&agent.arena, dir, node);
    agent.socket_path = cluster_socket_path(&agent.arena, dir);
    bool served = daemon_claim_pid_file(cluster_agent_pid_path(&agent.arena, dir, node), err) &&
                  describe_machine(&agent, err) && run_loop(&agent, err);
    arena_free(&agent.arena);
    return served;
}
