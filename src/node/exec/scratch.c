#include "node/exec/scratch.h"

#include "model/qsub_slots.h"
#include "node/common/processes.h"
#include "node/exec/owner.h"
#include "os/files.h"
#include "os/inherited_fds.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    REMOVAL_TIMEOUT_MS = 60000,
    MAX_OPEN_FOLDERS = 32,
};

static char *host_file_of(const char *folder)
{
    return xasprintf("%s.hosts", folder);
}

struct scratch scratch_name(const struct job *job)
{
    const struct qsub_spec *qsub = job->spec->qsub;
    if (!qsub)
        return (struct scratch){ 0 };
    uint64_t salt = 0;
    if (getrandom(&salt, sizeof salt, GRND_NONBLOCK) < 0)
        salt = (uint64_t)job->allocation->start_ms;
    char *folder = xasprintf("/tmp/rota.%" PRIu64 ".%" PRId64 ".%012" PRIx64, job_family(job),
                             maybe_or(job->task, 1), salt >> 16);
    bool has_hosts = qsub->dialect == DIALECT_PBS || qsub->parallel_environment;
    return (struct scratch){ folder, has_hosts ? host_file_of(folder) : NULL };
}

bool scratch_make(const struct scratch *scratch, const struct job *job, struct error *err)
{
    if (scratch->folder && mkdir(scratch->folder, 0700) < 0)
        return error_errno(err, "cannot make the job's TMPDIR %s", scratch->folder);
    if (!scratch->host_file)
        return true;
    AUTO_BUFFER struct buffer hosts = { 0 };
    qsub_format_hosts(job, &hosts);
    AUTO_CLOSE int fd = open(scratch->host_file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    return (fd >= 0 && fd_write_all(fd, hosts.data, hosts.size)) ||
           error_errno(err, "cannot write the job's host file %s", scratch->host_file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

/* The removal runs as the owner, because the owner could replace any folder inside with a link during the
 * walk. */
static pid_t start_removal(const char *folder, const struct job_spec *spec)
{
    pid_t child = fork();
    if (child == 0) {
        setpgid(0, 0);
        inherited_fds_close_from(STDERR_FILENO + 1);
        if (owner_become(spec, &(struct job_context){ 0 }, &(struct error){ 0 }))
            nftw(folder, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
        _exit(0);
    }
    return child;
}

void scratch_remove(struct scratch *scratch, const struct job_spec *spec)
{
    if (scratch->host_file)
        unlink(scratch->host_file);
    if (scratch->folder && rmdir(scratch->folder) < 0 && errno == ENOTEMPTY) {
        pid_t remover = start_removal(scratch->folder, spec);
        if (remover > 0)
            processes_await(remover, REMOVAL_TIMEOUT_MS, 0);
    }
    free(scratch->folder);
    free(scratch->host_file);
    *scratch = (struct scratch){ 0 };
}

void scratch_remove_abandoned(const char *folder, uint32_t uid, uint32_t gid)
{
    AUTO_FREE char *host_file = host_file_of(folder);
    unlink(host_file);
    start_removal(folder, &(struct job_spec){ .uid = uid, .gid = gid });
}
