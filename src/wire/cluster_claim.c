#include "wire/cluster_claim.h"

#include "os/daemon.h"
#include "os/files.h"
#include "wire/cluster_dir.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *host_path(struct arena *arena, const char *dir)
{
    return arena_printf(arena, "%s/host", dir);
}

/* Making a symbolic link is atomic on every file system, and it appears with its content. */
static bool claim_for_host(struct arena *arena, const char *dir, struct error *err)
{
    char ours[HOST_NAME_MAX + 1] = "", theirs[HOST_NAME_MAX + 1] = "";
    const char *path = host_path(arena, dir);
    gethostname(ours, sizeof ours - 1);
    if (symlink(ours, path) == 0)
        return true;
    if (errno != EEXIST || readlink(path, theirs, sizeof theirs - 1) < 0)
        return error_errno(err, "cannot write %s", path);
    return strcmp(ours, theirs) == 0 ||
           error_set(err, ERR_BUSY,
                     "the cluster in %s belongs to the host %s; run `rota down` there, or if that host is "
                     "gone for good, remove %s",
                     dir, theirs, path);
}

static bool is_own_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

static bool make_local_dir(struct arena *arena, const char *dir, bool networked, struct error *err)
{
    const char *local = cluster_local_dir(arena, dir);
    if (!is_own_folder(local)) {
        char *elsewhere = arena_printf(arena, "/var/tmp/rota-%u-XXXXXX", geteuid());
        unlink(local);
        if (networked ? !mkdtemp(elsewhere) || symlink(elsewhere, local) < 0 : mkdir(local, 0700) < 0)
            return error_errno(err, "cannot make %s", networked ? elsewhere : local);
    }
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
