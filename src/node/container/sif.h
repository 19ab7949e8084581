/* sif.h: reads from an image in Apptainer's format what Apptainer itself ignores. */
#pragma once

#include "base/arena.h"

/* Returns the working folder of the Docker image that the SIF file was built from, or NULL. */
const char *sif_work_dir(struct arena *arena, int fd);
