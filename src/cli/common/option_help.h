/* option_help.h: lists a parser's options and variables for --help. scripts/manual/commands.py reads the
 * list, and makes the man pages and the compatibility page from it. */
#pragma once

#include "cli/common/options.h"

void options_print_help(const struct option_parser *parser, FILE *out);
