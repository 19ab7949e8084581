/* vector.h: growing arrays, on the heap or in an arena. A zeroed vector is empty. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* A vector whose capacity is below its count has borrowed its items. arena_push copies the items before it
 * adds to such a vector. */
#define VECTOR(type)            \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

typedef VECTOR(const char *) string_vector;
typedef VECTOR(uint32_t) u32_vector;
typedef VECTOR(uint64_t) u64_vector;

bool u32s_contain(const u32_vector *numbers, uint32_t number);
int u64s_compare(const void *a, const void *b); /* For qsort and bsearch. */
void u64s_sort_unique(u64_vector *numbers);

/* Returns `items`, which is reallocated if it has no space for one more item. A NULL arena means the heap. */
void *vector_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));

#define arena_push(arena, vector, ...)                                                                   \
    do {                                                                                                 \
        __typeof__(vector) into_ = (vector);                                                             \
        __typeof__(*into_->items) item_ = __VA_ARGS__;                                                   \
        into_->items =                                                                                   \
            vector_grow(arena, into_->items, into_->count, &into_->capacity, sizeof(__typeof__(item_))); \
        into_->items[into_->count++] = item_;                                                            \
    } while (0)

#define vector_push(vector, ...) arena_push(NULL, vector, __VA_ARGS__)

/* Loops over the vector, declaring `item` as a pointer to each element in turn. */
#define vector_each(item, vector)                              \
    for (__typeof__(*(vector)->items) *item = (vector)->items; \
         (vector)->count && item < (vector)->items + (vector)->count; item++)

#define vector_free(vector)                       \
    do {                                          \
        free((vector)->items);                    \
        *(vector) = (__typeof__(*(vector))){ 0 }; \
    } while (0)

#define vector_sort(vector, compare)                                                                \
    do {                                                                                            \
        if ((vector)->count > 1)                                                                    \
            qsort((vector)->items, (vector)->count, sizeof(__typeof__(*(vector)->items)), compare); \
    } while (0)
