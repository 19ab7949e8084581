#include "os/log.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/files.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

PRINTF_LIKE(2, 0) static void write_line(const char *level, const char *format, va_list arguments)
{
    char message[1024], date[32];
    vsnprintf(message, sizeof message, format, arguments);
    int64_t now_ms = clock_wall_ms();
    struct tm local;
    strftime(date, sizeof date, "%FT%T", localtime_r(&(time_t){ now_ms / 1000 }, &local));

    AUTO_BUFFER struct buffer line = { 0 };
    buffer_printf(&line, "%s.%03d %s", date, (int)(now_ms % 1000), level);
    text_append_printable(&line, message);
    buffer_add(&line, "\n");
    fd_write_all(STDERR_FILENO, line.data, line.size);
}

#define DEFINE_LEVEL(function, label)         \
    void function(const char *format, ...)    \
    {                                         \
        va_list arguments;                    \
        va_start(arguments, format);          \
        write_line(label, format, arguments); \
        va_end(arguments);                    \
    }

DEFINE_LEVEL(log_info, "")
DEFINE_LEVEL(log_warning, "warning: ")
DEFINE_LEVEL(log_error, "error: ")
