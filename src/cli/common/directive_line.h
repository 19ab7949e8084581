/* directive_line.h: the options on one line of a script or of a file of defaults. */
#pragma once

#include "cli/common/options.h"

#define DIRECTIVE_BLANKS " \t\r\v\f"

/* The words that directive_apply would read. None if a quote is left open. */
string_vector directive_words(struct arena *arena, const char *text);

/* Applies one directive's options. Words are split as a shell would, with no expansion, up to any bare '#'.
 * Where the mistake is typographic or a lack of quotes, the error shows the line as it should be. */
bool directive_apply(struct option_parser *parser, const char *marker, const char *text, struct error *err);
