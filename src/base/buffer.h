/* buffer.h: a buffer holds bytes, grows at the end, and always has a NUL after its last byte. A zeroed buffer
 * is empty. */
#pragma once

#include "base/alloc.h"

#include <string.h>

/* These bytes are borrowed, and may contain NULs. `data` is NULL when the bytes are absent. */
struct bytes {
    const char *data;
    size_t size;
};

struct buffer {
    char *data;
    size_t size, capacity;
};

#define AUTO_BUFFER CLEANUP(buffer_free)

/* The slow half of buffer_reserve. Listings and encodings append a few bytes at a time, so the rest is
 * inline. */
void buffer_grow(struct buffer *buffer, size_t extra);

/* Reserves space for `extra` more bytes, and returns where they go. Call buffer_resize after writing them. */
static inline char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (!buffer->data || buffer->size + extra >= buffer->capacity)
        buffer_grow(buffer, extra);
    return buffer->data + buffer->size;
}

/* Shortens the buffer, or extends it over space that was reserved. */
static inline void buffer_resize(struct buffer *buffer, size_t size)
{
    buffer->size = size;
    if (buffer->data)
        buffer->data[size] = '\0';
}

static inline void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    if (!size)
        return;
    memcpy(buffer_reserve(buffer, size), data, size);
    buffer_resize(buffer, buffer->size + size);
}

static inline void buffer_add(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_repeat(struct buffer *buffer, char byte, size_t count);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds `separator` unless the buffer is empty. */
void buffer_separate(struct buffer *buffer, const char *separator);
void buffer_drop_front(struct buffer *buffer, size_t size);
const char *buffer_text(const struct buffer *buffer); /* The result is never NULL. */
struct bytes buffer_bytes(const struct buffer *buffer);
/* Hands the text to the caller, who frees it, and leaves the buffer empty. */
char *buffer_take(struct buffer *buffer);
void buffer_free(struct buffer *buffer);
