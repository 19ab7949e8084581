/* resizing.h: shrinking and growing running jobs.
 *
 * A job's size is the node allocations of its attempt. A resize leaves the job's request as it was, so a
 * later attempt starts from the original size. To grow, the owner submits a request to grow, which waits in
 * the queue as a job of its own. */
#pragma once

#include "core/lifecycle/state.h"

/* Returns whether the update asks a running job to change size. */
bool resizing_is_asked(const struct live_job *job, const struct job_changes *changes);
/* Gives back nodes or CPUs as the update asks. With `only_check`, it changes nothing. */
bool resizing_shrink(struct core *core, struct live_job *job, const struct job_changes *changes,
                     bool only_check, struct error *err);
/* Takes one node, which must not be the first, from a running job. The job holds the node until its processes
 * there have gone. */
void resizing_give_back_node(struct core *core, struct live_job *job, size_t alloc);
/* Removes a released node allocation from the attempt, if the job gave that node back and is still running.
 * Returns whether it did so. */
bool resizing_drop_if_given_back(struct core *core, struct live_job *job, size_t alloc);
/* Checks a request to grow, and copies the owner, partition, account, QOS, reservation and remaining time
 * from the running job. The spec then points into that job. */
bool resizing_admit_growth(struct core *core, const struct caller *caller, struct job_spec *spec,
                           struct error *err);
/* Adds the allocation that the request was given to the running job, and ends the request. */
void resizing_grow(struct core *core, struct live_job *request, const struct allocation *given);
