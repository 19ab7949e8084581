/* for_sbatch.h: #PBS lines in a script that is given to sbatch. They mean what they do to Slurm, which is not
 * always what they do to PBS: a chunk is a node, and the job starts where it was submitted. */
#pragma once

#include "cli/common/options.h"
#include "cli/common/script.h"

/* Applies them, wherever they stand, as options of `sbatch`, which is that command's parser. */
bool pbs_apply_for_sbatch(const struct script *script, struct option_parser *sbatch, struct error *err);
