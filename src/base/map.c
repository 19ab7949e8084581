#include "base/map.h"

#include "base/alloc.h"

#include <string.h>

static uint32_t hash_of(const unsigned char *key, size_t size)
{
    uint64_t hash = size;
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, key + done, size - done < sizeof word ? size - done : sizeof word);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    return (uint32_t)hash;
}

/* Returns the address of the pointer to the key's entry. If the key is absent, that pointer is the NULL that
 * ends its chain. */
static struct map_entry **find(const struct map *map, const void *key, size_t size, uint32_t hash)
{
    struct map_entry **at = &map->buckets[hash & (map->bucket_count - 1)];
    while (*at && ((*at)->hash != hash || (*at)->key_size != size || memcmp((*at)->key, key, size) != 0))
        at = &(*at)->next;
    return at;
}

static void grow(struct map *map)
{
    size_t count = map->bucket_count ? 2 * map->bucket_count : 8;
    struct map_entry **buckets = xcalloc(count, sizeof(struct map_entry *));
    for (size_t i = 0; i < map->bucket_count; i++) {
        for (struct map_entry *entry = map->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            entry->next = buckets[entry->hash & (count - 1)];
            buckets[entry->hash & (count - 1)] = entry;
        }
    }
    free(map->buckets);
    map->buckets = buckets;
    map->bucket_count = count;
}

void *map_get(const struct map *map, const void *key, size_t key_size)
{
    struct map_entry *entry = map->count ? *find(map, key, key_size, hash_of(key, key_size)) : NULL;
    return entry ? entry->value : NULL;
}

void map_put(struct map *map, const void *key, size_t key_size, void *value)
{
    /* Each link in a chain is a likely cache miss, so the table stays at most half full. */
    if (2 * map->count >= map->bucket_count)
        grow(map);
    uint32_t hash = hash_of(key, key_size);
    struct map_entry **at = find(map, key, key_size, hash), *entry = *at;
    if (entry && value) {
        entry->value = value;
    } else if (entry) {
        *at = entry->next;
        free(entry);
        map->count--;
    } else if (value) {
        *at = xmalloc(sizeof **at + key_size);
        **at = (struct map_entry){ .value = value, .hash = hash, .key_size = (uint32_t)key_size };
        memcpy((*at)->key, key, key_size);
        map->count++;
    }
}

void *map_get_id(const struct map *map, uint64_t id)
{
    return map_get(map, &id, sizeof id);
}

void map_put_id(struct map *map, uint64_t id, void *value)
{
    map_put(map, &id, sizeof id, value);
}

void *map_get_text(const struct map *map, const char *text)
{
    return map_get(map, text, strlen(text) + 1);
}

void map_put_text(struct map *map, const char *text, void *value)
{
    map_put(map, text, strlen(text) + 1, value);
}

const struct map_entry *map_next(const struct map *map, const struct map_entry *previous)
{
    if (previous && previous->next)
        return previous->next;
    for (size_t i = previous ? (previous->hash & (map->bucket_count - 1)) + 1 : 0; i < map->bucket_count;
         i++) {
        if (map->buckets[i])
            return map->buckets[i];
    }
    return NULL;
}

void map_free(struct map *map, void (*free_value)(void *))
{
    for (size_t i = 0; i < map->bucket_count; i++) {
        for (struct map_entry *entry = map->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            if (free_value)
                free_value(entry->value);
            free(entry);
        }
    }
    free(map->buckets);
    *map = (struct map){ 0 };
}
