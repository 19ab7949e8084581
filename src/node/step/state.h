/* state.h: the state of a step's shepherd, which step.c and messages.c share. */
#pragma once

#include "node/exec/deadlines.h"
#include "node/step/tasks.h"

enum phase {
    PHASE_WAITING, /* The step waits for its launch, or for its job to be allowed to run. */
    PHASE_RUNNING,
    PHASE_CHECKING_SHUTDOWN, /* The tasks have ended, perhaps because their node is being shut down. */
    PHASE_KILLING,           /* The tasks have ended, and what they left is being killed. */
    PHASE_LINGERING,
};

/* The struct lasts as long as the process, so nothing in it is freed. */
struct step {
    struct arena arena;
    enum phase phase;
    struct tasks tasks;
    int child_fd;
    struct polled_link parent;
    struct clients clients;
    bool had_launcher, has_unread, has_sent_end;
    const struct step_launch *launch;
    struct pipes *pipes;
    struct deadlines deadlines;
    /* The stop comes from the job, the time limit or a node's loss, and not from a client's own request. */
    bool has_external_stop;
    struct shutdown_watch shutdown;
    struct maybe killed_ms;
    struct maybe earliest_end_ms; /* Set when the step is stopped because a node is going away. */
    struct run_exit exit;
};

/* step.c */
void step_start_if_ready(struct step *step);
void step_signal(const struct step *step, int signal);
/* Tells the clients of a stop that they did not ask for. */
void step_announce_stop(struct step *step, enum stop_cause cause);
void step_set_limit(struct step *step, struct maybe limit_s);
void step_show_message(struct step *step, const char *message);
void step_fail(struct step *step, const struct error *cause);

/* messages.c */
void messages_admit(struct step *step, int fd, bool attach_only); /* Takes `fd`. */
void messages_read_clients(struct step *step);
void messages_read_parent(struct step *step);
