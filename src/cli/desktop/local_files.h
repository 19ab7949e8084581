/* local_files.h: finds the files of the desktop that a command must take with it: its scripts, and the lines
 * of
 * --each. */
#pragma once

#include "cli/common/command.h"

struct local_word {
    const char *text;
    const char *file; /* If this is not NULL, the word names a file to send, and this is where to read it. */
};
typedef VECTOR(struct local_word) local_word_vector;

/* Returns the words to send. A file's word becomes its absolute path. A file that does not exist on this
 * machine is left for the remote command to find, as is any mistake. For `rota rerun`, this function may ask
 * the cluster which script the job has. */
local_word_vector local_files_find(const struct invocation *cmd);
