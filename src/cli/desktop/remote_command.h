/* remote_command.h: the form in which a desktop sends a command to the remote machine, `rota --errand
 * WORD...`, and the code that runs it there.
 *
 * The words pass through a login shell of any kind, so they hold only bytes that no shell treats
 * specially. Each word starts with the letter of its kind. A word of an unknown kind is refused. */
#pragma once

#include "cli/common/command.h"

#define REMOTE_COMMAND_OPTION "--errand"

enum remote_command_kind {
    REMOTE_COMMAND_WORD = 'w', /* One word of the command line. The first is the command's name. */
    /* The size of a file in bytes. The previous word is the file's path on the desktop, and its content comes
     * next on stdin. */
    REMOTE_COMMAND_SIZE = 's',
    REMOTE_COMMAND_VARIABLE = 'v', /* A variable, as NAME=VALUE. */
    REMOTE_COMMAND_FOLDER = 'd',   /* A folder to work in. The first such folder that exists is used. */
};

const char *remote_command_encode(struct arena *arena, enum remote_command_kind kind, const char *text);
/* Runs the command on the remote machine. `cmd` has the words that follow --errand. */
int remote_command_run(const struct invocation *cmd);
