#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void buffer_grow(struct buffer *buffer, size_t extra)
{
    size_t needed = buffer->size + extra + 1;
    buffer->capacity = needed > 2 * buffer->capacity ? needed + 63 : 2 * buffer->capacity;
    buffer->data = xrealloc(buffer->data, buffer->capacity);
    buffer->data[buffer->size] = '\0';
}

void buffer_repeat(struct buffer *buffer, char byte, size_t count)
{
    memset(buffer_reserve(buffer, count), byte, count);
    buffer_resize(buffer, buffer->size + count);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    for (size_t reserved = 64;;) {
        va_list arguments;
        va_start(arguments, format);
        int printed = vsnprintf(buffer_reserve(buffer, reserved), reserved + 1, format, arguments);
        va_end(arguments);
        size_t length = printed < 0 ? 0 : (size_t)printed;
        if (length <= reserved) {
            buffer_resize(buffer, buffer->size + length);
            return;
        }
        reserved = length;
    }
}

void buffer_separate(struct buffer *buffer, const char *separator)
{
    if (buffer->size)
        buffer_add(buffer, separator);
}

void buffer_drop_front(struct buffer *buffer, size_t size)
{
    if (!size)
        return;
    memmove(buffer->data, buffer->data + size, buffer->size - size);
    buffer_resize(buffer, buffer->size - size);
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

struct bytes buffer_bytes(const struct buffer *buffer)
{
    return (struct bytes){ buffer_text(buffer), buffer->size };
}

char *buffer_take(struct buffer *buffer)
{
    char *text = buffer->data ? buffer->data : xstrdup("");
    *buffer = (struct buffer){ 0 };
    return text;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){ 0 };
}
