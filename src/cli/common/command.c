#include "cli/common/command.h"

#include "base/text.h"
#include "cli/common/option_help.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

static void say(const struct invocation *cmd, const char *level, const char *text)
{
    AUTO_BUFFER struct buffer line = { 0 };
    buffer_printf(&line, "%s: %s", cmd->name, level);
    text_append_printable(&line, text);
    fflush(stdout);
    fprintf(stderr, "%s\n", line.data);
}

static PRINTF_LIKE(3, 0) void say_formatted(const struct invocation *cmd, const char *level,
                                            const char *format, va_list arguments)
{
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    say(cmd, level, text);
}

int command_fail(const struct invocation *cmd, int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_formatted(cmd, "error: ", format, arguments);
    va_end(arguments);
    return status;
}

int command_finish(const struct invocation *cmd, int status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        return command_fail(cmd, 1, "cannot write the output: %s", strerror(errno));
    return status;
}

void command_note(const struct invocation *cmd, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_formatted(cmd, "", format, arguments);
    va_end(arguments);
}

void command_warn(const struct invocation *cmd, const char *text)
{
    say(cmd, "warning: ", text);
}

void command_advise(const struct invocation *cmd, const char *text)
{
    if (isatty(STDERR_FILENO))
        command_warn(cmd, text);
}

void command_advise_all(const struct invocation *cmd, const string_vector *texts)
{
    vector_each (text, texts)
        command_advise(cmd, *text);
}

int command_help(const struct invocation *cmd, const char *synopsis, const char *summary,
                 const struct option_parser *parser)
{
    printf("Usage: %s %s\n%s\n", cmd->name, synopsis, summary);
    options_print_help(parser, stdout);
    return 0;
}
