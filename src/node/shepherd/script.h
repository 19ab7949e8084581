/* script.h: writes the node's copy of a batch script, and runs the copy. */
#pragma once

#include "base/error.h"
#include "model/job_spec.h"

#include <sys/stat.h>

/* Initialize the struct as { .path = path }. */
struct script_copy {
    const char *path;
    struct buffer hash; /* The hash of the script that was written last. */
    struct stat written;
    bool has_system_interpreter; /* The script's first line names a program in /bin or /usr/bin. */
};

/* Writes the script to a file that only the job's owner can read. A file that already holds this script is
 * kept. */
bool script_copy_update(struct script_copy *copy, const struct job_spec *spec, struct bytes script,
                        struct error *err);
void script_copy_free(struct script_copy *copy); /* The file itself is not removed. */

struct interpreter {
    const char *program;
    const char *argument; /* NULL if the line has no argument. */
};

/* Reads a "#!" line as the kernel does. A script without such a line is run by /bin/sh. */
struct interpreter script_interpreter(struct arena *arena, const char *start);
/* Replaces this process with the script. This function returns only if it fails. */
void script_exec(struct arena *arena, const char *path, const string_vector *arguments,
                 const char **environment, struct error *err);
/* As script_exec, but with the interpreter that qsub's -S option named. */
void script_exec_with(struct arena *arena, const char *shell, const char *path,
                      const string_vector *arguments, const char **environment, struct error *err);
