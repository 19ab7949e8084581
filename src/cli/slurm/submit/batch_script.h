/* batch_script.h: loads the script that sbatch submits, and applies its #SBATCH lines. */
#pragma once

#include "cli/common/script.h"
#include "cli/slurm/submit/batch_options.h"

struct batch_script {
    struct script script;
    const char *path; /* NULL if the script came from stdin or --wrap. */
    const char *default_job_name;
};

/* Makes the script from `wrap` if `wrap` is not NULL. Otherwise reads the file that the first operand names,
 * or stdin if there is no operand. */
bool batch_script_load(struct arena *arena, const char *wrap, const string_vector *operands,
                       struct batch_script *loaded, struct error *err);
/* Refuses a script that is empty or names no interpreter. batch_script_load makes this check itself. */
bool batch_script_check(const struct script *script, struct error *err);
/* Applies the #SBATCH lines that come before the first command. Then applies any #BSUB and #PBS lines, as
 * Slurm does. An error names the file and the line. `#SBATCH hetjob` lines divide the lines among parts, and
 * only those of the part at `index` are applied. */
bool batch_script_apply_part(const struct script *script, uint32_t index, struct option_parser *parser,
                             uint32_t *part_count, struct error *err);
/* Does the same for a caller that takes only a script of one part. */
bool batch_script_apply(const struct script *script, struct option_parser *parser, struct error *err);
