/* alloc.h: allocation that aborts on failure. Check a size that comes from outside before allocating it. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define PRINTF_LIKE(format_index, first_index) __attribute__((format(printf, format_index, first_index)))
#define AUTO_FREE CLEANUP(free_indirect)

void *xmalloc(size_t size) __attribute__((malloc, returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *xrealloc(void *block, size_t size) __attribute__((returns_nonnull));
/* Returns NULL for NULL, so that optional text can be copied without a test. */
char *xstrdup(const char *text);
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));

/* Frees a block whose owner keeps it in a const pointer, in order to lend it to others. */
static inline void free_const(const void *block)
{
    free((void *)block);
}

/* Frees the block that a pointer variable refers to. AUTO_FREE calls this when the variable leaves scope. */
static inline void free_indirect(void *variable)
{
    free(*(void **)variable);
}
