/* prediction.h: predicts how long a job will run, from its user's latest jobs. Predictions order the queues
 * and estimate start times. No job is ever stopped because of a prediction, and no dated backfill slot relies
 * on one. */
#pragma once

#include "model/account.h"

void prediction_learn(struct usage_record *record, struct past_run run);
/* Returns the predicted run time in seconds, which is never more than the limit. The result is unset until
 * one of the user's jobs has ended. */
struct maybe prediction_of(const struct usage_record *record, uint64_t cpus, int64_t limit_s);
/* Returns when a running job is expected to end. `latest_ms` is when the job must end. */
int64_t prediction_end_ms(int64_t start_ms, struct maybe predicted_s, int64_t latest_ms, int64_t now_ms);
