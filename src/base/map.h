/* map.h: a hash table from keys of any bytes to pointers. The map copies its keys. A zeroed map is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map_entry {
    struct map_entry *next;
    void *value;
    uint32_t hash, key_size;
    char key[];
};

struct map {
    struct map_entry **buckets;
    size_t bucket_count, count;
};

void *map_get(const struct map *map, const void *key, size_t key_size);
/* Replaces any earlier value. A NULL value removes the key. */
void map_put(struct map *map, const void *key, size_t key_size, void *value);

void *map_get_id(const struct map *map, uint64_t id);
void map_put_id(struct map *map, uint64_t id, void *value);
void *map_get_text(const struct map *map, const char *text);
void map_put_text(struct map *map, const char *text, void *value);

/* Loops over the map in no particular order, declaring `entry`. The body must not change the map. */
#define map_each(entry, map) \
    for (const struct map_entry *entry = map_next(map, NULL); entry; entry = map_next(map, entry))
const struct map_entry *map_next(const struct map *map, const struct map_entry *previous);

/* Calls `free_value` on each value, unless `free_value` is NULL. */
void map_free(struct map *map, void (*free_value)(void *));
