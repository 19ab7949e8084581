/* timeline.h: records how much of one resource is taken at each moment. A zeroed timeline is empty. */
#pragma once

#include "base/duration.h"
#include "base/vector.h"

/* A job with no time limit counts as ending at this time. */
#define NEVER_MS (1000 * DURATION_UNLIMITED)

/* A span runs from `from_ms` up to, but not including, `until_ms`. */
struct span {
    int64_t from_ms, until_ms;
};

struct level {
    int64_t from_ms;
    uint64_t taken;
};

struct timeline {
    /* The levels are in order of time. Each level holds until the next begins, and differs from the level
     * before it. */
    VECTOR(struct level) levels;
};

struct span span_of(int64_t from_ms, int64_t length_s);

/* Takes `amount` for the span. If `taken` is false, gives back an amount that was taken for exactly that
 * span. */
void timeline_change(struct timeline *timeline, struct span span, uint64_t amount, bool taken);
/* Returns the most that is taken at any moment of the span. */
uint64_t timeline_peak(const struct timeline *timeline, struct span span);
void timeline_free(struct timeline *timeline);
