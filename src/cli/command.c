#include "cli/command.h"

#include "base/text.h"

#include <stdarg.h>
#include <unistd.h>

static void say(const struct invocation *run, const char *level, const char *text)
{
    AUTO_BUFFER struct buffer line = { 0 };
    buffer_printf(&line, "%s: %s", run->name, level);
    text_append_printable(&line, text);
    fflush(stdout);
    fprintf(stderr, "%s\n", line.data);
}

static PRINTF_LIKE(3, 0) void say_formatted(const struct invocation *run, const char *level,
                                            const char *format, va_list arguments)
{
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    say(run, level, text);
}

int command_fail(const struct invocation *run, int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_formatted(run, "error: ", format, arguments);
    va_end(arguments);
    return status;
}

void command_note(const struct invocation *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_formatted(run, "", format, arguments);
    va_end(arguments);
}

void command_warn(const struct invocation *run, const char *text)
{
    say(run, "warning: ", text);
}

void command_advise(const struct invocation *run, const char *text)
{
    if (isatty(STDERR_FILENO))
        command_warn(run, text);
}

void command_advise_all(const struct invocation *run, const string_vector *texts)
{
    vector_each (text, texts)
        command_advise(run, *text);
}

int command_help(const struct invocation *run, const char *synopsis, const char *summary,
                 const struct option_parser *parser)
{
    printf("Usage: %s %s\n%s\n", run->name, synopsis, summary);
    options_print_help(parser, stdout);
    return 0;
}
