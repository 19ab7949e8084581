#include "os/log.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/log_folding.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct log_folding folding;
static int64_t period_end_ms;

static void write_line(const char *text, uint64_t left_out)
{
    char date[32];
    int64_t now_ms = clock_wall_ms();
    struct tm local;
    strftime(date, sizeof date, "%FT%T", localtime_r(&(time_t){ now_ms / 1000 }, &local));

    AUTO_BUFFER struct buffer line = { 0 };
    buffer_printf(&line, "%s.%03d ", date, (int)(now_ms % 1000));
    if (left_out)
        buffer_printf(&line, "left out %" PRIu64 " repeated line%s like: ", left_out, text_plural(left_out));
    text_append_printable(&line, text);
    buffer_add(&line, "\n");
    fd_write_all(STDERR_FILENO, line.data, line.size);
}

static bool is_power_of_ten(uint64_t number)
{
    while (number >= 10 && number % 10 == 0)
        number /= 10;
    return number == 1;
}

/* The log has no timer, so a period's totals are written with the first line after that period. Until then,
 * the count of lines left out is written each time that it grows tenfold. */
PRINTF_LIKE(2, 0) static void log_line(const char *level, const char *format, va_list arguments)
{
    char text[1024];
    size_t start = (size_t)snprintf(text, sizeof text, "%s", level);
    vsnprintf(text + start, sizeof text - start, format, arguments);

    pthread_mutex_lock(&lock);
    int64_t now_ms = clock_steady_ms();
    if (now_ms >= period_end_ms) {
        log_folding_reset(&folding, write_line);
        period_end_ms = now_ms + LOG_FOLDING_PERIOD_MS;
    }
    uint64_t left_out = log_folding_count(&folding, format, text);
    if (!left_out || is_power_of_ten(left_out))
        write_line(text, left_out);
    pthread_mutex_unlock(&lock);
}

#define DEFINE_LEVEL(function, label)       \
    void function(const char *format, ...)  \
    {                                       \
        va_list arguments;                  \
        va_start(arguments, format);        \
        log_line(label, format, arguments); \
        va_end(arguments);                  \
    }

DEFINE_LEVEL(log_info, "")
DEFINE_LEVEL(log_warning, "warning: ")
DEFINE_LEVEL(log_error, "error: ")
