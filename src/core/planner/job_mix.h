/* job_mix.h: counts the kinds of job that are waiting or were lately submitted. Placement keeps room for
 * them. */
#pragma once

#include "core/planner/demand.h"

struct job_mix;
/* A tally counts the jobs that ask for the same resources in the same partitions. */
struct tally;

struct common_job {
    const struct demand *demand;
    double weight; /* About the number of such jobs. */
};

struct common_jobs {
    VECTOR(struct common_job) jobs;
    uint64_t version; /* The version changes whenever the list does. */
};

struct job_mix *job_mix_new(struct inventory *inventory);
void job_mix_free(struct job_mix *mix); /* Every tally must have been released first. */

struct tally *job_mix_acquire(struct job_mix *mix, const struct shape *shape);
void job_mix_release(struct job_mix *mix, struct tally *tally);
/* A whole array is one submission. */
void job_mix_count_submission(struct job_mix *mix, struct tally *tally);
void job_mix_count_waiting(struct job_mix *mix, struct tally *tally, int64_t change);

/* Returns the commonest kinds of job. The list may lag by a few submissions. It is valid until the job_mix
 * or the inventory's layout changes. */
const struct common_jobs *job_mix_common_jobs(struct job_mix *mix);
