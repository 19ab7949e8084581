/* complexes.h: the table of the resources that -l knows on every cluster, which Grid Engine calls
 * "complexes". A site's own resources come from its configuration. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum complex_type {
    COMPLEX_TIME,
    COMPLEX_MEMORY,
    COMPLEX_INT,
    COMPLEX_BOOL,
    COMPLEX_STRING,
};

enum complex_meaning {
    MEANS_NOTHING,
    MEANS_TIME_LIMIT,
    MEANS_TIME_WARNING,
    MEANS_SLOT_MEMORY,
    MEANS_HOST_MEMORY,
    MEANS_PROCESS_LIMIT,
    MEANS_GPUS,
    MEANS_GPU_TYPE,
    MEANS_SLOTS,
    MEANS_EXCLUSIVE,
    MEANS_ARCHITECTURE,
    MEANS_HOSTS,
    MEANS_QUEUES,
};

struct complex {
    const char *name, *shortcut;
    enum complex_type type;
    enum complex_meaning meaning;
    uint32_t resource; /* For MEANS_PROCESS_LIMIT, this is the RLIMIT_ constant. */
};

/* The table is sorted by name, and ends with a row that has no name. */
extern const struct complex complexes[];

const struct complex *complex_find(const char *name_or_shortcut);
const char *complex_type_name(enum complex_type type);
/* Reads a value as seconds, bytes, a count, or 0 or 1. INFINITY gives UINT64_MAX. A string is only
 * checked. */
bool complex_read(const struct complex *complex, const char *value, uint64_t *number, struct error *err);
