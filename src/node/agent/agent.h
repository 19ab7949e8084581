/* agent.h: a node's daemon. It keeps a link to the controller, and speaks there for the node's runs. */
#pragma once

#include "model/node.h"

struct agent_settings {
    const char *dir; /* Absolute. This process must have claimed its pid file there. */
    const char *node;
    struct hardware hardware; /* What is not 0 or empty takes the place of what is found. */
    const char *features;
    bool is_simulated; /* It stands in for a configured node, whose memory it is not expected to have. */
    bool has_token;    /* It can join anew if its certificate is not taken. */
    bool transient;    /* SIGTERM is notice, on which it leaves the cluster. So are the next two. */
    const char *notice_command;
    struct maybe end_ms;
    uint32_t grace_s;
};

enum agent_ending {
    AGENT_STOPPED,
    AGENT_INTERRUPTED, /* By a signal, so another may be about to take its place. */
    AGENT_FOLDER_GONE, /* A failure. Whatever is in the folder now is not its own. */
    AGENT_FAILED,
    AGENT_NOT_ADMITTED, /* A failure too: the controller refused its certificate from the start. */
};

/* Serves until it is told to quit. Its start is reported on *ready_fd, as in os/daemon.h; a failure is left
 * for the caller to report. */
enum agent_ending agent_serve(const struct agent_settings *settings, int *ready_fd, struct error *err);
