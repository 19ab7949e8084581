/* heap.h: a priority queue whose links are embedded in its members, so that any member can be removed. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>

struct heap_link {
    size_t place; /* The place counts from 1. A zeroed link is in no heap. */
};

struct heap {
    bool (*comes_before)(const struct heap_link *a, const struct heap_link *b);
    VECTOR(struct heap_link *) links;
};

/* Adds the link to the heap. If the link is there already, moves it to where its changed key belongs. */
void heap_place(struct heap *heap, struct heap_link *link);
void heap_remove(struct heap *heap, struct heap_link *link); /* Accepts a link that is in no heap. */
struct heap_link *heap_first(const struct heap *heap);       /* Returns NULL if the heap is empty. */
void heap_free(struct heap *heap);
