/* step_ends.h: the ends of a job's steps, which its shepherd keeps until the controller has them. */
#pragma once

#include "node/common/spool.h"
#include "wire/polled_link.h"

/* Set `agent`, and leave the rest zeroed. */
struct step_ends {
    struct polled_link *agent;
    VECTOR(struct run_progress *) slots; /* As in the spool. NULL for an empty one. */
};

/* Writes it to the spool, and tells the agent. */
void step_ends_add(struct step_ends *ends, const struct run_progress *end);
/* For a new agent. */
void step_ends_repeat(const struct step_ends *ends);
void step_ends_forget(struct step_ends *ends, struct run_id step);
void step_ends_free(struct step_ends *ends);
