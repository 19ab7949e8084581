/* submission.h: turns a template into a job of the dialect that its native specification is in, and submits
 * it. The template's other attributes override that specification. */
#pragma once

#include "base/ranges.h"
#include "cli/qsub/cluster_cache.h"
#include "drmaa/template.h"

struct submitted {
    uint64_t id;
    enum dialect dialect;
    const char *server; /* Only PBS has this. */
};

/* `tasks` is NULL for a job that is not a bulk job. If the working folder holds the placeholder for the
 * index, there must be only one task. */
bool submission_send(struct cluster_cache *cache, const struct attributes *attributes,
                     const struct range *tasks, struct submitted *submitted, struct error *err);
