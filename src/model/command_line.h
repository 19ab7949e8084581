/* command_line.h: the part of a command line that other users may see. The rest may hold secrets. */
#pragma once

#include "base/arena.h"

/* The line up to its first blank or sign of the shell's: "./run" for "./run -k KEY", "KEY" for "KEY=1 run".
 */
const char *command_line_public_part(struct arena *arena, const char *line);
/* A job's name is public, so by default it comes from that part too. */
const char *command_line_job_name(struct arena *arena, const char *line);
