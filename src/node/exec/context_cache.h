/* context_cache.h: keeps the last job's context decoded, because the tasks of an array all have the same. */
#pragma once

#include "model/job_spec.h"

/* A zeroed cache is empty. */
struct context_cache {
    struct arena arena;
    struct bytes encoded;
    const struct job_context *context;
};

/* The result lasts until the next call, and is NULL if the context is damaged. */
const struct job_context *context_cache_decode(struct context_cache *cache, struct bytes encoded);
void context_cache_free(struct context_cache *cache);
