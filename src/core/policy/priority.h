/* priority.h: how urgent a job is. Everything is reckoned in time: a job stands in line as if it had arrived
 * later for its size, its user's past use and its nice value, and earlier for its QOS. Size and past use put
 * it back by a bounded time, so only so many jobs can overtake it. */
#pragma once

#include "core/policy/ledger.h"
#include "model/config/config.h"
#include "model/job.h"

/* What the job's own settings give it. At least 1, since 0 shows a job that is held. */
uint32_t priority_of(const struct job_spec *spec);
/* For a job that is expected to hold that part of its partition for that long. */
int64_t priority_size_delay_ms(const struct policy_config *policy, struct maybe predicted_s, double part);
/* For past use, less what the QOS gives. */
int64_t priority_user_delay_ms(const struct policy_config *policy, const struct user_usage *user_usage);
/* How far its own figure moves a job forward. */
int64_t priority_lead_ms(uint32_t own);
/* The figure that listings show, in which a point is a minute. Sets the start estimate's parts. */
uint32_t priority_shown(const struct policy_config *policy, uint32_t own, const struct user_usage *user_usage,
                        int64_t age_ms, int64_t size_delay_ms, struct start_estimate *estimate);
