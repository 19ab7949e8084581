/* timeline.h: how much of one resource is taken at each moment. A zeroed timeline is empty. */
#pragma once

#include "base/duration.h"
#include "base/vector.h"

/* When a job with no time limit ends. */
#define NEVER_MS (1000 * DURATION_UNLIMITED)

/* From `from_ms` up to, but not including, `until_ms`. */
struct span {
    int64_t from_ms, until_ms;
};

struct level {
    int64_t from_ms;
    uint64_t taken;
};

struct timeline {
    VECTOR(struct level) levels; /* In order. Each holds until the next, and differs from the one before. */
};

struct span span_of(int64_t from_ms, int64_t length_s);

/* Takes `amount` for the span, or with `taken` false, gives back what was taken in just that way. */
void timeline_change(struct timeline *timeline, struct span span, uint64_t amount, bool taken);
/* The most that is taken at any moment of the span. */
uint64_t timeline_peak(const struct timeline *timeline, struct span span);
void timeline_free(struct timeline *timeline);
