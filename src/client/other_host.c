#include "client/other_host.h"

#include "cluster/cluster_claim.h"
#include "cluster/cluster_dir.h"
#include "cluster/nest_dir.h"
#include "os/files.h"
#include "os/program.h"
#include "os/spawn.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_own(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_uid == geteuid();
}

/* A request may carry the user's environment, so it goes only where the user's own files point. */
static bool check_reachable(const struct cluster_link *link, const char *host, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *dir = link->dir, *bridge_dir = cluster_bridge_dir(&arena, dir);
    if (!is_own(dir))
        return error_set(
            err, ERR_PERMISSION,
            "the cluster in %s runs on %s, and only its owner can reach it from here; log in there", dir,
            host);
    if (!link->may_use_proxy)
        return error_set(err, ERR_BUSY, "the cluster in %s runs on %s; give this command there", dir, host);
    if (is_own(bridge_dir) && cluster_dir_is_joined(bridge_dir))
        return true;
    if (nest_dir_is_nest(dir))
        return error_set(err, ERR_BUSY, "a command on %s is using the nest in %s; try again in a moment",
                         host, dir);
    return error_set(err, ERR_BUSY,
                     "the cluster in %s runs on %s, and does not listen for other hosts; work there, or "
                     "restart it there with `rota up --listen %s`",
                     dir, host, host);
}

enum dial_result other_host_dial(struct cluster_link *link, const char *host, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    int ends[2], status = 0;
    if (!check_reachable(link, host, err))
        return DIAL_REFUSED;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        error_fill_errno(err, "cannot make a socket");
        return DIAL_REFUSED;
    }
    link->link.fd = ends[0];
    /* In a session of its own, the bridge outlasts a Ctrl-C that the command handles. */
    struct spawn request = { (const char *[]){ program_helper_path(&arena, "rota-bridge"), link->dir, NULL },
                             SPAWN_FDS(ends[1], SPAWN_DEV_NULL, SPAWN_DEV_NULL), .close_other_fds = true,
                             .group = SPAWN_NEW_SESSION };
    pid_t bridge = spawn(&request, err);
    close(ends[1]);
    if (bridge > 0 && spawn_await(bridge, SPAWN_NO_TIMEOUT, &status) && !status)
        return DIAL_CONNECTED;
    blocking_link_close(&link->link);
    if (bridge < 0)
        return DIAL_REFUSED;
    error_fill(err, ERR_NO_CLUSTER,
               "the cluster in %s belongs to %s, whose controller cannot be reached from here; try there",
               link->dir, host);
    return DIAL_AWAY;
}
