#include "core/policy/priority.h"

/* High enough that the largest --nice still tells jobs apart. */
#define ORDINARY_PRIORITY INT64_C(2147483648)

uint32_t priority_of(const struct job_spec *spec)
{
    int64_t priority = maybe_or(spec->priority, ORDINARY_PRIORITY - spec->nice);
    return (uint32_t)MIN(MAX(priority, 1), UINT32_MAX);
}
