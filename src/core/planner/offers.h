/* offers.h: picks the nodes for a job from what each could give it. */
#pragma once

#include "core/planner/capacity.h"

/* An offer is a host that could run part of the job, with the most tasks and GPUs that it could take. */
struct offer {
    struct host *host;
    struct amounts capacity;
    uint32_t tasks, gpus;
    size_t rank;           /* Of two equally large offers, the one with the lower rank is taken. */
    bool is_low_on_memory; /* The job reserves no memory, and would find little free on this host. */
};

typedef VECTOR(struct offer) offer_vector;

/* Keeps the offers of the required nodes, which come first, and then the largest of the others. It keeps as
 * few as cover the demand, but at least `wanted_nodes` if there are so many. Returns false if they do not
 * cover the demand. */
bool offers_choose(const struct demand *demand, offer_vector *offers);
