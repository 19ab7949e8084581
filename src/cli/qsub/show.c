#include "cli/qsub/show.h"

#include "base/number.h"
#include "os/users.h"

#include <stdarg.h>
#include <string.h>
#include <time.h>

static PRINTF_LIKE(2, 0) void print_masked(FILE *out, const char *format, va_list arguments)
{
    AUTO_FREE char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    AUTO_BUFFER struct buffer line = { 0 };
    size_t tabs = strspn(text, "\t");
    buffer_repeat(&line, '\t', tabs);
    text_append_printable(&line, text + tabs);
    fprintf(out, "%s\n", buffer_text(&line));
}

void show_line(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_masked(out, format, arguments);
    va_end(arguments);
}

int show_failure(int status, const char *format, ...)
{
    fflush(stdout);
    va_list arguments;
    va_start(arguments, format);
    print_masked(stderr, format, arguments);
    va_end(arguments);
    return status;
}

void show_rule(char byte, size_t length)
{
    while (length--)
        putchar(byte);
    putchar('\n');
}

struct short_text show_date(const char *format, int64_t when_ms)
{
    struct short_text text = { "" };
    struct tm date;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    if (localtime_r(&(time_t){ when_ms / 1000 }, &date))
        strftime(text.text, sizeof text.text, format, &date);
#pragma GCC diagnostic pop
    return text;
}

struct short_text show_clock(int64_t seconds)
{
    return short_text_printf("%02" PRId64 ":%02" PRId64 ":%02" PRId64, seconds / 3600, seconds / 60 % 60,
                             seconds % 60);
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

const char *show_cut(struct arena *arena, const char *text, size_t width)
{
    if (strlen(text) <= width)
        return text;
    while (width && continues_character(text[width]))
        width--;
    return arena_copy(arena, text, width);
}

/* The length of the character at `text`, or 0 if there is no valid one. */
static size_t character_length(const char *text)
{
    static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
    unsigned char lead = (unsigned char)*text;
    if (lead < 0x80)
        return 1;
    if (lead < 0xc0 || lead > 0xf4)
        return 0;
    size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    uint32_t point = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if (!continues_character(text[i]))
            return 0;
        point = point << 6 | ((unsigned char)text[i] & 0x3fU);
    }
    /* XML also bars U+FFFE and U+FFFF. */
    bool barred = (point >= 0xd800 && point <= 0xdfff) || point == 0xfffe || point == 0xffff;
    return point >= least[length] && point <= 0x10ffff && !barred ? length : 0;
}

const char *show_as_utf8(struct arena *arena, const char *text)
{
    AUTO_BUFFER struct buffer valid = { 0 };
    for (size_t length; *text; text += MAX(length, 1)) {
        if ((length = character_length(text)))
            buffer_append(&valid, text, length);
        else
            buffer_add(&valid, "\ufffd");
    }
    return arena_strdup(arena, buffer_text(&valid));
}

const char *show_user(struct arena *arena, uint32_t uid)
{
    static uint32_t last_uid;
    static const char *last_name;
    if (!last_name || uid != last_uid)
        last_name = user_name(arena, last_uid = uid);
    return last_name;
}
