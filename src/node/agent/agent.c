#include "node/agent/agent.h"

#include "base/size.h"
#include "base/text.h"
#include "cluster/cluster_dir.h"
#include "node/agent/doctor_checks.h"
#include "node/agent/hardware.h"
#include "node/agent/health.h"
#include "node/agent/inquiries.h"
#include "node/agent/lease_file.h"
#include "node/agent/leave.h"
#include "node/agent/local_messages.h"
#include "node/agent/spot_notice.h"
#include "os/clock.h"
#include "os/daemon.h"
#include "os/files.h"
#include "os/log.h"
#include "uplink/leader_proxy.h"
#include "uplink/membership.h"
#include "wire/requests.h"
#include "wire/timer.h"
#include "wire/unix_socket.h"

#include <errno.h>
#include <event2/event.h>
#include <signal.h>
#include <sys/utsname.h>
#include <unistd.h>

struct agent {
    struct arena arena;
    const struct agent_settings *settings;
    struct spool spool;
    const char *boot_id, *lease_path;
    struct machine machine;
    char *step_host; /* Where other hosts reach it, or NULL. */
    struct event_base *base;
    struct runs *runs;
    struct inquiries *inquiries;
    struct health *health;
    struct uplink *uplink;
    bool is_welcomed;        /* It has been welcomed since its last hello. */
    struct error link_error; /* Why not. */
    bool was_admitted, was_interrupted;
    bool describes_runs; /* The controller has asked for that in the next hello. */
    bool folder_is_gone, cluster_outlasts_folder;
    int *ready_fd;
    struct error *failure; /* Its code is set if that is why the loop ended. */

    struct membership
        membership; /* Its own if it has joined, or else its controller's controller's host's, if any. */
    struct command_proxy *proxy; /* Only with a membership. */

    /* Only for a node that has joined. */
    bool joined;
    struct spot_notice *spot_notice;
    struct leave_plan leave;
};

static bool runs_jobs(const struct agent *agent)
{
    return !agent->joined || agent->membership.subject.role == ROLE_COMPUTE;
}

static void say_hello(struct agent *agent, const char *step_host)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct machine machine = agent->machine;
    AUTO_FREE char *earlier = agent->step_host;
    agent->step_host = xstrdup(step_host);
    struct error err;
    if (runs_jobs(agent) && !(machine.step_address = runs_listen(agent->runs, step_host, &err)))
        log_warning("srun cannot start tasks here: %s", err.text);
    agent->is_welcomed = false;
    machine.address = agent->joined ? step_host : NULL;
    struct agent_hello hello = { OUR_CAPABILITIES, agent->spool.node, machine, .step_host = step_host,
                                 .describes_runs = agent->describes_runs };
    runs_describe(agent->runs, &hello, &arena);
    uplink_send(agent->uplink, MSG_HELLO, &hello);
}

/* The jobs of a cluster that lives on elsewhere must end here, as it will requeue them. Where the cluster's
 * own folder has gone nobody can, so they are left to finish. */
static bool check_folder(struct agent *agent)
{
    if (agent->folder_is_gone || !spool_is_gone(&agent->spool))
        return !agent->folder_is_gone;
    agent->folder_is_gone = true;
    error_fill(agent->failure, ERR_NO_CLUSTER, "%s was removed or replaced", agent->spool.path);
    if (agent->membership.tls || agent->cluster_outlasts_folder) {
        leave_begin(&agent->leave, agent->leave.is_transient);
    } else {
        local_message_send(agent->runs, MSG_LEASE, &(struct lease){ INT64_MAX / 2 });
        event_base_loopexit(agent->base, NULL);
    }
    return false;
}

static void on_folder_check_due(void *context)
{
    check_folder(context);
}

static void save_lease(const struct agent *agent)
{
    if (!agent->folder_is_gone)
        lease_file_save(agent->lease_path, agent->boot_id, uplink_lease(agent->uplink));
}

static void on_dialled(void *context, const char *own_host)
{
    struct agent *agent = context;
    if (check_folder(agent))
        say_hello(agent, text_or(own_host, agent->step_host));
}

static void take_welcome(struct agent *agent, const struct message *message)
{
    const struct agent_welcome *welcome = message->body;
    if ((welcome->capabilities & ESSENTIAL_CAPABILITIES) != ESSENTIAL_CAPABILITIES) {
        error_fill(agent->failure, ERR_UNSUPPORTED,
                   "the controller is too old for rota " ROTA_VERSION "; upgrade it first");
        event_base_loopbreak(agent->base);
        return;
    }
    runs_handle(agent->runs, message);
    health_configure(agent->health, welcome);
    agent->cluster_outlasts_folder = welcome->outlasts_folder;
    save_lease(agent);
    if (agent->is_welcomed)
        return;
    log_info("connected to the controller");
    agent->is_welcomed = agent->was_admitted = true;
    agent->describes_runs = false;
    agent->link_error.code = ERR_NONE;
    daemon_report_start(agent->ready_fd, NULL);
    runs_repeat_exits(agent->runs);
    if (!agent->joined && agent->membership.tls)
        leader_proxy_follow(&agent->proxy, agent->base, agent->uplink, agent->settings->dir, welcome->epoch);
    if (agent->proxy)
        command_proxy_resume(agent->proxy);
}

/* Their ids mean other jobs here. Each refusal stops those that still run, and drops those that have ended.
 */
static void end_foreign_runs(struct agent *agent, const struct error *why)
{
    AUTO_ARENA struct arena arena = { 0 };
    run_id_vector ids = runs_list(agent->runs, &arena);
    vector_each (id, &ids) {
        local_message_send(agent->runs, MSG_DESIRED_STATE,
                           &(struct desired_state){ *id, UINT64_MAX, STOP_NODE_LOST });
        local_message_send(agent->runs, MSG_EXIT_ACK, id);
    }
    if (agent->link_error.code != why->code)
        log_warning("%s", why->text);
    agent->link_error = *why;
    uplink_redial(agent->uplink);
}

static void take_refusal(struct agent *agent, const struct message *message)
{
    struct error why;
    message_expect(message, MSG_WELCOME, &why);

    if (why.code == ERR_OTHER_CLUSTER) {
        end_foreign_runs(agent, &why);
        return;
    }
    *agent->failure = agent->link_error = why;
    agent->is_welcomed = false;
    if (agent->joined && why.code == ERR_NO_NODE)
        leave_begin_without_controller(&agent->leave);
    else
        event_base_loopbreak(agent->base);
}

static void describe_runs_next(struct agent *agent)
{
    agent->describes_runs = true;
    uplink_redial(agent->uplink);
}

static void on_message(void *context, const struct message *message)
{
    struct agent *agent = context;
    if (agent->leave.is_without_controller)
        return;
    if (agent->joined)
        membership_handle(&agent->membership, agent->uplink, message);
    if (message->kind == MSG_QUIT || (message->kind == MSG_DONE && agent->leave.ticker))
        event_base_loopbreak(agent->base);
    else if (message->kind == MSG_CLUSTER_DOWN)
        command_proxy_note_cluster_down(agent->proxy);
    else if (message->kind == MSG_REFUSAL)
        take_refusal(agent, message);
    else if (message->kind == MSG_STEP_HOST)
        say_hello(agent, ((const struct step_host *)message->body)->host);
    else if (message->kind == MSG_DESCRIBE_RUNS)
        describe_runs_next(agent);
    else if (message->kind == MSG_WELCOME)
        take_welcome(agent, message);
    else if (agent->is_welcomed && !inquiries_handle(agent->inquiries, message))
        runs_handle(agent->runs, message);
}

/* Beside one of several controllers, the agent must follow the leader like any other. That can change only
 * with a restart of the controller. */
static void choose_local_controller(struct agent *agent)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *dir = agent->settings->dir;
    membership_close(&agent->membership);
    if (membership_open(&agent->membership, cluster_controller_host_dir(&arena, dir), &(struct error){ 0 })) {
        uplink_use_network(agent->uplink, agent->membership.tls, &agent->membership.controllers);
        return;
    }
    uplink_use_socket(agent->uplink, cluster_socket_path(&arena, dir));
    command_proxy_close(agent->proxy);
    agent->proxy = NULL;
}

static void on_failure(void *context, const struct error *why)
{
    struct agent *agent = context;
    if (agent->leave.is_without_controller || !check_folder(agent))
        return;
    /* A restored controller does not take the certificate, and a token is as good as a confirmation. */
    if (agent->settings->has_token && !agent->was_admitted && why->code == ERR_NO_CLUSTER) {
        error_fill(agent->failure, ERR_NO_NODE, "%s", why->text);
        event_base_loopbreak(agent->base);
        return;
    }
    if (agent->is_welcomed)
        log_warning("lost the controller: %s", why->text);
    else if (agent->joined && !text_equal(why->text, agent->link_error.text))
        log_warning("cannot reach the controller: %s", why->text);
    agent->is_welcomed = false;
    agent->link_error = *why;
    if (agent->proxy && why->code == ERR_TIMEOUT)
        command_proxy_cut_off(agent->proxy);
    /* A node may well be up before its controller. */
    if (agent->joined || agent->membership.tls)
        daemon_report_start(agent->ready_fd, NULL);
    if (!agent->joined)
        choose_local_controller(agent);
}

static void on_lease(void *context)
{
    struct agent *agent = context;
    const struct uplink_lease *lease = uplink_lease(agent->uplink);
    local_message_send(agent->runs, MSG_LEASE, &(struct lease){ lease->until_ms });
    save_lease(agent);
}

static void on_run_exit(void *context, const struct run_exit *exit)
{
    struct agent *agent = context;
    struct run_exit report = *exit;
    if (leave_check_exit(&agent->leave, &report) && agent->is_welcomed && !agent->leave.is_without_controller)
        uplink_send(agent->uplink, MSG_RUN_EXIT, &report);
}

static void on_run_dropped(void *context)
{
    struct agent *agent = context;
    agent->is_welcomed = false;
    if (agent->uplink)
        uplink_redial(agent->uplink);
}

static void on_memory_report(void *context, const struct memory_report *report)
{
    const struct agent *agent = context;
    if (agent->is_welcomed)
        uplink_send(agent->uplink, MSG_MEMORY_REPORT, report);
}

static void on_health(void *context, const struct health_report *report)
{
    const struct agent *agent = context;
    if (agent->is_welcomed)
        uplink_send(agent->uplink, MSG_HEALTH, report);
}

static void on_answer(void *context, const struct inquiry_answer *answer)
{
    const struct agent *agent = context;
    if (agent->is_welcomed)
        uplink_send(agent->uplink, MSG_INQUIRY_ANSWER, answer);
}

static uint64_t count_jobs(const struct agent *agent)
{
    AUTO_ARENA struct arena arena = { 0 };
    run_id_vector ids = runs_list(agent->runs, &arena);
    uint64_t count = 0;
    vector_each (id, &ids)
        count += !id->step.set;
    return count;
}

static bool check_stop(const struct agent *agent, uint32_t uid, const struct agent_stop *stop,
                       struct error *err)
{
    uint64_t jobs = count_jobs(agent);
    if (uid != 0 && uid != geteuid())
        return error_set(err, ERR_PERMISSION, "only user %u may stop this node's agent", geteuid());
    if (jobs && !stop->evict)
        return error_set(err, ERR_BUSY, "this node still has %" PRIu64 " job%s; drain it and wait, or add %s",
                         jobs, text_plural(jobs), stop->for_good ? "--force" : "--cancel");
    return agent->is_welcomed || !stop->for_good || stop->evict ||
           error_set(err, ERR_BUSY, "the controller cannot be told (%s); try again, or add --force",
                     agent->link_error.text);
}

static bool on_request(void *context, struct link *command, uint32_t uid, const struct message *request)
{
    struct agent *agent = context;
    const struct agent_stop *stop = request->body;
    struct error err;
    if (request->kind == MSG_GET_AGENT_STATUS) {
        link_send(command, MSG_AGENT_STATUS,
                  &(struct agent_status){ agent->spool.node, uplink_address(agent->uplink),
                                          agent->membership.subject.role, (uint32_t)getpid(),
                                          count_jobs(agent),
                                          agent->is_welcomed       ? NULL
                                          : agent->link_error.code ? agent->link_error.text
                                                                   : "it is dialling",
                                          agent->link_error.code });
    } else if (request->kind != MSG_STOP_AGENT) {
        return false;
    } else if (check_stop(agent, uid, stop, &err)) {
        leave_begin(&agent->leave, stop->for_good);
        link_send(command, MSG_DONE, NULL);
    } else {
        link_send(command, MSG_REFUSAL, &(struct refusal){ err.code, err.text });
    }
    return true;
}

static void explain_unreachable(void *context, struct error *why)
{
    const struct agent *agent = context;
    error_fill(why, ERR_NO_CLUSTER, "this node cannot reach a controller (%s); run `rota status` on its host",
               agent->link_error.code ? agent->link_error.text : uplink_address(agent->uplink));
}

static void on_notice(void *context, const char *why)
{
    struct agent *agent = context;
    if (!agent->leave.ticker)
        log_info("this node is leaving: %s", why);
    leave_begin_on_notice(&agent->leave, agent->settings->grace_s);
}

/* Notice may come by several ways at once, so only SIGINT cuts a departure short. */
static void on_terminate(evutil_socket_t signal, short what, void *context)
{
    (void)what;
    struct agent *agent = context;
    if (agent->leave.is_transient && (signal == SIGTERM || !agent->leave.ticker))
        on_notice(agent, "its agent was told to stop");
    else
        agent->was_interrupted = event_base_loopbreak(agent->base) == 0;
}

static void declare_hardware(struct hardware *found, const struct hardware *declared)
{
    if (declared->cpus && declared->cpus != found->cpus) {
        found->cpus = found->cores_per_socket = declared->cpus;
        found->sockets = 1;
    }
    if (declared->memory_bytes)
        found->memory_bytes = declared->memory_bytes;
    if (declared->gres.count)
        found->gres = declared->gres;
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
        .folder_id = agent->spool.id,
        .boot_ms = clock_wall_ms() - clock_steady_ms(),
        .agent_start_ms = clock_wall_ms(),
        .checks = doctor_checks_run(arena),
        .features = agent->settings->features,
        .end_ms = spot_notice_due_ms(agent->settings->end_ms, agent->settings->grace_s),
    };
    if (!hardware_discover(&agent->machine.hardware, err))
        return false;
    if (!agent->settings->is_simulated)
        agent->machine.found_memory_bytes = agent->machine.hardware.memory_bytes;
    declare_hardware(&agent->machine.hardware, &agent->settings->hardware);
    return true;
}

static bool open_parts(struct agent *agent, struct error *err)
{
    static const struct runs_handlers runs_handlers = { on_run_exit, on_run_dropped, on_memory_report };
    static const struct uplink_handlers uplink_handlers = { on_dialled, on_message, on_failure, on_lease };
    static const struct command_proxy_handlers command_proxy_handlers = { on_request, explain_unreachable };
    const char *dir = agent->settings->dir;
    agent->runs = runs_open(agent->base, &agent->spool, agent->boot_id, &runs_handlers, agent, err);
    if (!agent->runs)
        return false;
    agent->inquiries = inquiries_open(agent->base, &agent->spool, on_answer, agent);
    agent->health = health_open(agent->base, &agent->spool, on_health, agent);
    agent->uplink = uplink_new(agent->base, &uplink_handlers, agent);
    agent->leave = (struct leave_plan){ agent->base, agent->uplink, agent->runs,
                                        agent->joined && agent->settings->transient };
    /* With no jobs to hold it, an earlier lease is best forgotten: it may be another cluster's. */
    if (count_jobs(agent)) {
        lease_file_load(agent->lease_path, agent->boot_id, uplink_lease(agent->uplink));
        on_lease(agent);
    }
    if (!agent->joined) {
        choose_local_controller(agent);
        return true;
    }
    if (!membership_open(&agent->membership, dir, err))
        return false;
    uplink_use_network(agent->uplink, agent->membership.tls, &agent->membership.controllers);
    agent->spot_notice = spot_notice_new(agent->base, agent->settings->notice_command, agent->machine.end_ms,
                                         on_notice, agent);
    int fd = unix_socket_listen(cluster_socket_path(&agent->arena, dir), 0666, err);
    if (fd >= 0)
        agent->proxy = command_proxy_open(agent->base, fd, agent->uplink, COMMAND_PROXY_TIMEOUT_S,
                                          &command_proxy_handlers, agent);
    return agent->proxy;
}

static void close_parts(struct agent *agent)
{
    spot_notice_free(agent->spot_notice);
    leave_close(&agent->leave);
    command_proxy_close(agent->proxy);
    uplink_free(agent->uplink);
    health_free(agent->health);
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
    signal(SIGCHLD, SIG_DFL); /* The doctor's check waits for children, which an earlier set of shepherds had
                                 ruled out. */
    agent.spool = spool_locate(&agent.arena, settings->dir, settings->node);
    agent.lease_path = arena_printf(&agent.arena, "%s/lease-%s",
                                    cluster_local_dir(&agent.arena, settings->dir), settings->node);
    bool served = describe_machine(&agent, err) && run_loop(&agent, err);
    free(agent.step_host);
    arena_free(&agent.arena);
    if (agent.folder_is_gone)
        return AGENT_FOLDER_GONE;
    if (served)
        return agent.was_interrupted ? AGENT_INTERRUPTED : AGENT_STOPPED;
    bool refused = err->code == ERR_NO_NODE || err->code == ERR_PERMISSION;
    return refused && !agent.was_admitted ? AGENT_NOT_ADMITTED : AGENT_FAILED;
}
