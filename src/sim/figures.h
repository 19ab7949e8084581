/* figures.h: works out how well the jobs of a replay were served. */
#pragma once

#include "sim/workload.h"

/* The jobs of one user, or of one range of widths. */
struct group {
    const char *user;
    uint64_t min_cpus, max_cpus;
    size_t jobs;
    double mean_wait_s, mean_bounded_slowdown;
};

typedef VECTOR(struct group) group_vector;

struct figures {
    size_t jobs;
    double mean_wait_s, median_wait_s, p95_wait_s, max_wait_s;
    double mean_bounded_slowdown, utilisation, makespan_s;
    /* In these two means, each group counts the same, however many jobs it has. */
    double mean_user_slowdown, mean_width_slowdown;
    group_vector by_user, by_width; /* No group is empty. */
};

/* Covers the jobs that started in the replay. With `recorded`, it takes their real times. */
struct figures figures_of(const struct workload *workload, bool recorded, uint64_t cpus, struct arena *arena);
