/* output_paths.h: turns the paths that Grid Engine and PBS give for a job's streams into the patterns of
 * model/output_path.h. */
#pragma once

#include "cli/qsub/request.h"

/* These are the variables that each dialect's paths may hold, for struct directive_rules. */
#define SGE_PATH_VARIABLES "HOME,USER,JOB_ID,JOB_NAME,HOSTNAME,TASK_ID"
#define PBS_PATH_VARIABLES \
    "HOME,USER,PBS_JOBID,PBS_JOBNAME,PBS_ARRAYID,PBS_ARRAY_INDEX,PBS_O_WORKDIR,PBS_O_HOME"

/* Expands a leading ~, $HOME or $USER in a working directory. NULL gives NULL. */
const char *qsub_expand_folder(struct arena *arena, const char *written);
/* Sets the spec's paths for stdout, stderr and stdin, and its open mode, from the request. Relative paths
 * start from `folder`. */
bool qsub_resolve_paths(struct arena *arena, struct qsub_request *request, const char *folder,
                        struct error *err);
