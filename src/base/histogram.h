/* histogram.h: how a figure is spread, in fixed room. A zeroed histogram is empty. */
#pragma once

#include <stdint.h>

struct histogram {
    uint64_t count, sum, last, most;
    uint64_t buckets[496]; /* Eight to each doubling. */
};

void histogram_add(struct histogram *histogram, uint64_t value);
/* What this share of the values did not exceed. It is at most an eighth too high. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent);
