/* job_size.h: describes the size of one job, as quotas, bills and fair share count it. */
#pragma once

#include "model/job.h"
#include "model/node.h"
#include "model/quota.h"

struct job_size {
    uint64_t cpus, gpus, memory_bytes, nodes;
    int64_t limit_s;
    uint64_t share_thousandths; /* The job's shares of GPUs, which `gpus` leaves out. */
    /* The job's rate by TRESBillingWeights. If this is unset, its billing is its number of CPUs. */
    struct maybe billing_thousandths;
    /* The job's nodes are known, and `node_names` lists them. */
    bool is_placed;
    string_vector node_names;
    /* For a placed job, its GPUs of each kind, counted in thousandths. For any other job, the kinds that it
     * could get, without counts. */
    gres_vector gpu_kinds;
    /* These two are set only for a running job. `weight` is the part of its nodes that it holds, in CPUs. The
     * job adds to its user's fair-share usage at that rate, unless it has `billing_thousandths`. */
    uint64_t weight, usage_factor_millionths;
};

/* Adds one node of a placed job. The size borrows its texts from the other two arguments. `hardware` may be
 * NULL, and a NULL arena means the heap. */
void job_size_add_node(struct arena *arena, struct job_size *size, const struct node_alloc *alloc,
                       const struct hardware *hardware);
/* Returns the kind of GPU in the list that has this type and model. Adds the kind if there is none. */
struct gres *gpu_kinds_ensure(struct arena *arena, gres_vector *kinds, const struct gres *kind);
/* Returns the amount of a resource, in thousandths. If `type` is set, only GPUs of that type count, and a
 * job that is not placed counts all the GPUs that could turn out to be of that type. */
uint64_t job_size_thousandths(const struct job_size *size, enum tres_kind kind, const char *type);
/* Returns whether the choice of nodes could make job_size_thousandths smaller. */
bool job_size_may_shrink(const struct job_size *size, enum tres_kind kind, const char *type);
/* Returns the job's rate by a partition's TRESBillingWeights, which may be NULL. A job that is not placed is
 * billed for the dearest kind of GPU that it could get. `largest` is PriorityFlags=MAX_TRES. */
struct maybe job_size_billing(const struct job_size *size, const struct resources *asked, const char *weights,
                              bool largest);
