/* state.h: what the parts of a step's shepherd share. */
#pragma once

#include "node/exec/deadlines.h"
#include "node/step/tasks.h"

enum phase {
    PHASE_WAITING, /* For the launch, or for the job to be let run. */
    PHASE_RUNNING,
    PHASE_CHECKING_SHUTDOWN, /* The tasks have ended, perhaps because their node is being shut down. */
    PHASE_KILLING,           /* The tasks have ended, and what they left is being killed. */
    PHASE_LINGERING,
};

/* It lasts as long as the process, so nothing in it is freed. */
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
    bool has_external_stop; /* By its job or its time limit, rather than by a client. */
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
void step_fail(struct step *step, const struct error *cause);

/* messages.c */
void messages_admit(struct step *step, int fd, bool attach_only); /* Takes `fd`. */
void messages_read_clients(struct step *step);
void messages_read_parent(struct step *step);
