/* user_program.h: the last step of every child that becomes a user's program, whether a batch script or a
 * task.
 *
 * No other code on the node passes a job's command to exec. */
#pragma once

#include "base/vector.h"

struct user_program {
    string_vector words;      /* The program and its arguments. */
    const char **environment; /* NAME=VALUE strings, ending with NULL. */
    /* Whether to look for a name without a slash on the environment's PATH, and to run a file without a "#!"
     * line with /bin/sh, as a shell does. */
    bool searches_path;
};

/* Replaces the calling process, which must already be confined and must already be the job's owner. Returns
 * only on failure, and then gives the errno. */
int user_program_exec(const struct user_program *program);
