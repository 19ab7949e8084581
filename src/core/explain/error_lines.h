/* error_lines.h: extracts the last lines of a job's error output, and recognises well-known errors in
 * them. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

/* Returns the last lines that are not blank, as a terminal would show them: a carriage return starts its line
 * again. Tabs become spaces, and each line is cut at `max_bytes`. Other control characters are left in. */
string_vector error_lines_last(struct arena *arena, struct bytes tail, size_t max_lines, size_t max_bytes);
/* Returns advice for the latest well-known error among the lines, or NULL if there is none. */
const char *error_lines_advice(const string_vector *lines);
