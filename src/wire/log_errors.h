/* log_errors.h: finding what went wrong in the file that holds a job's errors. */
#pragma once

#include "model/output_errors.h"

/* Searches the beginning and the end of what the file holds from `start` on. Returns false if there is no
 * such regular file, or if it cannot be read. This call may block. */
bool log_errors_read(const char *path, uint64_t start, struct error_search search, struct arena *arena,
                     struct output_errors *errors);
/* If the errors explain nothing, searches the output file, and takes what that explains. This call may block.
 */
void log_errors_add_output(const char *path, struct error_search search, struct arena *arena,
                           struct output_errors *errors);
