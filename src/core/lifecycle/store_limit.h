/* store_limit.h: keeping requeues and steps within MaxStoredBytesPerUser. Each adds a record to the store
 * without a submission, so the controller's check of submissions does not cover them. */
#pragma once

#include "core/lifecycle/state.h"

/* Returns how long a pending job must wait for its owner's allowance. A first attempt never waits, because it
 * was checked at submission. */
int64_t store_limit_wait_ms(const struct core *core, const struct live_job *job);
/* Fails if the user's allowance does not cover one more record of this size. */
bool store_limit_check(const struct core *core, uint32_t uid, uint64_t record_bytes, struct error *err);
