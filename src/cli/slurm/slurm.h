/* slurm.h: declares Slurm's commands, and provides the version line and the error phrases that they share. */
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
/* Returns Slurm's phrase for the error, which tools look for. Returns NULL if Slurm has no such phrase. */
const char *slurm_error_phrase(enum error_code code);
/* Returns Slurm's phrase for the error, followed by ": " and rota's own sentence. If Slurm has no phrase,
 * returns the sentence alone. */
const char *slurm_error_text(struct arena *arena, enum error_code code, const char *sentence);
