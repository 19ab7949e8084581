#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void *abort_if_null(void *block)
{
    if (!block) {
        fputs("rota: out of memory\n", stderr);
        abort();
    }
    return block;
}

void *xmalloc(size_t size)
{
    return abort_if_null(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
    return abort_if_null(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *block, size_t size)
{
    return abort_if_null(realloc(block, size ? size : 1));
}

char *xstrdup(const char *text)
{
    return text ? abort_if_null(strdup(text)) : NULL;
}

char *xasprintf(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return abort_if_null(length < 0 ? NULL : text);
}
