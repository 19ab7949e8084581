/* step.h: a step's shepherd, which is a fork of its job's.
 *
 * Its parent passes it MSG_STEP_ADMISSION, MSG_STEP_SIGNAL, MSG_STEP_STOP, and a MSG_DESIRED_STATE that says
 * only whether the step is held back. It answers with one MSG_RUN_PROGRESS, when the step's processes are
 * gone, and then stays until its clients have read everything and hung up. */
#pragma once

#include "node/exec/child.h"
#include "wire/step_requests.h"

struct step_start {
    const struct job_place *place;
    const struct step_ticket *ticket; /* Of the first client. */
    uint32_t node;                    /* Among the step's. */
    bool is_held;
    int parent_fd, client_fd;
};

_Noreturn void step_become_shepherd(const struct step_start *start);
