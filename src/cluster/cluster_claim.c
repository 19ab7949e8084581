#include "cluster/cluster_claim.h"

#include "cluster/cluster_dir.h"
#include "os/daemon.h"
#include "os/file_identity.h"
#include "os/files.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *host_path(struct arena *arena, const char *dir)
{
    return arena_printf(arena, "%s/host", dir);
}

const char *cluster_other_host(struct arena *arena, const char *dir)
{
    char ours[HOST_NAME_MAX + 1] = "", theirs[HOST_NAME_MAX + 1] = "";
    if (readlink(host_path(arena, dir), theirs, sizeof theirs - 1) < 0)
        return NULL;
    gethostname(ours, sizeof ours - 1);
    return strcmp(ours, theirs) == 0 ? NULL : arena_strdup(arena, theirs);
}

const char *cluster_bridge_dir(struct arena *arena, const char *dir)
{
    return arena_printf(arena, "%s/bridge", dir);
}

/* Making a symbolic link is atomic on every file system, and it appears with its content. */
static bool claim_for_host(struct arena *arena, const char *dir, struct error *err)
{
    char ours[HOST_NAME_MAX + 1] = "";
    const char *path = host_path(arena, dir);
    gethostname(ours, sizeof ours - 1);
    if (symlink(ours, path) < 0 && errno != EEXIST)
        return error_errno(err, "cannot write %s", path);
    const char *other = cluster_other_host(arena, dir);
    return !other ||
           error_set(err, ERR_BUSY,
                     "the cluster in %s belongs to the host %s; run `rota down` there, or if that host is "
                     "gone for good, remove %s",
                     dir, other, path);
}

static bool is_own_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

/* A copy of a networked folder has the original's link to this machine's disk. A link back tells whose that
 * is. */
static bool is_anothers(struct arena *arena, const char *dir, const char *back_link)
{
    return !file_is_same(back_link, dir) &&
           file_is_same(cluster_local_dir(arena, back_link), cluster_local_dir(arena, dir));
}

static bool make_local_dir(struct arena *arena, const char *dir, bool networked, struct error *err)
{
    const char *local = cluster_local_dir(arena, dir);
    const char *back_link = arena_printf(arena, "%s/folder", local);
    if (!is_own_folder(local) || is_anothers(arena, dir, back_link)) {
        char *elsewhere = arena_printf(arena, "/var/tmp/rota-%u-XXXXXX", geteuid());
        unlink(local);
        if (networked ? !mkdtemp(elsewhere) || symlink(elsewhere, local) < 0 : mkdir(local, 0700) < 0)
            return error_errno(err, "cannot make %s", networked ? elsewhere : local);
    }
    if (networked && !file_is_same(back_link, dir) && (unlink(back_link), symlink(dir, back_link)) < 0)
        return error_errno(err, "cannot make %s", back_link);
    /* Every user must reach root's socket, and none may list what lies beside it. */
    return chmod(local, geteuid() == 0 ? 0711 : 0700) == 0 ||
           error_errno(err, "cannot set the mode of %s", local);
}

bool cluster_claim(const char *dir, const char *pid_path, bool *networked, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    *networked = folder_is_networked(dir);
    return (!*networked || claim_for_host(&arena, dir, err)) && daemon_claim_pid_file(pid_path, err) &&
           make_local_dir(&arena, dir, *networked, err);
}

void cluster_release(const char *dir)
{
    AUTO_ARENA struct arena arena = { 0 };
    unlink(cluster_socket_path(&arena, dir));
    unlink(host_path(&arena, dir));
}
