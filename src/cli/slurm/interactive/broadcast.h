/* broadcast.h: copies a file to a job's nodes, for sbcast and srun --bcast. The file is sent as the input of
 * an internal step, which is neither listed nor kept in the history. */
#pragma once

#include "cli/slurm/interactive/attended_job.h"

struct broadcast {
    uint64_t job;
    const char *nodes; /* NULL means all of the job's nodes. */
    const char *source;
    const char *destination; /* The path must be absolute. */
    bool replace, keep_times;
};

/* Copies the file, reports any failure, and returns the status to exit with. On each node the copy appears
 * whole or not at all. */
int broadcast_file(const struct attended_job *attended_job, const struct broadcast *broadcast);
