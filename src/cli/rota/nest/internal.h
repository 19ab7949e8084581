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
#include "cli/rota/nest/time_left.h"

struct nest_request {
    const char *dir, *config_path, *listen, *grace, *resubmit, *idle_time;
    bool join, until_end_of_input;
    const char *name, *cpus, *memory, *gres, *features, *notice, *end; /* These options are for --join. */
};

/* `rota nest` and its supervisor share this memory. */
struct nest_shared {
    bool has_command; /* The command runs. */
    bool has_shrunk;  /* A node has been given back. */
};

struct nest {
    struct arena *arena;
    struct nest_request request;
    struct outer outer;
    uint32_t grace_s, idle_s, resubmits;
    int64_t start_ms;
    string_vector next_request; /* With --resubmit, the command that asks for the next allocation. */
    volatile struct nest_shared *shared;
};

#define NEST_KEEPS_NODES UINT32_MAX /* The value of `idle_s` for --idle-time=never. */

struct time_left nest_time_left(const struct nest *nest);
/* Whether another allocation like this one would have a job to run. */
bool nest_has_work_left(const struct nest *nest);
/* Asks for that allocation, and returns the scheduler's answer. */
const char *nest_resubmit(const struct nest *nest, struct error *err);
/* Records that the command has succeeded in this attempt of the outer job. */
bool nest_record_command(const struct nest *nest, const string_vector *command, struct error *err);
/* Whether the folder's last command was the same, and succeeded in an earlier attempt of this outer job. */
bool nest_command_preceded_restart(const struct nest *nest, const string_vector *command);
/* Adds the variables that put rota's commands back on the PATH of a login shell. */
bool nest_serve_login_shells(const struct nest *nest, string_vector *environment, struct error *err);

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
/* Waits until no command is using the folder of a closed nest, and returns the descriptor of its lock. */
int nest_folder_lock(struct arena *arena, const char *dir);
/* Returns the --config that the folder's last nest had, or NULL. */
const char *nest_folder_users_config(struct arena *arena, const char *dir);
/* Records the nodes against which jobs are checked while the nest is closed. */
bool nest_folder_note_nodes(struct arena *arena, const char *dir, const node_vector *nodes,
                            struct error *err);
/* Writes the nest's configuration file, and returns its path. Without `leases`, a node that is removed
 * loses its jobs at once. */
const char *nest_folder_configure(struct arena *arena, const char *dir, const char *users_config, bool leases,
                                  struct error *err);
/* A state folder on a network file system keeps its sockets and spools on the host's own disk. This
 * function removes that local part. */
void nest_folder_drop_local_part(struct arena *arena, const char *dir);
/* Stops the controller, and removes what the nest has on this host's own disk. */
void nest_folder_release(struct arena *arena, const char *dir);
