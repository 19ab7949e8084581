/* cluster_dir.h: where a cluster keeps its state, and the names of what is in there. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>

#define CLUSTER_SYSTEM_DIR "/var/lib/rota"

/* Carries a token to `rota join`, and from there to the agent. */
#define TOKEN_VARIABLE "ROTA_TOKEN"

/* Tells a job's commands which folder ROTA_DIR named when the job began. */
#define STAMP_VARIABLE "ROTA_DIR_STAMP"

/* Where `rota up` puts a cluster: ROTA_DIR, else the system's folder for root, else the user's own. */
const char *cluster_dir_default(struct arena *arena);
/* Where commands look, in order. */
string_vector cluster_dir_candidates(struct arena *arena);

const char *cluster_store_path(struct arena *arena, const char *dir); /* Where it is SQLite. */
const char *cluster_socket_path(struct arena *arena, const char *dir);
const char *cluster_controller_pid_path(struct arena *arena, const char *dir);
const char *cluster_agent_pid_path(struct arena *arena, const char *dir, const char *node);
/* These two exist only on a node that has joined: its key with its certificate, and the addresses to dial.
 * The second outlasts a removal. */
const char *cluster_credentials_path(struct arena *arena, const char *dir);
const char *cluster_controllers_path(struct arena *arena, const char *dir);
bool cluster_dir_is_joined(const char *dir);
/* Where there are several controllers, each host has such files in this folder, with which to reach the
 * leader. */
const char *cluster_controller_host_dir(struct arena *arena, const char *dir);
/* The folder for sockets and spools. Where `dir` is on a network, it is a link to this machine's own disk. */
const char *cluster_local_dir(struct arena *arena, const char *dir);

const char *cluster_dir_stamp(struct arena *arena, const char *dir);
/* Whether this process belongs to a job whose cluster was in `dir`, in a folder that has since been removed.
 */
bool cluster_dir_was_outlived(const char *dir);
