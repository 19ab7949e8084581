/* step_streams.h: connects a step's streams as srun's --input, --output, --error, --label and --pty ask. */
#pragma once

#include "cli/slurm/interactive/srun_options.h"
#include "cli/slurm/interactive/step_watch.h"

/* Fills in the streams of `launch` and `watch`. The launch must already have its folder, and the watch its
 * ticket. Files that all tasks share are opened here, and stay open until the program ends. */
bool step_streams_connect(const struct srun_request *request, struct step_launch *launch,
                          struct step_watch *watch, struct error *err);
