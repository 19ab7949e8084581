#include "client/spread.h"

#include <stdlib.h>

enum {
    MIN_SAMPLES_FOR_OUTLIERS = 4
};

static int compare_samples(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;
    return a->value != b->value ? COMPARE(a->value, b->value) : COMPARE(a->job->id, b->job->id);
}

struct spread spread_of(sample_vector *samples, double noise)
{
    vector_sort(samples, compare_samples);
    const struct sample *sorted = samples->items;
    size_t last = samples->count - 1;
    double median = (sorted[last / 2].value + sorted[(last + 1) / 2].value) / 2;
    struct spread spread = { sorted[0].value, median, sorted[last - samples->count / 10].value,
                             sorted[last].value };
    if (samples->count < MIN_SAMPLES_FOR_OUTLIERS)
        return spread;
    double lower = sorted[samples->count / 4].value, upper = sorted[last - samples->count / 4].value;
    double reach = 3 * (upper - lower);
    vector_each (sample, samples) {
        double value = sample->value;
        spread.low_outliers += value < median / 2 && value < median - noise && value < lower - reach;
        spread.high_outliers += value > median * 2 && value > median + noise && value > upper + reach;
    }
    return spread;
}
