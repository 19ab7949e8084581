#include "node/agent/controller_link.h"

#include "base/text.h"
#include "cluster/cluster_dir.h"
#include "node/agent/health.h"
#include "node/agent/inquiries.h"
#include "node/agent/kept_script.h"
#include "node/agent/lease_file.h"
#include "node/agent/load.h"
#include "node/agent/local_messages.h"
#include "node/agent/node_gpus.h"
#include "node/agent/pilot.h"
#include "node/agent/reboot.h"
#include "os/daemon.h"
#include "os/log.h"
#include "uplink/leader_proxy.h"
#include "wire/requests.h"

#include <event2/event.h>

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
    machine.gpu_report = runs_jobs(agent) ? node_gpus_report(&arena) : (struct gpu_report){ 0 };
    agent->owes_gpu_report = false;
    machine.address = agent->joined ? step_host : NULL;
    struct agent_hello hello = { OUR_CAPABILITIES | CAPABILITY_KEPT_SCRIPT, agent->spool.node, machine,
                                 .step_host = step_host, .describes_runs = agent->describes_runs };
    runs_describe(agent->runs, &hello, &arena);
    uplink_send(agent->uplink, MSG_HELLO, &hello);
}

/* If the cluster lives on elsewhere, its jobs must end on this node, because the controller will requeue
 * them. If the cluster has gone with the folder, nothing can requeue the jobs, so they are left to finish. */
bool controller_link_check_folder(struct agent *agent)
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

static void save_lease(const struct agent *agent)
{
    if (!agent->folder_is_gone)
        lease_file_save(agent->lease_path, agent->boot_id, uplink_lease(agent->uplink));
}

static void on_dialled(void *context, const char *own_host)
{
    struct agent *agent = context;
    if (controller_link_check_folder(agent))
        say_hello(agent, text_or(own_host, agent->step_host));
}

static void on_gpus_changed(void *context)
{
    struct agent *agent = context;
    AUTO_ARENA struct arena arena = { 0 };
    struct gpu_report report = node_gpus_report(&arena);
    agent->owes_gpu_report = !agent->is_welcomed;
    if (agent->is_welcomed && runs_jobs(agent))
        uplink_send(agent->uplink, MSG_GPU_REPORT, &report);
}

static void on_gpus_cleared(void *context)
{
    struct agent *agent = context;
    agent->repeats_exits = true;
    runs_repeat_exits(agent->runs);
    agent->repeats_exits = false;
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
    reboot_if_asked(welcome, &agent->spool, &agent->rebooted_for_ms);
    agent->cluster_outlasts_folder = welcome->outlasts_folder;
    save_lease(agent);
    if (agent->is_welcomed)
        return;
    log_info("connected to the controller");
    agent->is_welcomed = agent->was_admitted = true;
    agent->describes_runs = false;
    agent->link_error.code = ERR_NONE;
    daemon_report_start(agent->ready_fd, NULL);
    leave_repeat(&agent->leave);
    if (agent->owes_gpu_report)
        on_gpus_changed(agent);
    runs_repeat_exits(agent->runs);
    if (!agent->joined && agent->membership.tls)
        leader_proxy_follow(&agent->proxy, agent->base, agent->uplink, agent->settings->dir, welcome->epoch);
    if (agent->proxy)
        command_proxy_resume(agent->proxy);
}

/* Ends the runs that belong to another cluster, whose ids mean different jobs to this controller. Each
 * refusal stops the runs that are still going, and drops the runs that have ended. */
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

static void take_launch(struct agent *agent, const struct message *message)
{
    AUTO_BUFFER struct buffer encoded = { 0 }, amended = { 0 };
    struct message whole = *message;
    /* The next hello shows that the launch is missing, and a new connection gets every script afresh. */
    if (!kept_script_complete(&whole, &encoded)) {
        uplink_redial(agent->uplink);
        return;
    }
    leave_amend_launch(&agent->leave, &whole, &amended);
    runs_handle(agent->runs, &whole);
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
    else if (agent->is_welcomed && message->kind == MSG_LAUNCH)
        take_launch(agent, message);
    else if (agent->is_welcomed && !inquiries_handle(agent->inquiries, message))
        runs_handle(agent->runs, message);
}

/* On the host of one of several controllers, the agent must follow the leader over the network, as any other
 * agent does. The choice can change only when the controller restarts. */
void controller_link_choose_local(struct agent *agent)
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
    if (agent->leave.is_without_controller || !controller_link_check_folder(agent))
        return;
    /* A restored controller does not accept the certificate. The agent can join anew with its token, which
     * counts as an admin's confirmation. */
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
    /* A node may be up before its controller, so the agent's start still counts as a success. */
    if (agent->joined || agent->membership.tls)
        daemon_report_start(agent->ready_fd, NULL);
    if (!agent->joined)
        controller_link_choose_local(agent);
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
    /* A failing GPU usually kills its job before an inspection finds the fault. The controller must hear of
     * the fault first, or it would blame the job. */
    if (!agent->repeats_exits && !exit->stop && outcome_status(&exit->outcome))
        node_gpus_suspect(exit->run.job);
    if (!exit->run.step.set && node_gpus_is_suspect(exit->run.job))
        return;
    if (!leave_check_exit(&agent->leave, &report))
        return;
    if (agent->is_welcomed && !agent->leave.is_without_controller)
        uplink_send(agent->uplink, MSG_RUN_EXIT, &report);
    else
        pilot_note_exit(agent->pilot, &report);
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

static void on_idle_gpus(void *context, const struct idle_gpus *report)
{
    const struct agent *agent = context;
    if (agent->is_welcomed)
        uplink_send(agent->uplink, MSG_IDLE_GPUS, report);
}

void controller_link_send_health(void *context, const struct health_report *report)
{
    const struct agent *agent = context;
    if (agent->is_welcomed)
        uplink_send(agent->uplink, MSG_HEALTH, report);
}

void controller_link_send_answer(void *context, const struct inquiry_answer *answer)
{
    const struct agent *agent = context;
    if (agent->is_welcomed)
        uplink_send(agent->uplink, MSG_INQUIRY_ANSWER, answer);
}

void controller_link_restore_lease(struct agent *agent)
{
    lease_file_load(agent->lease_path, agent->boot_id, uplink_lease(agent->uplink));
    on_lease(agent);
}

const struct uplink_handlers controller_link_uplink_handlers = { on_dialled, on_message, on_failure, on_lease,
                                                                 load_measure };
const struct runs_handlers controller_link_runs_handlers = { on_run_exit, on_run_dropped, on_memory_report,
                                                             on_idle_gpus };
const struct node_gpus_handlers controller_link_gpu_handlers = { on_gpus_changed, on_gpus_cleared };
