/* slurm.h: Slurm's commands, and the words that they share. */
#pragma once

#include "cli/command.h"

int sacct_main(struct invocation *run);
int salloc_main(struct invocation *run);
int sattach_main(struct invocation *run);
int sbatch_main(struct invocation *run);
int sbcast_main(struct invocation *run);
int scancel_main(struct invocation *run);
int scontrol_main(struct invocation *run);
int seff_main(struct invocation *run);
int sinfo_main(struct invocation *run);
int squeue_main(struct invocation *run);
int srun_main(struct invocation *run);
int sstat_main(struct invocation *run);

/* Prints the --version line, and returns 0. */
int slurm_print_version(void);
/* Slurm's words for the error, which tools look for. NULL if it has none. */
const char *slurm_error_phrase(enum error_code code);
/* That phrase where there is one, then ": " and rota's sentence. */
const char *slurm_error_text(struct arena *arena, enum error_code code, const char *sentence);
