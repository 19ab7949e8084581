/* bsub_lines.h: reads the #BSUB lines of a script that was written for LSF, as options of sbatch. */
#pragma once

#include "cli/common/options.h"
#include "cli/common/script.h"

#define BSUB_MARKER "#BSUB"

/* Applies the lines, wherever they stand in the script, to `sbatch`, which is that command's parser. */
bool bsub_lines_apply(const struct script *script, struct option_parser *sbatch, struct error *err);
