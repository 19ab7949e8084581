/* step_streams.h: where srun's --input, --output, --error, --label and --pty lead a step's streams. */
#pragma once

#include "cli/slurm/interactive/srun_options.h"
#include "cli/slurm/interactive/step_watch.h"

/* Fills in the streams of the launch, which has its folder, and of the watch, which has its ticket. Files
 * that all tasks share are opened here, and stay open until the program ends. */
bool step_streams_connect(const struct srun_request *request, struct step_launch *launch,
                          struct step_watch *watch, struct error *err);
