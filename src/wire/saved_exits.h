/* saved_exits.h: a file of the exits that a pilot could not report before it ended. With it, a job that
 * finished while the controller was down is not run again. */
#pragma once

#include "model/run_report.h"

typedef VECTOR(struct run_exit) run_exit_vector;

/* Appends the exit to the file's future content. */
void saved_exits_add(struct buffer *content, const struct run_exit *exit);
/* Returns the exits, with the file's age added to theirs. A file that is missing or damaged has none. */
run_exit_vector saved_exits_read(struct arena *arena, const char *path);
