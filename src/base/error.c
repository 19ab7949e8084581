#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Writes "FORMAT: tail", or FORMAT alone if the tail is empty. The arguments and the tail may point into the
 * error's own text. */
PRINTF_LIKE(2, 0)
static void compose(struct error *err, const char *format, va_list arguments, const char *tail)
{
    char text[sizeof err->text];
    vsnprintf(text, sizeof text, format, arguments);
    size_t used = strlen(text);
    if (*tail)
        snprintf(text + used, sizeof text - used, ": %s", tail);
    memcpy(err->text, text, sizeof text);
}

void error_fill(struct error *err, enum error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(err, format, arguments, "");
    va_end(arguments);
    err->code = code;
    err->system_errno = 0;
}

void error_fill_errno(struct error *err, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    compose(err, format, arguments, strerror(cause));
    va_end(arguments);
    err->code = ERR_SYSTEM;
    err->system_errno = cause;
    errno = cause;
}

void error_prefix(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(err, format, arguments, err->text);
    va_end(arguments);
}
