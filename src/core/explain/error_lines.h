/* error_lines.h: the end of a log, and what it gives away. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

/* The last lines that are not blank, as a terminal would leave them: a carriage return starts a line afresh.
 * Tabs become spaces, and a line is cut at `max_bytes` bytes. Other control characters are left in. */
string_vector error_lines_last(struct arena *arena, struct bytes tail, size_t max_lines, size_t max_bytes);
/* Advice for a well-known error among them, the latest first. NULL if there is none. */
const char *error_lines_advice(const string_vector *lines);
