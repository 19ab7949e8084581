/* sorter.h: sorts items of bytes in bounded memory. Items that do not fit are sorted in batches, which go to
 * a temporary file and are merged as they are read. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/heap.h"

/* Compares the data of two items, which is aligned for any integer. No two items may be equal. */
typedef int sorter_compare(const void *a, const void *b, const void *context);

/* Initialize this as { compare, context, memory_bytes }. Add all the items, and then take them. */
struct sorter {
    sorter_compare *compare;
    const void *context;
    size_t memory_bytes;

    struct arena arena;
    VECTOR(struct sorter_item *) items;
    size_t held_bytes, taken;
    bool is_taking;

    int fd; /* The temporary file, which exists once there is a batch. */
    VECTOR(struct sorter_batch *) batches;
    struct heap merging;
    int failure; /* The errno of the first failure. After a failure, items are dropped. */
};

#define AUTO_SORTER CLEANUP(sorter_free)

void sorter_add(struct sorter *sorter, struct bytes item);
/* Returns the next item in order, which lasts until the next call. At the end, `data` is NULL. */
struct bytes sorter_take(struct sorter *sorter);
/* Shows `keep` the items in order, drops those that it refuses, and sorts the rest by another comparison. No
 * item may have been taken. */
void sorter_sift(struct sorter *sorter, bool (*keep)(const void *item, void *state), void *state,
                 sorter_compare *compare);
/* Fails if the temporary file could not be written or read. */
bool sorter_check(const struct sorter *sorter, struct error *err);
void sorter_free(struct sorter *sorter);
