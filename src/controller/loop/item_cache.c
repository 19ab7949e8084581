#include "controller/loop/item_cache.h"

#include "os/clock.h"
#include "wire/message.h"

#include <string.h>

#define ITEM_VARIABLE "ROTA_ITEM="

enum {
    KEEP_MS = 60 * 1000
};

static void clear(struct cached_items *slot)
{
    arena_free(&slot->arena);
    *slot = (struct cached_items){ 0 };
}

static bool fill(struct cached_items *slot, struct store *store, struct bytes hash, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct bytes encoded;
    clear(slot);
    if (!store_read_payload(store, hash, &scratch, &encoded, err))
        return false;
    struct job_context *stored =
        encoded.data ? codec_decode(&job_context_codec, encoded, &scratch, NULL) : NULL;
    if (!stored)
        return true;
    string_vector environment = { 0 };
    vector_each (entry, &stored->environment) {
        if (!text_after(*entry, ITEM_VARIABLE))
            arena_push(&scratch, &environment, *entry);
    }
    slot->items = text_split(&slot->arena, stored->items, "\n");
    stored->environment = environment;
    stored->items = NULL;
    slot->context = record_copy(&slot->arena, &job_context_type, stored);
    slot->hash = (struct bytes){ arena_copy(&slot->arena, hash.data, hash.size), hash.size };
    return true;
}

/* Returns the slot that has this hash, or else fills the slot that has gone unused for longest. */
static struct cached_items *find(struct item_cache *cache, struct store *store, struct bytes hash,
                                 struct error *err)
{
    struct cached_items *oldest = cache->slots;
    for (struct cached_items *slot = cache->slots; slot < cache->slots + ITEM_CACHE_SLOTS; slot++) {
        if (slot->hash.data && slot->hash.size == hash.size &&
            memcmp(slot->hash.data, hash.data, hash.size) == 0)
            return slot;
        oldest = slot->used_ms < oldest->used_ms ? slot : oldest;
    }
    return fill(oldest, store, hash, err) ? oldest : NULL;
}

bool item_cache_context_for(struct item_cache *cache, struct store *store, const struct job *task,
                            struct arena *arena, const struct job_context **context, struct error *err)
{
    struct cached_items *slot = find(cache, store, task->spec->context_hash, err);
    *context = NULL;
    if (!slot || !slot->context)
        return slot;
    slot->used_ms = clock_steady_ms();
    struct job_context *own = record_copy(arena, &job_context_type, slot->context);
    if (task->task.value >= 1 && (size_t)task->task.value <= slot->items.count)
        arena_push(arena, &own->environment,
                   arena_printf(arena, ITEM_VARIABLE "%s", slot->items.items[task->task.value - 1]));
    *context = own;
    return true;
}

void item_cache_expire(struct item_cache *cache)
{
    for (struct cached_items *slot = cache->slots; slot < cache->slots + ITEM_CACHE_SLOTS; slot++) {
        if (slot->context && clock_steady_ms() - slot->used_ms > KEEP_MS)
            clear(slot);
    }
}

void item_cache_free(struct item_cache *cache)
{
    for (size_t i = 0; i < ITEM_CACHE_SLOTS; i++)
        clear(&cache->slots[i]);
}
