/* used_options.h: prints the options that are in force, which is the first thing that --verbose adds to any
 * of Slurm's commands. */
#pragma once

#include "cli/common/command.h"

/* Returns how many times --verbose was given. */
uint32_t used_options_verbosity(const struct option_parser *parser);
/* Lists the options on stderr by name, whether they came from directives, variables or the command line.
 * `time_limit` is shown as the value of --time, and may be NULL. */
void used_options_list(const struct invocation *cmd, const struct option_parser *parser,
                       const char *time_limit);
/* Prints a block of "KEY = VALUE" lines, as squeue, sinfo, sprio and sbcast do. Each of the comma-separated
 * `keys` is the name of an option, or KEY=OPTION if the two differ. KEY?OPTION shows 1 or 0 for whether the
 * option was given. */
void used_options_print_block(const struct option_parser *parser, const char *keys, FILE *out);
