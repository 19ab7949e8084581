/* errand.h: what the desktop asks of the other end, as `rota --errand WORD...`.
 *
 * The words pass through a login shell of any kind, so they hold only bytes that none treats specially. Each
 * starts with the letter of its kind. One of an unknown kind is refused. */
#pragma once

#include "cli/command.h"

#define ERRAND_OPTION "--errand"

enum errand_kind {
    ERRAND_WORD = 'w',     /* Of the command line, starting with the command's name. */
    ERRAND_SIZE = 's',     /* The last word names a script, which is the next this many bytes of stdin. */
    ERRAND_VARIABLE = 'v', /* NAME=VALUE */
    ERRAND_FOLDER = 'd',   /* To work in, unless an earlier one exists. */
};

const char *errand_encode(struct arena *arena, enum errand_kind kind, const char *text);
/* The other end. `run` has the words that follow the option. */
int errand_run(const struct invocation *cmd);
