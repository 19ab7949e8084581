/* remote_command.h: what the desktop asks of the other end, as `rota --errand WORD...`.
 *
 * The words pass through a login shell of any kind, so they hold only bytes that none treats specially. Each
 * starts with the letter of its kind. One of an unknown kind is refused. */
#pragma once

#include "cli/common/command.h"

#define REMOTE_COMMAND_OPTION "--errand"

enum remote_command_kind {
    REMOTE_COMMAND_WORD = 'w', /* Of the command line, starting with the command's name. */
    REMOTE_COMMAND_SIZE = 's', /* The last word names a script, which is the next this many bytes of stdin. */
    REMOTE_COMMAND_VARIABLE = 'v', /* NAME=VALUE */
    REMOTE_COMMAND_FOLDER = 'd',   /* To work in, unless an earlier one exists. */
};

const char *remote_command_encode(struct arena *arena, enum remote_command_kind kind, const char *text);
/* The other end. `run` has the words that follow the option. */
int remote_command_run(const struct invocation *cmd);
