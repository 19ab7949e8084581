/* directive_line.h: reads the options on one line of a script, or of a file of default options. */
#pragma once

#include "cli/common/options.h"

#define DIRECTIVE_BLANKS " \t\r\v\f"

/* Returns the words that directive_apply would read, or no words if a quote is left open. */
string_vector directive_words(struct arena *arena, const char *text);

/* Applies one directive's options. The line is split into words as a shell would split it, without expansion,
 * and ends at any unquoted '#'. If the mistake is a typographic character or a lack of quotes, the error
 * shows the line as it should be written. */
bool directive_apply(struct option_parser *parser, const char *marker, const char *text, struct error *err);
