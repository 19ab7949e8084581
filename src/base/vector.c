#include "base/vector.h"

#include <string.h>

void *vector_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count < *capacity)
        return items;
    *capacity = count ? 2 * count : 1;
    if (!arena)
        return xrealloc(items, *capacity * item_size);
    void *moved = arena_alloc(arena, *capacity * item_size);
    return count ? memcpy(moved, items, count * item_size) : moved;
}

bool u32s_contain(const u32_vector *numbers, uint32_t number)
{
    vector_each (each, numbers) {
        if (*each == number)
            return true;
    }
    return false;
}
