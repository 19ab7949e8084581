/* slurm.h: Slurm's commands, and the words that they share. */
#pragma once

#include "cli/common/command.h"

int sacct_main(struct invocation *cmd);
int salloc_main(struct invocation *cmd);
int sattach_main(struct invocation *cmd);
int sbatch_main(struct invocation *cmd);
int sbcast_main(struct invocation *cmd);
int scancel_main(struct invocation *cmd);
int scontrol_main(struct invocation *cmd);
int sdiag_main(struct invocation *cmd);
int seff_main(struct invocation *cmd);
int sinfo_main(struct invocation *cmd);
int squeue_main(struct invocation *cmd);
int srun_main(struct invocation *cmd);
int sstat_main(struct invocation *cmd);

/* Prints the --version line, and returns 0. */
int slurm_print_version(void);
/* Slurm's words for the error, which tools look for. NULL if it has none. */
const char *slurm_error_phrase(enum error_code code);
/* That phrase where there is one, then ": " and rota's sentence. */
const char *slurm_error_text(struct arena *arena, enum error_code code, const char *sentence);
