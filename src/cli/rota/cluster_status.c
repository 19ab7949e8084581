#include "cli/rota/cluster_status.h"

#include "cli/rota/daemons.h"
#include "cluster/cluster_dir.h"
#include "os/daemon.h"

static void note_bypass(struct client *client, struct arena *arena, struct cluster_status *status)
{
    pid_t pid;
    if (!client_link(client)->is_proxied)
        return;
    if (daemon_is_running(cluster_controller_pid_path(arena, status->dir), &pid)) {
        status->bypass_reason = arena_printf(arena, "its controller, process %d, does not answer", pid);
        status->bypass_cure = "If it stays hung, end that process, and run `rota up` to start a standby.";
    } else {
        status->bypass_reason = "its controller is not running";
        status->bypass_cure = "Run `rota up` to start it.";
    }
}

bool cluster_status_fetch(const char *dir, struct arena *arena, struct cluster_status *status,
                          struct error *err)
{
    *status = (struct cluster_status){ 0 };
    AUTO_CLIENT struct client *client = client_open_to_examine(dir, err);
    if (!client)
        return false;
    status->dir = arena_strdup(arena, client_dir(client));
    /* A leader refuses this request, so only a missing answer is a failure. */
    status->proxy = daemons_ask_proxy(client, arena, err);
    if (!status->proxy && (err->code == ERR_TIMEOUT || outage_is_cause(err)))
        return false;
    /* An agent whose own controller has just gone needs a moment to find the new leader. */
    if (status->proxy && status->proxy->problem && !client_link(client)->is_proxied)
        return error_set(err, ERR_DISCONNECTED, "the controller cannot be reached: %s",
                         status->proxy->problem);
    status->controller = client_call(client, MSG_GET_STATUS, NULL, MSG_STATUS, arena, err);
    status->cluster = status->controller ? client_list_cluster(client, arena, err) : NULL;
    note_bypass(client, arena, status);
    return status->cluster;
}
