#include "node/shepherd/logins.h"

#include "node/common/processes.h"
#include "node/confine/outsiders.h"
#include "os/files.h"
#include "os/log.h"
#include "wire/login_protocol.h"
#include "wire/unix_socket.h"

#include <sys/socket.h>
#include <unistd.h>

void logins_open(struct logins *logins, const struct job_place *place)
{
    if (!place->cluster->adopts_logins)
        return;
    const struct job *job = &place->launch->job;
    AUTO_FREE char *folder = xasprintf("%s/" LOGINS_FOLDER, place->spool->path);
    AUTO_FREE char *path = xasprintf("%s/%u.%" PRIu64 ".%u", folder, job->spec->uid, job->id, job->attempt);
    struct error err;
    if (folder_make(folder, 0700, &err) && (logins->fd = unix_socket_listen(path, 0600, &err)) >= 0)
        logins->path = xstrdup(path);
    else
        log_warning("job %" PRIu64 " can adopt no logins: %s", job->id, err.text);
}

struct pollfd logins_pollfd(const struct logins *logins)
{
    return (struct pollfd){ logins->path ? logins->fd : -1, POLLIN, 0 };
}

static const char *mark_of(const struct job_place *place, struct arena *arena)
{
    return spool_run_mark(arena, place->record_name, place->launch->desired.run);
}

static void write_answer(const struct job_place *place, struct buffer *answer)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct launch *launch = place->launch;
    const struct node_alloc *alloc = &launch->job.allocation->node_allocs.items[launch->alloc];
    struct variables variables = { &arena };
    variables_set_number(&variables, "SLURM_JOB_ID", launch->job.id);
    variables_put(&variables, mark_of(place, &arena));
    if (alloc->gpus.count)
        variables_set(&variables, "CUDA_VISIBLE_DEVICES", node_alloc_gpu_list(&arena, alloc));
    confine_name_gpus(place->confinement, &variables);
    if (place->private_folders.store)
        buffer_printf(answer, "%s\n", place->private_folders.namespace_path.text);
    for (const char **entry = variables_finish(&variables); *entry; entry++)
        buffer_printf(answer, "%s\n", *entry);
}

void logins_adopt_one(struct logins *logins, const struct job_place *place, bool is_frozen)
{
    AUTO_CLOSE int fd = accept4(logins->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    struct credentials peer;
    struct error err;
    /* A caller that has given up may be in another job by now. */
    if (fd < 0 || is_frozen || !unix_socket_peer(fd, NULL, &peer, &err) || peer.uid != 0 || !peer.pid ||
        recv(fd, &(char){ 0 }, 1, 0) == 0)
        return;
    logins->has_adopted = true;
    if (!outsiders_adopt(place->confinement, peer.pid, &err)) {
        log_warning("job %" PRIu64 " refused a login: %s", place->launch->job.id, err.text);
        return;
    }
    AUTO_BUFFER struct buffer answer = { 0 };
    write_answer(place, &answer);
    send(fd, answer.data, answer.size, MSG_NOSIGNAL);
}

/* On a node without cgroups, a login's processes are known by the job's mark in their environment. */
bool logins_end(struct logins *logins, const struct job_place *place)
{
    if (logins->path) {
        unlink(logins->path);
        fd_close(&logins->fd);
        free(logins->path);
        logins->path = NULL;
    }
    AUTO_ARENA struct arena arena = { 0 };
    logins->has_adopted = logins->has_adopted && (outsiders_kill(place->confinement) ||
                                                  processes_kill_strays(mark_of(place, &arena), 0));
    return logins->has_adopted;
}
