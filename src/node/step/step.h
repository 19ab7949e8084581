/* step.h: a step's shepherd, which is a fork of the job's shepherd and follows one step on one node.
 *
 * The job's shepherd sends it MSG_STEP_ADMISSION, MSG_STEP_SIGNAL, MSG_STEP_STOP, and a MSG_DESIRED_STATE
 * that says only whether the step is held back. The step's shepherd answers with one MSG_RUN_PROGRESS when
 * the step's processes are gone, and then stays until its clients have read everything and hung up. */
#pragma once

#include "node/exec/child.h"
#include "wire/step_requests.h"

struct step_start {
    const struct job_place *place;
    const struct step_ticket *ticket; /* The ticket that the first client presented. */
    uint32_t node;                    /* This node's index among the step's nodes. */
    bool is_held;
    int parent_fd, client_fd;
};

_Noreturn void step_become_shepherd(const struct step_start *start);
