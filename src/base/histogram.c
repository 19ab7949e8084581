#include "base/histogram.h"

#include "base/number.h"

/* A value is shifted right until four bits are left. The shift and those four bits choose its bucket. */
void histogram_add(struct histogram *histogram, uint64_t value)
{
    unsigned shift = 60 - (unsigned)__builtin_clzll(value | 8);
    histogram->buckets[(uint64_t)8 * shift + (value >> shift)]++;
    histogram->count++;
    histogram->sum += value;
    histogram->last = value;
    histogram->max = MAX(histogram->max, value);
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent)
{
    uint64_t wanted = number_divide_up(histogram->count * percent, 100), bucket = 0;
    for (uint64_t seen = histogram->buckets[0]; seen < wanted;)
        seen += histogram->buckets[++bucket];
    uint64_t shift = bucket < 16 ? 0 : bucket / 8 - 1;
    return MIN(((bucket - 8 * shift + 1) << shift) - 1, histogram->max);
}
