/* prediction.h: how long a job will take, going by its user's last jobs. It orders jobs and dates their
 * starts. Nothing is ever ended, or backfilled, on its word. */
#pragma once

#include "model/account.h"

void prediction_learn(struct usage_record *record, struct past_run run);
/* Never more than the limit. Unset until a job of the user's has ended. */
struct maybe prediction_of(const struct usage_record *record, uint64_t cpus, int64_t limit_s);
/* When a running job is expected to end, given what was predicted for it and when it must. */
int64_t prediction_end_ms(int64_t start_ms, struct maybe predicted_s, int64_t latest_ms, int64_t now_ms);
