#include "base/vector.h"

#include "base/number.h"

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

int u64s_compare(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void u64s_sort_unique(u64_vector *numbers)
{
    size_t in_order = 1, kept = 0;
    while (in_order < numbers->count && numbers->items[in_order - 1] < numbers->items[in_order])
        in_order++;
    if (in_order >= numbers->count)
        return;
    vector_sort(numbers, u64s_compare);
    vector_each (number, numbers) {
        if (!kept || numbers->items[kept - 1] != *number)
            numbers->items[kept++] = *number;
    }
    numbers->count = kept;
}
