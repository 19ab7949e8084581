/* internal.h: declares what the files of `rota nest` share. A nest has these processes:
 *
 *   rota nest ─┬─ COMMAND
 *              └─ supervisor ─┬─ controller
 *                             └─ srun, qrsh or pbsdsh ┈┈ rota nest --join ── supervisor ── agent */
#pragma once

#include "cli/common/command.h"
#include "cli/rota/daemons.h"
#include "cli/rota/nest/child_processes.h"
#include "cli/rota/nest/outer_job.h"

struct nest_request {
    const char *dir, *config_path, *listen, *grace;
    bool join, until_end_of_input;
    const char *name, *cpus, *memory, *gres, *features, *notice, *end; /* These options are for --join. */
};

struct nest {
    struct arena *arena;
    struct nest_request request;
    struct outer outer;
    uint32_t grace_s;
};

/* The supervisor of the whole nest, whose context is a struct nest. It reports that it is ready when every
 * node has joined, and ends by itself when every node has left. */
supervisor_body nest_supervise;
/* rota nest --join: makes a node of this host's part of the allocation, until this process is told to
 * stop. */
int nest_join(const struct invocation *cmd, struct nest *nest);

/* Claims the nest's folder for this process. The claim lasts while the process lives and keeps calling
 * nest_folder_renew. */
bool nest_folder_claim(struct arena *arena, const char *dir, struct error *err);
void nest_folder_renew(const char *dir);
/* Writes the nest's configuration file, and returns its path. Without `leases`, a node that is removed
 * loses its jobs at once. */
const char *nest_folder_configure(struct arena *arena, const char *dir, const char *users_config, bool leases,
                                  struct error *err);
/* A state folder on a network file system keeps its sockets and spools on the host's own disk. This
 * function removes that local part. */
void nest_folder_drop_local_part(struct arena *arena, const char *dir);
/* Stops the controller, and removes what the nest has on this host's own disk. */
void nest_folder_release(struct arena *arena, const char *dir);
