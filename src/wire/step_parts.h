/* step_parts.h: several steps that one srun launches together, as in `srun a : b`. Each is a step of its own
 * to the controller and to its shepherds. The steps have no node in common, and share one tree, one
 * numbering of ranks and one MPI world. */
#pragma once

#include "model/step_launch.h"
#include "wire/step_requests.h"

struct step_part {
    struct step_grant grant;
    struct step_launch launch;
};

struct step_parts {
    VECTOR(struct step_part) parts; /* These are in the order of their ranks. */
};

extern const struct record_type step_part_type, step_parts_type;
