/* text.h: comparing, splitting and joining C strings. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

#include <stdbool.h>

/* A short text is returned by value, so that nothing needs freeing, as in size_text(n).text. */
struct short_text {
    char text[48];
};

struct short_text short_text_printf(const char *format, ...) PRINTF_LIKE(1, 2);

/* These two accept NULL, which equals only NULL. */
bool text_equal(const char *a, const char *b);
bool text_equal_nocase(const char *a, const char *b);
/* Returns what follows `prefix`, or NULL if the text does not start with `prefix`. */
const char *text_after(const char *text, const char *prefix);
const char *text_after_nocase(const char *text, const char *prefix);
const char *text_or(const char *text, const char *otherwise);
const char *text_plural(uint64_t count); /* Returns "" for 1, and otherwise "s". */

/* Splits the text at any byte of `separators`, and leaves out empty pieces. A NULL text has no pieces. */
string_vector text_split(struct arena *arena, const char *text, const char *separators);
char *text_join(struct arena *arena, const string_vector *pieces, const char *separator);
/* Whether the comma-separated `list`, which may be NULL, has this item. */
bool text_list_has(const char *list, const char *item);
bool strings_contain(const string_vector *strings, const char *text);

/* Appends a user's text with every control character shown as '?'. C1 control characters count, and so do
 * Unicode's line and paragraph separators. */
void text_append_printable(struct buffer *out, const char *text);
