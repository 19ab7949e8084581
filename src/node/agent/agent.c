#include "node/agent/agent.h"

#include "cluster/cluster_dir.h"
#include "node/agent/admin_requests.h"
#include "node/agent/controller_link.h"
#include "node/agent/health.h"
#include "node/agent/inquiries.h"
#include "node/agent/load.h"
#include "node/agent/machine.h"
#include "node/agent/pilot.h"
#include "node/agent/spot_notice.h"
#include "os/log.h"
#include "wire/timer.h"
#include "wire/unix_socket.h"

#include <event2/event.h>
#include <signal.h>
#include <stdlib.h>

enum {
    FOLDER_CHECK_MS = 1000
};

static void on_folder_check_due(void *context)
{
    controller_link_check_folder(context);
}

static void on_notice(void *context, const char *why)
{
    struct agent *agent = context;
    if (!agent->leave.ticker)
        log_info("this node is leaving: %s", why);
    leave_begin_on_notice(&agent->leave, agent->settings->grace_s);
}

/* Notice may arrive in several ways at once, so a second SIGTERM changes nothing. Only SIGINT interrupts a
 * node that is leaving. */
static void on_terminate(evutil_socket_t signal, short what, void *context)
{
    (void)what;
    struct agent *agent = context;
    if (agent->leave.is_transient && (signal == SIGTERM || !agent->leave.ticker))
        on_notice(agent, "its agent was told to stop");
    else
        agent->was_interrupted = event_base_loopbreak(agent->base) == 0;
}

static bool open_parts(struct agent *agent, struct error *err)
{
    const char *dir = agent->settings->dir;
    agent->gpu_listener = node_gpus_listen(agent->base, &controller_link_gpu_handlers, agent);
    agent->runs =
        runs_open(agent->base, &agent->spool, agent->boot_id, &controller_link_runs_handlers, agent, err);
    if (!agent->runs)
        return false;
    agent->inquiries =
        inquiries_open(agent->base, &agent->spool, agent->runs, controller_link_send_answer, agent);
    agent->health = health_open(agent->base, &agent->spool, controller_link_send_health, agent);
    agent->uplink = uplink_new(agent->base, &controller_link_uplink_handlers, agent);
    load_use_uplink(agent->uplink);
    agent->leave = (struct leave_plan){ agent->base, agent->uplink, agent->runs,
                                        agent->joined && agent->settings->transient };
    /* An earlier lease is loaded only if there are jobs that need it, because the lease may be from another
     * cluster. */
    if (runs_count_jobs(agent->runs))
        controller_link_restore_lease(agent);
    if (!agent->joined) {
        controller_link_choose_local(agent);
        return true;
    }
    if (!membership_open(&agent->membership, dir, err))
        return false;
    uplink_use_network(agent->uplink, agent->membership.tls, &agent->membership.controllers);
    agent->spot_notice = spot_notice_new(agent->base, agent->settings->notice_command, agent->machine.end_ms,
                                         on_notice, agent);
    agent->pilot = pilot_open(&agent->leave);
    int fd = unix_socket_listen(cluster_socket_path(&agent->arena, dir), 0666, err);
    if (fd >= 0)
        agent->proxy = command_proxy_open(agent->base, fd, agent->uplink, COMMAND_PROXY_TIMEOUT_S,
                                          &admin_requests_handlers, agent);
    return agent->proxy;
}

static void close_parts(struct agent *agent)
{
    pilot_close(agent->pilot);
    agent->pilot = NULL;
    spot_notice_free(agent->spot_notice);
    leave_close(&agent->leave);
    command_proxy_close(agent->proxy);
    load_use_uplink(NULL);
    uplink_free(agent->uplink);
    health_free(agent->health);
    node_gpus_stop_listening(agent->gpu_listener);
    inquiries_close(agent->inquiries);
    runs_close(agent->runs);
    membership_close(&agent->membership);
    if (agent->leave.for_good && !agent->folder_is_gone)
        membership_forget(agent->settings->dir);
}

static bool run_loop(struct agent *agent, struct error *err)
{
    agent->base = event_base_new();
    if (!agent->base)
        return error_errno(err, "cannot make an event loop");
    struct event *signals[] = { evsignal_new(agent->base, SIGTERM, on_terminate, agent),
                                evsignal_new(agent->base, SIGINT, on_terminate, agent) };
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        evsignal_add(signals[i], NULL);
    struct timer *folder_check = timer_new(agent->base, on_folder_check_due, agent);
    timer_every_ms(folder_check, FOLDER_CHECK_MS);
    if (open_parts(agent, err)) {
        err->code = ERR_NONE;
        event_base_dispatch(agent->base);
    }
    close_parts(agent);
    timer_free(folder_check);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        event_free(signals[i]);
    link_free_loop(agent->base);
    return err->code == ERR_NONE;
}

enum agent_ending agent_serve(const struct agent_settings *settings, int *ready_fd, struct error *err)
{
    struct agent agent = { .settings = settings,
                           .failure = err,
                           .joined = cluster_dir_is_joined(settings->dir) };
    agent.ready_fd = ready_fd;
    /* The doctor's checks wait for children. An earlier call of agent_serve in this process may have left
     * SIGCHLD ignored. */
    signal(SIGCHLD, SIG_DFL);
    agent.spool = spool_locate(&agent.arena, settings->dir, settings->node);
    agent.lease_path = arena_printf(&agent.arena, "%s/lease-%s",
                                    cluster_local_dir(&agent.arena, settings->dir), settings->node);
    bool served = machine_describe(&agent, err) && run_loop(&agent, err);
    free(agent.step_host);
    arena_free(&agent.arena);
    if (agent.folder_is_gone)
        return AGENT_FOLDER_GONE;
    if (served)
        return agent.was_interrupted ? AGENT_INTERRUPTED : AGENT_STOPPED;
    bool refused = err->code == ERR_NO_NODE || err->code == ERR_PERMISSION;
    return refused && !agent.was_admitted ? AGENT_NOT_ADMITTED : AGENT_FAILED;
}
