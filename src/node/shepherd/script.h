/* script.h: the node's copy of a batch script, and running it. */
#pragma once

#include "base/error.h"
#include "model/job_spec.h"

#include <sys/stat.h>

/* Start one as { .path = path }. */
struct script_copy {
    const char *path;
    struct buffer hash; /* Of what was written last. */
    struct stat written;
};

/* Leaves a file that only the job's owner can read. One that is already right is kept. */
bool script_copy_update(struct script_copy *copy, const struct job_spec *spec, struct bytes script,
                        struct error *err);
void script_copy_free(struct script_copy *copy); /* Leaves the file. */

struct interpreter {
    const char *program;
    const char *argument; /* NULL if there is none. */
};

/* Reads a "#!" line as the kernel does. A script without one is for /bin/sh. */
struct interpreter script_interpreter(struct arena *arena, const char *start);
/* Returns only if it fails. */
void script_exec(struct arena *arena, const char *path, const string_vector *arguments,
                 const char **environment, struct error *err);
/* The same, with the interpreter that qsub's -S named. */
void script_exec_with(struct arena *arena, const char *shell, const char *path,
                      const string_vector *arguments, const char **environment, struct error *err);
