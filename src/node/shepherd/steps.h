/* steps.h: a job's shepherd's hold on the shepherds of the job's steps, which are its children. */
#pragma once

#include "node/exec/child.h"
#include "node/shepherd/step_ends.h"
#include "wire/tree_messages.h"

struct step_child {
    struct run_id id;
    pid_t pid; /* 0 once reaped. */
    struct polled_link link;
    bool has_reported;
};

/* Fill in the first group, and leave the rest zeroed. */
struct steps {
    const struct job_place *place;
    struct step_ends *ends;
    bool is_held;

    VECTOR(struct step_child) children;
    struct buffer used_ids; /* A bit for each, so that no ticket starts a step twice or after its stop. */
    bool is_closed;
    struct maybe disconnect_at_ms, clean_up_at_ms;
};

/* Starts the step's shepherd, or hands it a copy of the connection. */
void steps_admit(struct steps *steps, const struct step_admission *admission, int fd);
/* While they are held, steps are frozen and no task starts. */
void steps_hold(struct steps *steps, bool is_held);
/* An unset `step` means all of them. */
void step_children_signal(struct steps *steps, struct maybe step, uint32_t signal);
/* Its end is reported even if it never came here. */
void steps_stop_one(struct steps *steps, const struct desired_state *desired);
/* No more are admitted after this. */
void steps_stop_all(struct steps *steps, enum stop_cause cause, bool at_once);

/* Appends what to poll for. Pass the first of those to steps_pump, with no other call between the two. */
void steps_watch(const struct steps *steps, watch_vector *watched);
void steps_pump(struct steps *steps, const struct pollfd *polled);
/* False if the child that has ended was no step's shepherd. */
bool steps_note_exit(struct steps *steps, pid_t child);
/* Does what is due, and returns when to call it again. */
struct maybe steps_advance(struct steps *steps);
bool steps_remain(const struct steps *steps);
void steps_free(struct steps *steps);
