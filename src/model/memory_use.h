/* memory_use.h: reports the measured memory use of the jobs that reserve no memory. */
#pragma once

#include "base/record.h"

enum {
    /* Use below this is not reported, so a trivial job costs no message and holds up no other job. */
    MIN_REPORTED_MEMORY_BYTES = 8 << 20,
    /* Other jobs never push a job's limit below this, so a job whose use was not reported is not killed for
     * their sake. */
    MIN_MEMORY_LIMIT_BYTES = 2 * MIN_REPORTED_MEMORY_BYTES,
    /* A job waits if less than this is left on a node or under a quota, because it would only be killed. */
    MIN_STARTING_MEMORY_BYTES = 2 * MIN_MEMORY_LIMIT_BYTES,
};

struct memory_use {
    uint64_t job;
    uint32_t attempt;
    uint64_t bytes; /* This excludes file cache, and includes a small margin for growth. */
};

/* A report covers all such jobs on one node. A job that is left out counts as using no memory. */
struct memory_report {
    VECTOR(struct memory_use) jobs;
};

extern const struct record_type memory_use_type, memory_report_type;
