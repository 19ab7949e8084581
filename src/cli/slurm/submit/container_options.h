/* container_options.h: the options of Pyxis, which sbatch, salloc and srun share. Each option sets one of the
 * variables that container_spec.h describes. */
#pragma once

#include "cli/slurm/submit/job_request.h"

/* The table's target must start with a struct job_request. */
extern const struct option_table container_options;

/* Adds this process's own container variables, which --export=NONE must not drop, under those that are in
 * `environment` already. Then checks the request as a whole. */
bool container_options_finish(struct arena *arena, string_vector *environment, struct error *err);
/* Warns if the options have set container variables, but nothing names an image or a container. */
void container_options_warn(struct arena *arena, const string_vector *variables, string_vector *warnings);
