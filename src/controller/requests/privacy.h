/* privacy.h: what PrivateData hides from a caller. Every command and the web server read through the
 * controller, so these rules hold for them all.
 *
 * Operators see everything, and coordinators see the jobs and the use of their accounts. */
#pragma once

#include "controller/loop/peer.h"
#include "core/explain/waiting.h"
#include "model/account.h"

enum job_aspect {
    ASPECT_PRESENCE, /* That the job exists, and its state. */
    ASPECT_USE,      /* The job's measures and history, from which its owner's use could be added up. */
};

/* Returns whether any job is hidden in this respect. */
bool privacy_applies(const struct peer *peer, enum job_aspect aspect);
/* The account may be NULL. */
bool privacy_hides(const struct peer *peer, enum job_aspect aspect, uint32_t owner, const char *account);
bool privacy_hides_job(const struct peer *peer, enum job_aspect aspect, const struct job *job);
/* Fails if the job is hidden. With private jobs, the error is that for a job that does not exist. */
bool privacy_check_job(const struct peer *peer, enum job_aspect aspect, const struct job *job,
                       struct error *err);

/* Each of these removes what is hidden. */
void privacy_filter_jobs(const struct peer *peer, enum job_aspect aspect, job_vector *jobs);
void privacy_filter_waiting_facts(const struct peer *peer, struct waiting_facts *facts);
void privacy_filter_associations(const struct peer *peer, association_usage_vector *associations);
/* Returns a copy of the listed node's load, with the samples of only those GPUs that are held, and by jobs
 * whose use the caller may see. Without `is_wanted` it has none. Call this before privacy_mask_gpu_jobs. */
const struct machine_load *privacy_filter_gpu_samples(const struct peer *peer, const struct node *listed,
                                                      bool is_wanted, struct arena *arena);
/* A GPU must still show that it is taken, so the id of a hidden job becomes 0. */
void privacy_mask_gpu_jobs(const struct peer *peer, struct node *listed);
