/* priority.h: works out how urgent a job is.
 *
 * Every factor is expressed as time. A job is queued as if it had arrived later because of its size, its
 * user's past usage and its nice value, and earlier because of its QOS. The delays for size and past usage
 * are bounded, so only a limited number of jobs can overtake a job. */
#pragma once

#include "core/policy/ledger.h"
#include "model/config/config.h"
#include "model/job.h"

/* Returns the priority that the job's own settings give it. The result is at least 1, because listings use 0
 * for a held job. */
uint32_t priority_of(const struct job_spec *spec);
/* Returns the part of a predicted run time that counts in the order of jobs. */
int64_t priority_length_s(struct maybe predicted_s);
/* Returns the delay for a job that holds the fraction `part` of its partition. `length_s` comes
 * from priority_length_s. */
int64_t priority_size_delay_ms(const struct policy_config *policy, int64_t length_s, double part);
/* Returns the delay for the user's past usage, minus the advance that the QOS gives. */
int64_t priority_user_delay_ms(const struct policy_config *policy, const struct user_usage *user_usage);
/* Returns how much earlier a job counts as having arrived, given the result of priority_of. */
int64_t priority_lead_ms(uint32_t own);
/* Returns the priority that listings show, in which a point stands for a minute of waiting. Sets the
 * priority's parts in `estimate`. */
uint32_t priority_shown(const struct policy_config *policy, uint32_t own, const struct user_usage *user_usage,
                        int64_t age_ms, int64_t size_delay_ms, struct start_estimate *estimate);
