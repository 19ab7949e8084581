/* item_cache.h: keeps the lines of the arrays from --each that were used lately, so that launching a task or
 * reading its output costs the same however many lines its array has. Only the store's thread uses the cache.
 */
#pragma once

#include "store/store.h"

#define ITEM_CACHE_SLOTS 8

struct cached_items {
    struct arena arena;
    struct bytes hash;                 /* The hash of the stored context. It is absent in an empty slot. */
    const struct job_context *context; /* This has neither the lines nor a ROTA_ITEM. */
    string_vector items;
    int64_t used_ms;
};

/* A zeroed cache is empty. */
struct item_cache {
    struct cached_items slots[ITEM_CACHE_SLOTS];
};

/* Makes the context of one task: it has the task's line in ROTA_ITEM, and none of the other lines. The
 * context is NULL if the stored one is missing or damaged. */
bool item_cache_context_for(struct item_cache *cache, struct store *store, const struct job *task,
                            struct arena *arena, const struct job_context **context, struct error *err);
/* Empties the slots that have gone unused for a while. */
void item_cache_expire(struct item_cache *cache);
void item_cache_free(struct item_cache *cache);
