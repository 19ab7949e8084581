/* daemons.h: starting and stopping the daemons of a cluster on this machine. */
#pragma once

#include "client/client.h"
#include "wire/trust_messages.h"

/* How the cluster was last started. It is kept in its folder, for the next `rota up`. */
struct up_settings {
    const char *dir;         /* Absolute. */
    const char *config_path; /* Absolute, or NULL. */
    const char *listen, *advertise;
    bool local_nodes, standby;
    const char *node; /* This machine's name, where the file names no nodes. It outlasts a new host name. */
    /* For a node that has joined, as they were given to `rota join`. */
    const char *cpus, *memory, *gres, *features;
    const char *notice, *grace, *end; /* The last in seconds since 1970. */
    bool transient;
};

/* Fills in what is NULL. What is empty becomes NULL, which is how a setting is withdrawn. */
bool settings_load(struct arena *arena, struct up_settings *settings, struct error *err);
bool settings_save(struct arena *arena, const struct up_settings *settings, struct error *err);

/* Without following a last link, so that the admin can point that at another file. */
bool daemons_make_absolute(struct arena *arena, const char **path, struct error *err);
/* Makes *dir absolute, or the usual place if it is NULL. The second also makes the folder. */
bool daemons_locate(struct arena *arena, const char **dir, struct error *err);
bool daemons_prepare_folder(struct arena *arena, const char **dir, struct error *err);
const char *daemons_own_node_name(struct arena *arena);

/* Keeps other runs of `rota up` and `rota down` out of the folder until the descriptor is closed. */
int daemons_lock(const char *dir);
/* Starts the controller unless it is running, and connects. */
struct client *daemons_ensure_controller(struct arena *arena, const struct up_settings *settings,
                                         bool *started, struct error *err);
/* Starts the missing agents, and returns once all of this machine's are connected. Adds their names. */
bool daemons_ensure_agents(struct arena *arena, const struct up_settings *settings, struct client *client,
                           string_vector *nodes, struct error *err);
/* The pid files that are in the folder, whether or not their daemons run. */
string_vector daemons_pid_paths(struct arena *arena, const char *dir);
/* Starts the agent of a joined node unless it is running. With a `role` it first joins, by TOKEN_VARIABLE. */
bool daemons_ensure_joined_agent(struct arena *arena, const struct up_settings *settings, const char *role,
                                 struct error *err);
/* The same, in place of this process. It returns only on failure. */
bool daemons_become_agent(struct arena *arena, const struct up_settings *settings, const char *role,
                          struct error *err);
/* What the agent of a joined node, or a controller that does not lead, says of itself. Otherwise NULL. */
const struct agent_status *daemons_ask_relay(struct client *client, struct arena *arena, struct error *err);
/* Whether the controller in `dir` answers as one that does not lead. */
bool daemons_controller_stands_by(struct arena *arena, const char *dir);
/* Fails, with the cure, if the daemon that serves commands in `dir` runs but does not answer. */
bool daemons_check_not_hung(struct arena *arena, const char *dir, struct error *err);
/* Waits for daemons that have been asked to go. */
bool daemons_await_all(struct arena *arena, const char *dir, struct error *err);
/* Sends a joined node's agent the signal, unless that is 0, and waits for it to go. */
bool daemons_end_agent(struct arena *arena, const struct up_settings *settings, int signal,
                       struct error *err);
/* Ends the controller alone, if it runs. Jobs go on. */
bool daemons_stop_controller(struct arena *arena, const char *dir, struct error *err);
/* Whether the controller runs, or was not shut down in good order, so that jobs may be running. */
bool daemons_left_behind(struct arena *arena, const char *dir);
/* Ends the agents, and waits for them and for the controller, which has been asked to go. */
bool daemons_stop(struct arena *arena, const char *dir, struct error *err);
