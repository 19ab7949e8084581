#include "node/exec/context_cache.h"

#include "wire/codec.h"

#include <string.h>

const struct job_context *context_cache_decode(struct context_cache *cache, struct bytes encoded)
{
    if (encoded.size && encoded.size == cache->encoded.size &&
        memcmp(encoded.data, cache->encoded.data, encoded.size) == 0)
        return cache->context;
    context_cache_free(cache);
    cache->encoded = (struct bytes){ arena_copy(&cache->arena, encoded.data, encoded.size), encoded.size };
    cache->context = codec_decode(&job_context_codec, encoded, &cache->arena, NULL);
    return cache->context;
}

void context_cache_free(struct context_cache *cache)
{
    arena_free(&cache->arena);
    *cache = (struct context_cache){ 0 };
}
