#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
#ifdef ROTA_SANITIZED /* Each allocation gets its own block, so that ASan guards its end. */
    ALIGNMENT = 1,
    FIRST_BLOCK_BYTES = 0,
    LARGEST_BLOCK_BYTES = 0,
#else
    ALIGNMENT = 8,
    /* With its header, a block of this size still comes from glibc's cache for each thread. */
    FIRST_BLOCK_BYTES = 1008,
    LARGEST_BLOCK_BYTES = 64 * 1024,
#endif
};

struct arena_block {
    struct arena_block *older;
    size_t size;
    char data[];
};

static void add_block(struct arena *arena, size_t min_size)
{
    size_t size = arena->blocks ? 4 * arena->blocks->size : FIRST_BLOCK_BYTES;
    if (size > LARGEST_BLOCK_BYTES)
        size = LARGEST_BLOCK_BYTES;
    if (size < min_size)
        size = min_size;
    struct arena_block *block = xmalloc(sizeof *block + size);
    block->older = arena->blocks;
    block->size = size;
    *arena = (struct arena){ .blocks = block, .next = block->data, .left = size };
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (!arena->blocks || size > arena->left)
        add_block(arena, size);
    void *memory = arena->next;
    arena->next += size;
    arena->left -= size;
    return memset(memory, 0, size);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    void *copy = arena_alloc(arena, size + 1);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    char small[256];
    va_list arguments;
    va_start(arguments, format);
    int printed = vsnprintf(small, sizeof small, format, arguments);
    va_end(arguments);
    size_t length = printed < 0 ? 0 : (size_t)printed;
    if (length < sizeof small)
        return arena_copy(arena, small, length);

    char *text = arena_alloc(arena, length + 1);
    va_start(arguments, format);
    vsnprintf(text, length + 1, format, arguments);
    va_end(arguments);
    return text;
}

void arena_free(struct arena *arena)
{
    for (struct arena_block *block = arena->blocks, *older; block; block = older) {
        older = block->older;
        free(block);
    }
    *arena = (struct arena){ 0 };
}
