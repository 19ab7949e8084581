/* job_details.h: gathering what the core and the store know of one attempt.
 *
 * Every request in this folder goes the same way. First the job's details are gathered here. Then
 * node_query.h asks the job's nodes whatever only they know. The reply is made when the nodes have answered,
 * or have taken too long. */
#pragma once

#include "controller/loop/peer.h"

struct job_details {
    struct job job;
    job_vector earlier; /* The job's last few attempts before this one. The oldest is first. */
    step_vector steps;  /* The steps of this attempt that have ended. */
    job_vector related; /* The ended jobs that have made a dependency of this job fail. */
    u32_vector groups;
    series_vector series; /* The usage over time of the runs that have ended. */
};

extern const struct record_type job_details_type;

enum job_details_part {
    JOB_DETAILS_EARLIER = 1 << 0,
    JOB_DETAILS_STEPS = 1 << 1,
    JOB_DETAILS_RELATED = 1 << 2,
    JOB_DETAILS_GROUPS = 1 << 3,
    JOB_DETAILS_SERIES = 1 << 4,
};

struct job_details_plan {
    const struct record_type *request_type;
    unsigned parts; /* The parts to gather, as a set of enum job_details_part. */
    /* This is not called if there is no such job, or if the peer has gone. The arguments last only until it
     * returns. */
    void (*proceed)(struct peer *peer, const void *request, const struct job_details *details);
};

void job_details_gather(struct peer *peer, const struct job_details_plan *plan, const void *request,
                        struct run_id run);
