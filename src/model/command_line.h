/* command_line.h: finds the part of a command line that other users may see. The rest may hold secrets. */
#pragma once

#include "base/arena.h"

/* Returns the line up to its first blank or shell metacharacter. That is "./run" for "./run -k KEY", and
 * "KEY" for "KEY=1 run". */
const char *command_line_public_part(struct arena *arena, const char *line);
/* Returns the default name of a job. Names are public, so the name comes from the public part of the line. */
const char *command_line_job_name(struct arena *arena, const char *line);
