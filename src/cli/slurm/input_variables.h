/* input_variables.h: the variables in the manuals of Slurm's commands that no option's row names. */
#pragma once

#include "cli/common/options.h"

/* Adds the variables of a command, such as "srun", to its parser. */
void input_variables_add(struct option_parser *parser, const char *command);
