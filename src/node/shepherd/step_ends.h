/* step_ends.h: keeps the reports of a job's ended steps until the controller has acknowledged them. */
#pragma once

#include "node/common/spool.h"
#include "wire/polled_link.h"

/* Set `agent`, and leave the other members zeroed. */
struct step_ends {
    struct polled_link *agent;
    VECTOR(struct run_progress *) slots; /* These mirror the spool's slots. An empty slot is NULL. */
};

/* Writes a step's end to the spool, and sends it to the agent. */
void step_ends_add(struct step_ends *ends, const struct run_progress *end);
/* Sends every unacknowledged end again, for an agent that has just started. */
void step_ends_repeat(const struct step_ends *ends);
void step_ends_forget(struct step_ends *ends, struct run_id step);
void step_ends_free(struct step_ends *ends);
