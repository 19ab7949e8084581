/* rota down: stops the cluster, or the agent of a node that has joined one. */
#include "cli/rota/join.h"
#include "cli/rota/rota.h"
#include "os/daemon.h"
#include "os/files.h"
#include "wire/cluster_claim.h"
#include "wire/cluster_dir.h"

#include <errno.h>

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

/* The cluster goes on under its leader, so only the jobs on this host's own nodes matter. */
static bool stop_standby(struct arena *arena, const struct up_settings *settings, struct client *client,
                         bool evict, struct error *err)
{
    const struct agent_status *standby = daemons_ask_relay(client, arena, err);
    const struct cluster_page *cluster =
        standby && !standby->trouble ? client_list_cluster(client, arena, err) : NULL;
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

/* Jobs outlive the daemons, so after a crash those are started again to learn what still runs. */
static bool ask_to_stop(struct arena *arena, struct up_settings *settings, bool cancel, struct error *err)
{
    AUTO_CLIENT struct client *client = client_open(settings->dir, err);
    bool started;
    string_vector nodes;
    if (!client && !(client = daemons_ensure_controller(arena, settings, &started, err)))
        return false;
    if (daemons_controller_stands_by(arena, settings->dir))
        return stop_standby(arena, settings, client, cancel, err);
    const struct status_reply *status = client_call(client, MSG_GET_STATUS, NULL, MSG_STATUS, arena, err);
    return status && (!status->running_jobs || daemons_ensure_agents(arena, settings, client, &nodes, err)) &&
           client_call(client, MSG_SHUTDOWN, &(struct shutdown_request){ cancel }, MSG_DONE, arena, err);
}

static bool bring_down_node(struct arena *arena, const struct up_settings *settings, bool evict,
                            struct error *err)
{
    if (!join_stop(arena, settings, &(struct agent_stop){ evict }, err))
        return false;
    printf("Node %s is down; `rota up` brings it back.\n", settings->node);
    return true;
}

static bool bring_down(struct arena *arena, const struct request *request, struct error *err)
{
    struct up_settings settings = request->settings;
    if (!daemons_locate(arena, &settings.dir, err))
        return false;
    AUTO_CLOSE int lock = daemons_lock(settings.dir);
    if (lock < 0 && errno == EACCES)
        return error_set(err, ERR_PERMISSION, "the cluster in %s is another user's; ask them to stop it",
                         settings.dir);
    if (!settings_load(arena, &settings, err))
        return false;
    if (cluster_dir_is_joined(settings.dir))
        return bring_down_node(arena, &settings, request->cancel, err);
    bool was_up = daemons_left_behind(arena, settings.dir);
    if ((was_up && !ask_to_stop(arena, &settings, request->cancel, err)) ||
        !daemons_stop(arena, settings.dir, err))
        return false;
    if (was_up)
        printf("The cluster in %s is down.\n", settings.dir);
    else
        printf("No cluster is running in %s; `rota up` starts one.\n", settings.dir);
    return true;
}

int rota_down(struct invocation *run)
{
    static const struct verb_usage usage = {
        "Stop the cluster's daemons. Waiting jobs and the history are kept. While jobs run, it refuses.",
        OPTION_TABLE(options),
    };
    struct request request = { 0 };
    struct error err;
    int status;
    if (!rota_parse(run, &usage, &request, &status))
        return status;
    return bring_down(run->arena, &request, &err) ? 0 : command_fail(run, VERB_FAILED, "%s", err.text);
}
