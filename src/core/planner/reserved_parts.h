/* reserved_parts.h: works out how reservations of cores and GPUs divide one node between their own jobs and
 * all others. */
#pragma once

#include "core/planner/capacity.h"

/* Returns whether a job that ran for this span would run into the reservation. */
bool reserved_meets_job(const struct reserved *reserved, struct span span);
/* Returns how many CPUs of the host are unused, but kept for reservations that the job is not in. */
uint64_t reserved_parts_kept_cpus(const struct demand *demand, const struct host *host,
                                  enum capacity_basis basis, const struct window *window);
/* Takes the GPUs that other reservations keep out of `left`, and cuts the rest to what remains of the job's
 * own reservation. */
struct amounts reserved_parts_cut(const struct demand *demand, const struct host *host,
                                  enum capacity_basis basis, const struct window *window,
                                  struct amounts left);
