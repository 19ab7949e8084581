/* for_sbatch.h: reads the #PBS lines of a script that is given to sbatch. The lines mean what they mean to
 * Slurm, which is not always what they mean to PBS: a chunk is a node, and the job starts in the folder
 * where it was submitted. */
#pragma once

#include "cli/common/options.h"
#include "cli/common/script.h"

/* Applies the #PBS lines, wherever they stand in the script, as options to `sbatch`, which is that
 * command's parser. */
bool pbs_apply_for_sbatch(const struct script *script, struct option_parser *sbatch, struct error *err);
