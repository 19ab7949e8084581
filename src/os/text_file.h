/* text_file.h: the one reader of the text files that users hand over, whichever system saved them. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Appends the file to `out` as plain text: UTF-16 becomes UTF-8, byte order marks are dropped, and every line
 * ends in a newline alone, the last one too. Lines keep their numbers. A file with a NUL is refused. */
bool text_file_read(const char *path, size_t max_bytes, struct buffer *out, struct error *err);
/* Does the same for all that is left to read from a descriptor. Messages call the file `name`. */
bool text_fd_read(int fd, const char *name, size_t max_bytes, struct buffer *out, struct error *err);

/* The rest is for scripts, parts of which must keep their bytes. */

/* Converts the text to UTF-8 if it starts with the byte order mark of UTF-16 or UTF-32. */
bool text_decode(struct buffer *text, const char *name, struct error *err);
/* Appends the text with plain line ends, and without byte order marks at the starts of lines. A carriage
 * return that no newline follows ends a line only if `lone_returns_end_lines` is set. */
void text_append_lines(struct buffer *out, struct bytes text, bool lone_returns_end_lines);
