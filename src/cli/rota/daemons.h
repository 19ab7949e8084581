/* daemons.h: starts and stops the daemons of a cluster on this machine. */
#pragma once

#include "client/client.h"
#include "wire/trust_messages.h"

/* The options with which the cluster was last started. They are kept in the cluster's folder, for the next
 * `rota up`. */
struct up_settings {
    const char *dir;         /* An absolute path. */
    const char *config_path; /* An absolute path, or NULL. */
    const char *listen, *advertise;
    bool local_nodes, standby;
    /* This machine's node name, used if the configuration names no nodes. The name is kept even if the
     * host is renamed. */
    const char *node;
    /* The rest are the options that a joined node was given in `rota join`. */
    const char *cpus, *memory, *gres, *features;
    const char *notice, *grace, *end; /* `end` is in seconds since 1970. */
    bool transient;
};

/* Fills in each NULL member from the saved settings. An empty member becomes NULL, which is how a user
 * withdraws a setting. */
bool settings_load(struct arena *arena, struct up_settings *settings, struct error *err);
bool settings_save(struct arena *arena, const struct up_settings *settings, struct error *err);

/* Makes *path absolute without resolving symbolic links, so that an admin can later point a link at
 * another file. */
bool daemons_make_absolute(struct arena *arena, const char **path, struct error *err);
/* Both functions make *dir absolute, or set it to the default folder if it is NULL. The second also
 * creates the folder. */
bool daemons_locate(struct arena *arena, const char **dir, struct error *err);
bool daemons_prepare_folder(struct arena *arena, const char **dir, struct error *err);
const char *daemons_own_node_name(struct arena *arena);

/* Keeps other runs of `rota up` and `rota down` out of the folder until the descriptor is closed. */
int daemons_lock(const char *dir);
/* Starts the controller unless it is running, and connects to it. */
struct client *daemons_ensure_controller(struct arena *arena, const struct up_settings *settings,
                                         bool *started, struct error *err);
/* Starts the missing agents, and returns once all of this machine's agents are connected. Sets *nodes to
 * their nodes' names. */
bool daemons_ensure_agents(struct arena *arena, const struct up_settings *settings, struct client *client,
                           string_vector *nodes, struct error *err);
/* Returns the paths of the pid files in the folder, whether or not their daemons run. */
string_vector daemons_pid_paths(struct arena *arena, const char *dir);
/* Starts the agent of a joined node unless it is running. If `role` is given, the agent first joins the
 * cluster with the token in TOKEN_VARIABLE. */
bool daemons_ensure_joined_agent(struct arena *arena, const struct up_settings *settings, const char *role,
                                 struct error *err);
/* Like daemons_ensure_joined_agent, but the agent replaces this process. Returns only on failure. */
bool daemons_become_agent(struct arena *arena, const struct up_settings *settings, const char *role,
                          struct error *err);
/* If the client is connected to an agent or to a standby controller, returns that daemon's own status.
 * Otherwise returns NULL. */
const struct agent_status *daemons_ask_proxy(struct client *client, struct arena *arena, struct error *err);
/* Whether the controller in `dir` answers as a standby. */
bool daemons_controller_stands_by(struct arena *arena, const char *dir);
/* Fails, with the cure, if the daemon that serves commands in `dir` runs but does not answer. */
bool daemons_check_not_hung(struct arena *arena, const char *dir, struct error *err);
/* Waits for the end of daemons that have been asked to stop. */
bool daemons_await_all(struct arena *arena, const char *dir, struct error *err);
/* Sends the signal to a joined node's agent, unless the signal is 0, and waits for the agent to end. */
bool daemons_end_agent(struct arena *arena, const struct up_settings *settings, int signal,
                       struct error *err);
/* Stops only the controller, if it runs. Jobs keep running. */
bool daemons_stop_controller(struct arena *arena, const char *dir, struct error *err);
/* Whether jobs may be running, because the controller runs or was not shut down cleanly. */
bool daemons_left_behind(struct arena *arena, const char *dir);
/* Stops the agents, and waits for them and for the controller. The controller must have been asked to stop
 * already. */
bool daemons_stop(struct arena *arena, const char *dir, struct error *err);
