/* command.h: every command is a function. This file describes a call of a command, and prints
 * the command's errors, warnings and help. */
#pragma once

#include "cli/common/options.h"

/* One call of a command. The command's function takes this struct and returns the exit status. */
struct invocation {
    const char *name; /* The name, such as "sbatch" or "rota up". */
    string_vector words;
    struct arena *arena; /* The arena lasts until the program ends. */
};

/* Prints "NAME: error: TEXT" on stderr with control characters masked, and returns `status`. */
int command_fail(const struct invocation *cmd, int status, const char *format, ...) PRINTF_LIKE(3, 4);
/* Flushes stdout. Returns `status`, or fails if any output was lost. */
int command_finish(const struct invocation *cmd, int status);
/* Prints "NAME: TEXT" on stderr, with control characters masked. */
void command_note(const struct invocation *cmd, const char *format, ...) PRINTF_LIKE(2, 3);
/* Prints "NAME: warning: TEXT" on stderr, with control characters masked. */
void command_warn(const struct invocation *cmd, const char *text);
/* Prints a warning only if stderr is a terminal, because tools parse stderr too. */
void command_advise(const struct invocation *cmd, const char *text);
void command_advise_all(const struct invocation *cmd, const string_vector *texts);
/* Prints "Usage: NAME SYNOPSIS", the summary and the options, and returns 0. */
int command_help(const struct invocation *cmd, const char *synopsis, const char *summary,
                 const struct option_parser *parser);
