#include "cli/common/show.h"

#include "base/map.h"
#include "base/number.h"
#include "os/users.h"

#include <limits.h>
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

struct short_text show_mail_events(uint32_t events)
{
    return short_text_printf("%s%s%s", events & MAIL_FAIL ? "a" : "", events & MAIL_BEGIN ? "b" : "",
                             events & MAIL_END ? "e" : "");
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

const char *show_word(struct arena *arena, const char *text, size_t width)
{
    text = text && *text ? text : "-";
    width = MIN(width, strlen(text));
    while (width > 1 && continues_character(text[width]))
        width--;
    char *word = arena_copy(arena, text, width);
    for (char *space = word; (space = strchr(space, ' '));)
        *space = '_';
    return word;
}

const struct qsub_spec *show_qsub(const struct job *job)
{
    static const struct qsub_spec none;
    return job->spec->qsub ? job->spec->qsub : &none;
}

/* A look-up may ask a directory server, so a command makes each only once. */
static const char *name_of(struct map *known, const char *(*look_up)(struct arena *, uint32_t), uint32_t id)
{
    static struct arena names;
    const char *name = map_get_id(known, id);
    if (!name)
        map_put_id(known, id, (void *)(name = look_up(&names, id)));
    return name;
}

const char *show_user(struct arena *arena, uint32_t uid)
{
    static struct map users;
    return arena_strdup(arena, name_of(&users, user_name, uid));
}

const char *show_group(struct arena *arena, uint32_t gid)
{
    static struct map groups;
    return arena_strdup(arena, name_of(&groups, group_name, gid));
}
