/* json_print.h: the one way to turn a JSON value into text. The text is printable ASCII: every other
 * character is escaped, so that no control character in a user's text can reach a terminal. */
#pragma once

#include "base/buffer.h"

#include <jansson.h>
#include <stdio.h>

enum json_layout {
    JSON_LAYOUT_COMPACT,  /* One line without spaces, for the API and for events. */
    JSON_LAYOUT_ONE_LINE, /* One line with a space after each colon and comma. */
    JSON_LAYOUT_INDENT_2, /* A line for each member, as rota's own verbs print. */
    JSON_LAYOUT_INDENT_4, /* A line for each member, as PBS prints. */
};

/* Appends the text of `value` to `out`, with no newline after it. Takes `value`. */
void json_append(struct buffer *out, json_t *value, enum json_layout layout);
/* Prints the text of `value`, with no newline after it. Takes `value`. */
void json_print(FILE *out, json_t *value, enum json_layout layout);
/* Prints `value` as the whole output of a command: indented by two spaces, and ended by a newline. Takes
 * `value`. */
void json_print_document(FILE *out, json_t *value);
