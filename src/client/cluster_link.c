#include "client/cluster_link.h"

#include "base/text.h"
#include "client/other_host.h"
#include "cluster/cluster_claim.h"
#include "cluster/cluster_dir.h"
#include "cluster/leader_mark.h"
#include "cluster/nest_dir.h"
#include "os/files.h"
#include "wire/unix_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHECK_INTERVAL_MS = 500
};

/* The link holds the folder of the sockets open, because that folder is removed even when the state folder
 * is only emptied. */
struct cluster_link cluster_link_open(const char *dir, bool may_use_proxy)
{
    AUTO_ARENA struct arena arena = { 0 };
    return (struct cluster_link){ .link.fd = -1,
                                  .dir = xstrdup(dir),
                                  .folder_fd = open(cluster_local_dir(&arena, dir), O_PATH | O_CLOEXEC),
                                  .may_use_proxy = may_use_proxy };
}

struct cluster_link cluster_link_copy(const struct cluster_link *link)
{
    return (struct cluster_link){ .link.fd = -1,
                                  .dir = xstrdup(link->dir),
                                  .folder_fd = fcntl(link->folder_fd, F_DUPFD_CLOEXEC, 0),
                                  .may_use_proxy = link->may_use_proxy };
}

void cluster_link_close(struct cluster_link *link)
{
    blocking_link_close(&link->link);
    fd_close(&link->folder_fd);
    free(link->dir);
    link->dir = NULL;
}

void cluster_link_explain_absence(const string_vector *dirs, const char *named, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    if (nest_dir_is_nest(dirs->items[0]))
        error_fill(err, ERR_NO_CLUSTER, "no cluster is running: %s", nest_dir_advice(&arena, dirs->items[0]));
    else
        error_fill(err, ERR_NO_CLUSTER, "no cluster is running in %s; start one with `rota up%s%s`",
                   text_join(&arena, dirs, " or "), named ? " --dir " : "", text_or(named, ""));
}

static bool is_same_folder(const struct cluster_link *link, struct arena *arena)
{
    struct stat held, present;
    return fstat(link->folder_fd, &held) == 0 && stat(cluster_local_dir(arena, link->dir), &present) == 0 &&
           held.st_dev == present.st_dev && held.st_ino == present.st_ino;
}

/* A request may carry the user's environment, so it is sent only to root's controller or to the user's
 * own. */
static bool check_owner(int fd, const char *dir, struct error *err)
{
    struct credentials server;
    if (!unix_socket_peer(fd, NULL, &server, err))
        return false;
    return server.uid == 0 || server.uid == geteuid() ||
           error_set(err, ERR_PERMISSION,
                     "the cluster in %s serves user %u alone; start your own with `rota up`", dir,
                     server.uid);
}

/* Connects to the controller, or else to the agent's proxy. errno keeps the result for the controller's
 * socket. */
static int connect_socket(struct cluster_link *link, struct arena *arena, struct error *err)
{
    const char *dir = link->dir;
    int fd = -1, cause = ECONNREFUSED;
    if (!link->may_use_proxy || !leader_mark_is_superseded(dir)) {
        fd = unix_socket_connect_now(cluster_socket_path(arena, dir), err);
        cause = fd < 0 ? errno : 0;
    }
    link->is_proxied = fd < 0 && cause == ECONNREFUSED && link->may_use_proxy;
    if (link->is_proxied)
        fd = unix_socket_connect_now(leader_mark_relay_path(arena, dir), err);
    errno = cause;
    return fd;
}

static enum dial_result explain_failure(const char *dir, int cause, struct arena *arena, struct error *err)
{
    if (cause == EACCES) {
        error_fill(err, ERR_PERMISSION, "the cluster in %s is not open to you; start your own with `rota up`",
                   dir);
        return DIAL_REFUSED;
    }
    bool is_away = cause == ECONNREFUSED || cause == EAGAIN;
    if (!is_away && cause != ENOENT && cause != ENOTDIR)
        return DIAL_REFUSED;
    if (!is_away || nest_dir_is_nest(dir))
        cluster_link_explain_absence(&(string_vector){ .items = &dir, .count = 1 }, NULL, err);
    else if (cause == EAGAIN)
        error_fill(err, ERR_NO_CLUSTER, "the controller in %s takes no connections; see its log there", dir);
    else
        error_fill(err, ERR_NO_CLUSTER, "the %s in %s is not running; start it with `rota up`",
                   access(cluster_credentials_path(arena, dir), F_OK) == 0 ? "agent" : "controller", dir);
    return is_away ? DIAL_AWAY : DIAL_DOWN;
}

enum dial_result cluster_link_dial(struct cluster_link *link, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    blocking_link_close(&link->link);
    if (cluster_dir_was_outlived(link->dir)) {
        error_fill(err, ERR_NO_CLUSTER,
                   "this job's cluster in %s has been removed or renamed; to use one that is there now, "
                   "unset " STAMP_VARIABLE,
                   link->dir);
        return DIAL_REFUSED;
    }
    AUTO_CLOSE int fd = connect_socket(link, &arena, err);
    int cause = errno;
    const char *host = fd < 0 ? cluster_other_host(&arena, link->dir) : NULL;
    if (host)
        return other_host_dial(link, host, err);
    /* The folder is checked after connecting, so that the socket which answered is known to be in the same
     * folder. */
    if (cause != EACCES && !is_same_folder(link, &arena)) {
        error_fill(err, ERR_NO_CLUSTER, "the cluster in %s has been removed", link->dir);
        return DIAL_GONE;
    }
    if (fd < 0)
        return explain_failure(link->dir, cause, &arena, err);
    if (!check_owner(fd, link->dir, err))
        return DIAL_REFUSED;
    link->link.fd = fd;
    fd = -1; /* NOLINT(clang-analyzer-deadcode.DeadStores): cleanup reads it. */
    return DIAL_CONNECTED;
}

void cluster_link_explain_silence(const struct cluster_link *link, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *daemon = link->is_proxied || cluster_dir_is_joined(link->dir) ? "agent" : "controller";
    struct credentials server = { 0 };
    unix_socket_peer(link->link.fd, NULL, &server, err);
    /* The kernel gives 0 for a process in another PID namespace. */
    const char *pid = server.pid ? arena_printf(&arena, "%d", server.pid) : "PID";
    error_fill(err, ERR_TIMEOUT,
               "the %s in %s runs but does not answer; see its log there. If it stays hung, restart it with "
               "`kill -9 %s` and `rota up`; running jobs go on",
               daemon, link->dir, pid);
}

bool cluster_link_is_superseded(const struct cluster_link *link)
{
    return link->may_use_proxy && !link->is_proxied && leader_mark_is_superseded(link->dir);
}

int cluster_link_check_interval_ms(const struct cluster_link *link)
{
    AUTO_ARENA struct arena arena = { 0 };
    bool has_proxy = link->may_use_proxy && !link->is_proxied &&
                     access(leader_mark_relay_path(&arena, link->dir), F_OK) == 0;
    return has_proxy ? CHECK_INTERVAL_MS : BLOCKING_LINK_NO_TIMEOUT;
}
