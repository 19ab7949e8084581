/* rota down: stops the cluster, or the agent of a node that has joined one. */
#include "cli/rota/join.h"
#include "cli/rota/rota.h"
#include "client/listing.h"
#include "cluster/cluster_claim.h"
#include "cluster/cluster_dir.h"
#include "cluster/nest_dir.h"
#include "core/explain/format.h"
#include "os/daemon.h"
#include "os/files.h"
#include "wire/blocking_link.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum {
    /* If a shutdown takes longer than this, the command says what it is waiting for. */
    SILENT_WAIT_MS = 3000
};

struct request {
    struct up_settings settings;
    bool cancel;
};

static const struct option_def options[] = {
    ROTA_DIR_OPTION(settings.dir),
    { .name = "cancel",
      OPTION_SETS(request, cancel),
      .help = "first cancel every job, running or waiting; on a joined node, requeue those there" },
};

/* The cluster keeps running under its leader, so only the jobs on this host's own nodes matter. */
static bool stop_standby(struct arena *arena, const struct up_settings *settings, struct client *client,
                         bool evict, struct error *err)
{
    const struct agent_status *standby = daemons_ask_proxy(client, arena, err);
    const struct cluster_page *cluster =
        standby && !standby->problem ? client_list_cluster(client, arena, err) : NULL;
    for (size_t i = 0; cluster && !evict && i < cluster->nodes.count; i++) {
        const struct node *node = &cluster->nodes.items[i];
        if (node->used_cpus &&
            daemon_is_running(cluster_agent_pid_path(arena, settings->dir, node->name), NULL))
            return error_set(err, ERR_BUSY,
                             "jobs run on this host's node %s; drain it and wait, or add --cancel",
                             node->name);
    }
    if (!daemons_stop_controller(arena, settings->dir, err))
        return false;
    cluster_release(settings->dir);
    return true;
}

/* This function opens a second connection, because the first is waiting for the shutdown. */
static void explain_wait(const struct invocation *cmd, const char *dir)
{
    struct error ignored;
    AUTO_CLIENT struct client *client = client_open_now(dir, &ignored);
    const struct cluster_page *cluster = client ? client_list_every_node(client, cmd->arena, &ignored) : NULL;
    if (!cluster)
        return;
    string_vector answering = { 0 }, silent = { 0 };
    vector_each (node, &cluster->nodes) {
        if (node->used_cpus || node->completing)
            arena_push(cmd->arena, node->responding ? &answering : &silent, node->name);
    }
    if (answering.count)
        command_note(cmd, "waiting for jobs to end on %s", format_nodes(cmd->arena, &answering));
    if (silent.count)
        command_note(cmd,
                     "waiting for jobs on %s, where no agent answers; run `rota up` there, or `rota confirm` "
                     "after a restore, or give them up "
                     "with `scontrol update NodeName=NAME State=DOWN Reason=gone`",
                     format_nodes(cmd->arena, &silent));
}

/* The controller answers once the last job has ended, and only that job's nodes can tell the controller
 * so. */
static bool shut_down(const struct invocation *cmd, struct client *client, bool cancel, struct error *err)
{
    if (!client_send(client, MSG_SHUTDOWN, &(struct shutdown_request){ cancel }, err))
        return false;
    struct pollfd reply = { client_blocking_link(client)->fd, POLLIN, 0 };
    if (poll(&reply, 1, SILENT_WAIT_MS) == 0)
        explain_wait(cmd, client_dir(client));
    return client_receive(client, MSG_DONE, cmd->arena, err);
}

/* Jobs outlive the daemons, so after a crash the daemons are started again to learn which jobs still run. */
static bool ask_to_stop(const struct invocation *cmd, struct up_settings *settings, bool cancel,
                        struct error *err)
{
    struct arena *arena = cmd->arena;
    AUTO_CLIENT struct client *client = client_open_now(settings->dir, err);
    bool started;
    string_vector nodes;
    if (!client && !(client = daemons_ensure_controller(arena, settings, &started, err)))
        return false;
    if (daemons_controller_stands_by(arena, settings->dir))
        return stop_standby(arena, settings, client, cancel, err);
    const struct status_reply *status = client_call(client, MSG_GET_STATUS, NULL, MSG_STATUS, arena, err);
    return status && (!status->running_jobs || daemons_ensure_agents(arena, settings, client, &nodes, err)) &&
           shut_down(cmd, client, cancel, err);
}

static bool bring_down_node(struct arena *arena, const struct up_settings *settings, bool evict,
                            struct error *err)
{
    if (!join_stop(arena, settings, &(struct agent_stop){ evict }, err))
        return false;
    printf("Node %s is down; `rota up` brings it back.\n", settings->node);
    return true;
}

static bool bring_down(const struct invocation *cmd, const struct request *request, struct error *err)
{
    struct arena *arena = cmd->arena;
    struct up_settings settings = request->settings;
    if (!daemons_locate(arena, &settings.dir, err))
        return false;
    AUTO_CLOSE int lock = daemons_lock(settings.dir);
    if (lock < 0 && errno == EACCES)
        return error_set(err, ERR_PERMISSION, "the cluster in %s is another user's; ask them to stop it",
                         settings.dir);
    if (!settings_load(arena, &settings, err) || !daemons_check_not_hung(arena, settings.dir, err))
        return false;
    if (cluster_dir_is_joined(settings.dir))
        return bring_down_node(arena, &settings, request->cancel, err);
    bool was_up = daemons_left_behind(arena, settings.dir);
    bool stood_by = was_up && daemons_controller_stands_by(arena, settings.dir);
    if ((was_up && !ask_to_stop(cmd, &settings, request->cancel, err)) ||
        !daemons_stop(arena, settings.dir, err))
        return false;
    if (stood_by)
        printf("The standby in %s is down, and the cluster runs on.\n", settings.dir);
    else if (was_up)
        printf("The cluster in %s is down.\n", settings.dir);
    else if (nest_dir_is_nest(settings.dir))
        printf("No cluster is running: %s.\n", nest_dir_advice(arena, settings.dir));
    else
        printf("No cluster is running in %s; `rota up` starts one.\n", settings.dir);
    return true;
}

int rota_down(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Stop the cluster's daemons. Waiting jobs and the history are kept. While jobs run, it refuses.",
        OPTION_TABLE(options),
    };
    struct request request = { 0 };
    struct error err;
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    return bring_down(cmd, &request, &err) ? 0 : command_fail(cmd, VERB_FAILED, "%s", err.text);
}
