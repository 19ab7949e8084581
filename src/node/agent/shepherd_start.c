#include "node/agent/shepherd_start.h"

#include "os/files.h"
#include "os/spawn.h"

#include <sys/socket.h>

int shepherd_start(const char *program, const struct spool *spool, const char *record_name, pid_t *pid,
                   struct error *err)
{
    AUTO_CLOSE int record_fd = spool_record_open(spool, record_name, err);
    int ends[2];
    if (record_fd < 0)
        return -1;
    if (!spool_record_lock(record_fd) || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        error_fill_errno(err, "cannot prepare for a shepherd in %s", spool->path);
        return -1;
    }
    const char *words[] = { program, spool->cluster_dir, spool->node, record_name, NULL };
    *pid = spawn(
        &(struct spawn){ words, SPAWN_FDS(SPAWN_DEV_NULL, SPAWN_DEV_NULL, SPAWN_INHERIT, ends[1], record_fd),
                         .group = SPAWN_NEW_SESSION },
        err);
    if (*pid < 0)
        fd_close(&ends[0]);
    fd_close(&ends[1]);
    return ends[0];
}
