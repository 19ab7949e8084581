/* batch_script.h: the script that sbatch submits, and its #SBATCH lines. */
#pragma once

#include "cli/common/script.h"
#include "cli/slurm/submit/batch_options.h"

struct batch_script {
    struct script script;
    const char *path; /* NULL if it came from stdin or --wrap. */
    const char *default_job_name;
};

/* From `wrap` if that is not NULL, else from the file that the first operand names, else from stdin. */
bool batch_script_load(struct arena *arena, const char *wrap, const string_vector *operands,
                       struct batch_script *loaded, struct error *err);
/* Refuses one that is empty or names no interpreter. batch_script_load has done so. */
bool batch_script_check(const struct script *script, struct error *err);
/* Applies the #SBATCH lines before the first command and then, as Slurm does, any #PBS lines. Errors name
 * file and line. */
bool batch_script_apply(const struct script *script, struct option_parser *parser, struct error *err);
