/* ending.h: keeps what DRMAA reports of a job that has ended, and says which of DRMAA's states a job is in.
 */
#pragma once

#include "model/job.h"

struct ending {
    int state;    /* DRMAA_PS_DONE or DRMAA_PS_FAILED. */
    int status;   /* The value that drmaa_wifexited and its kin read. */
    char usage[]; /* A line for each NAME=VALUE. */
};

/* Returns one of the DRMAA_PS_ states. */
int ending_state_of(const struct job *job);
/* Whether the attempt is over, as far as DRMAA's callers are concerned. */
bool ending_has_come(const struct job *job);
/* Returns how a job's last attempt ended. `previous` is the attempt before, or NULL. The caller frees the
 * result. */
struct ending *ending_of(const struct job *job, const struct job *previous);
/* Returns the ending of a job that the cluster no longer knows, as after a restore. */
struct ending *ending_of_lost_job(void);
