/* agent.h: the agent is a node's daemon. It keeps a link to the controller, hands runs to shepherds, and
 * reports their ends. */
#pragma once

#include "model/node.h"

struct agent_settings {
    const char *dir; /* An absolute path. This process must have claimed its pid file in that folder. */
    const char *node;
    struct hardware hardware; /* Each member that is not 0 or empty replaces what the agent finds. */
    const char *features;
    /* The agent stands in for a configured node, and is not expected to have that node's memory. */
    bool is_simulated;
    bool has_token; /* The agent can join anew if the controller refuses its certificate. */
    /* A transient node treats SIGTERM as notice, and then leaves the cluster. Notice also comes when
     * `notice_command` succeeds, and shortly before `end_ms`. */
    bool transient;
    const char *notice_command;
    struct maybe end_ms;
    uint32_t grace_s;
};

enum agent_ending {
    AGENT_STOPPED,
    AGENT_INTERRUPTED, /* A signal stopped the agent, so another agent may be about to replace it. */
    AGENT_FOLDER_GONE, /* A failure: the folder was removed, and whatever is there now is not this agent's. */
    AGENT_FAILED,
    AGENT_NOT_ADMITTED, /* A failure: the controller refused the agent's certificate from the start. */
};

/* Serves until the agent is told to quit. A successful start is reported on *ready_fd, as os/daemon.h
 * describes. The caller must report a failure. */
enum agent_ending agent_serve(const struct agent_settings *settings, int *ready_fd, struct error *err);
