#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

struct short_text short_text_printf(const char *format, ...)
{
    struct short_text result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool text_equal_nocase(const char *a, const char *b)
{
    return a && b ? strcasecmp(a, b) == 0 : a == b;
}

const char *text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

const char *text_after_nocase(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncasecmp(text, prefix, length) == 0 ? text + length : NULL;
}

const char *text_or(const char *text, const char *otherwise)
{
    return text ? text : otherwise;
}

const char *text_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

string_vector text_split(struct arena *arena, const char *text, const char *separators)
{
    string_vector pieces = { 0 };
    while (text && *text) {
        size_t length = strcspn(text, separators);
        if (length)
            arena_push(arena, &pieces, arena_copy(arena, text, length));
        text += length ? length : 1;
    }
    return pieces;
}

char *text_join(struct arena *arena, const string_vector *pieces, const char *separator)
{
    AUTO_BUFFER struct buffer joined = { 0 };
    for (size_t i = 0; i < pieces->count; i++) {
        buffer_add(&joined, i ? separator : "");
        buffer_add(&joined, pieces->items[i]);
    }
    return arena_strdup(arena, buffer_text(&joined));
}

bool text_list_has(const char *list, const char *item)
{
    size_t wanted = strlen(item);
    while (list && *list) {
        size_t length = strcspn(list, ",");
        if (length == wanted && memcmp(list, item, length) == 0)
            return true;
        list += length + (list[length] == ',');
    }
    return false;
}

bool strings_contain(const string_vector *strings, const char *text)
{
    vector_each (each, strings) {
        if (text_equal(*each, text))
            return true;
    }
    return false;
}

void text_append_printable(struct buffer *out, const char *text)
{
    char *start = buffer_reserve(out, strlen(text)), *to = start;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool c1 = at[0] == 0xc2 && at[1] >= 0x80 && at[1] <= 0x9f;
        bool breaks_line = at[0] == 0xe2 && at[1] == 0x80 && (at[2] == 0xa8 || at[2] == 0xa9);
        *to++ = (char)(c1 || breaks_line || *at < 0x20 || *at == 0x7f ? '?' : *at);
        at += c1 + 2 * breaks_line;
    }
    buffer_resize(out, out->size + (size_t)(to - start));
}
