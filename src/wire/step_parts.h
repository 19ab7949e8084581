/* step_parts.h: several steps that one srun launches together, as in `srun a : b`. Each is a step of its own
 * to the controller and to its shepherds. The steps have no node in common, and share one tree, one
 * numbering of ranks and one MPI world. */
#pragma once

#include "model/step_launch.h"
#include "wire/step_requests.h"

struct step_part {
    struct step_grant grant;
    struct step_launch
        launch; /* After the first part, the environment has only what differs from the first's. */
};

struct step_parts {
    VECTOR(struct step_part) parts; /* These are in the order of their ranks. */
};

/* The parts seen as one step. */
struct joined_step {
    /* The first part's ticket, with the nodes and addresses of all the parts. */
    struct step_ticket ticket;
    VECTOR(const struct step_ticket *) tickets;
    u32_vector part_of_node;
};

/* Adds a step's ticket after those that the joined step has. The joined step starts zeroed, and borrows the
 * ticket. */
void joined_step_add(struct arena *arena, struct joined_step *joined, const struct step_ticket *ticket);
/* Appends a part. The part borrows from the grant and the launch. */
void step_parts_add(struct arena *arena, struct step_parts *parts, const struct step_grant *grant,
                    const struct step_launch *launch);
/* Decodes and joins the parts' tickets. */
bool step_parts_join(struct arena *arena, const struct step_parts *parts, struct joined_step *joined,
                     struct error *err);
/* Returns a part's launch with its whole environment. */
struct step_launch step_parts_launch(struct arena *arena, const struct step_parts *parts, size_t index);

extern const struct record_type step_part_type, step_parts_type;
