/* spread.h: sums up one figure over the tasks of an array, and picks out the tasks that differ widely. */
#pragma once

#include "model/job.h"

struct sample {
    double value;
    const struct job *job;
};

typedef VECTOR(struct sample) sample_vector;

struct spread {
    double least, median, ninetieth, most;
    /* This many of the first samples, and of the last, are outliers. */
    size_t low_outliers, high_outliers;
};

/* Sorts the samples, of which there must be at least one. An outlier is more than a factor of 2 from the
 * median, more than `noise` from it, and more than three interquartile ranges beyond its quartile. */
struct spread spread_of(sample_vector *samples, double noise);
