/* steps.h: how a job's shepherd starts, signals and stops the shepherds of the job's steps, which are its
 * children. */
#pragma once

#include "node/exec/child.h"
#include "node/shepherd/step_ends.h"
#include "wire/tree_messages.h"

struct step_child {
    struct run_id id;
    pid_t pid; /* 0 once the step's shepherd has been reaped. */
    struct polled_link link;
    bool has_reported;
};

/* Fill in the first group of members, and leave the rest zeroed. */
struct steps {
    const struct job_place *place;
    struct step_ends *ends;
    bool is_held;

    VECTOR(struct step_child) children;
    /* One bit for each step's id, so that no ticket can start a step twice or after its stop. */
    struct buffer used_ids;
    bool is_closed;
    struct maybe disconnect_at_ms, clean_up_at_ms;
};

/* Starts the step's shepherd with the connection, or passes a copy of the connection to a shepherd that
 * already runs. */
void steps_admit(struct steps *steps, const struct step_admission *admission, int fd);
/* While the steps are held, their processes are frozen and no task starts. */
void steps_hold(struct steps *steps, bool is_held);
/* An unset `step` means every step. */
void step_children_signal(struct steps *steps, struct maybe step, uint32_t signal);
/* Stops one step. The step's end is reported even if the step never reached this node. */
void steps_stop_one(struct steps *steps, const struct desired_state *desired);
/* Stops every step. No new step is admitted afterwards. */
void steps_stop_all(struct steps *steps, enum stop_cause cause, bool at_once);

/* Appends the descriptors to poll. Pass the first appended entry to steps_pump, with no other call on the
 * steps between the two. */
void steps_watch(const struct steps *steps, pollfd_vector *watched);
void steps_pump(struct steps *steps, const struct pollfd *polled);
/* Returns false if the child that has ended was not a step's shepherd. */
bool steps_note_exit(struct steps *steps, pid_t child);
/* Does whatever is due, and returns when to call again. */
struct maybe steps_advance(struct steps *steps);
bool steps_remain(const struct steps *steps);
void steps_free(struct steps *steps);
/* Passes a message or a new time limit on to the step that it names. */
void steps_pass_on(struct steps *steps, const struct run_signal *request);
