/* paths.h: the files of a job's streams, from the words of Grid Engine and PBS to output_path.h's. */
#pragma once

#include "cli/qsub/request.h"

/* The variables that a dialect's paths may hold, for directive_rules. */
#define SGE_PATH_VARIABLES "HOME,USER,JOB_ID,JOB_NAME,HOSTNAME,TASK_ID"
#define PBS_PATH_VARIABLES \
    "HOME,USER,PBS_JOBID,PBS_JOBNAME,PBS_ARRAYID,PBS_ARRAY_INDEX,PBS_O_WORKDIR,PBS_O_HOME"

/* Expands a leading ~, $HOME or $USER in a working directory. NULL gives NULL. */
const char *qsub_expand_folder(struct arena *arena, const char *written);
/* Sets the spec's three paths and its open mode from the request's. Relative ones start from `folder`. */
bool qsub_resolve_paths(struct arena *arena, struct qsub_request *request, const char *folder,
                        struct error *err);
