/* parts.h: what the parts of a nest share.
 *
 *   rota nest ─┬─ COMMAND
 *              └─ supervisor ─┬─ controller
 *                         └─ srun, qrsh or pbsdsh ┈┈ rota nest --join ── supervisor ── agent
 */
#pragma once

#include "cli/common/command.h"
#include "cli/rota/daemons.h"
#include "cli/rota/nest/child_processes.h"
#include "cli/rota/nest/outer_job.h"

struct nest_request {
    const char *dir, *config_path, *listen, *grace;
    bool join, until_end_of_input;
    const char *name, *cpus, *memory, *gres, *features, *notice, *end; /* For --join. */
};

struct nest {
    struct arena *arena;
    struct nest_request request;
    struct outer outer;
    uint32_t grace_s;
};

/* The supervisor of the whole cluster. Its context is a nest. It is ready when every node has joined, and
 * ends by itself when they have all left. */
supervisor_body nest_supervise;
/* rota nest --join: makes this process's share of the allocation a node, until it is told to go. */
int nest_join(const struct invocation *cmd, struct nest *nest);

/* Makes the nest's folder this process's, for as long as it lives and calls nest_folder_renew. */
bool nest_folder_claim(struct arena *arena, const char *dir, struct error *err);
void nest_folder_renew(const char *dir);
/* Writes the nest's configuration, and gives its path. Without leases, a node that is removed loses its jobs
 * at once. */
const char *nest_folder_configure(struct arena *arena, const char *dir, const char *users_config, bool leases,
                                  struct error *err);
/* A folder on a network has its sockets and spools on the host's own disk. */
void nest_folder_drop_local_part(struct arena *arena, const char *dir);
/* Stops the controller, and leaves nothing on this host. */
void nest_folder_release(struct arena *arena, const char *dir);
