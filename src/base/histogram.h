/* histogram.h: the distribution of a measured value, kept in a fixed amount of memory. A zeroed histogram is
 * empty. */
#pragma once

#include <stdint.h>

struct histogram {
    uint64_t count, sum, last, max;
    uint64_t buckets[496]; /* Eight buckets cover each doubling of the value. */
};

void histogram_add(struct histogram *histogram, uint64_t value);
/* Returns a value that `percent` per cent of the values did not exceed. The result is at most an eighth too
 * high. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent);
