/* command.h: what every command of the multi-call program shares. */
#pragma once

#include "cli/common/options.h"

/* One run of a command. Its function returns the exit status. */
struct invocation {
    const char *name; /* "sbatch", or "rota up". */
    string_vector words;
    struct arena *arena; /* Lasts until the program ends. */
};

/* Prints "NAME: error: TEXT" on stderr with control characters masked, and returns `status`. */
int command_fail(const struct invocation *cmd, int status, const char *format, ...) PRINTF_LIKE(3, 4);
/* Prints "NAME: TEXT" in the same way. */
void command_note(const struct invocation *cmd, const char *format, ...) PRINTF_LIKE(2, 3);
/* Prints "NAME: warning: TEXT" in the same way. */
void command_warn(const struct invocation *cmd, const char *text);
/* The same, but only to a terminal, since tools parse stderr too. */
void command_advise(const struct invocation *cmd, const char *text);
void command_advise_all(const struct invocation *cmd, const string_vector *texts);
/* Prints "Usage: NAME SYNOPSIS", the summary and the options, and returns 0. */
int command_help(const struct invocation *cmd, const char *synopsis, const char *summary,
                 const struct option_parser *parser);
