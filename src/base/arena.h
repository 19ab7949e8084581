/* arena.h: an arena holds many small allocations that are all freed together. A zeroed arena is ready to
 * use. */
#pragma once

#include "base/alloc.h"

struct arena {
    struct arena_block *blocks;
    char *next;
    size_t left;
};

#define AUTO_ARENA CLEANUP(arena_free)
#define arena_new(arena, type) ((type *)arena_alloc(arena, sizeof(type)))

/* The memory is zeroed, and aligned for pointers and 64-bit numbers. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
/* The copy is followed by a NUL. */
void *arena_copy(struct arena *arena, const void *data, size_t size) __attribute__((returns_nonnull));
char *arena_strdup(struct arena *arena, const char *text); /* Returns NULL for NULL. */
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
/* Leaves the arena empty and ready to use again. */
void arena_free(struct arena *arena);
