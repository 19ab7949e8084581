/* memory_use.h: what the jobs that reserve no memory are measured to use. */
#pragma once

#include "base/record.h"

enum {
    /* Less than this is not reported, so a trivial job costs no message and is in nobody's way. */
    MIN_REPORTED_MEMORY_BYTES = 8 << 20,
    /* Other jobs never push a job's limit below this, so one that went unreported is not killed for them. */
    MIN_MEMORY_LIMIT_BYTES = 2 * MIN_REPORTED_MEMORY_BYTES,
    /* With less than this left on a node or under a quota, a job waits, since it would only be killed. */
    MIN_STARTING_MEMORY_BYTES = 2 * MIN_MEMORY_LIMIT_BYTES,
};

struct memory_use {
    uint64_t job;
    uint32_t attempt;
    uint64_t bytes; /* Without file cache, and with a small margin for growth. */
};

/* All of one node's. A job that is left out counts as using none. */
struct memory_report {
    VECTOR(struct memory_use) jobs;
};

extern const struct record_type memory_use_type, memory_report_type;
