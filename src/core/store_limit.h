/* store_limit.h: how the core learns that a user has reached MaxStoredBytesPerUser. The controller counts the
 * bytes. The core asks before it lets a job run again or make another step, since each adds a record to the
 * store. */
#pragma once

#include "core/core.h"

struct store_limit {
    /* Returns how long the user must wait before a record of this size fits the limit. 0: it fits now. */
    int64_t (*wait_ms)(void *context, uint32_t uid, uint64_t record_bytes);
    void *context;
};

/* A core that has not been given a limit applies none. */
void core_set_store_limit(struct core *core, struct store_limit limit);
