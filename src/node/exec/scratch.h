/* scratch.h: the private TMPDIR and the host file that Grid Engine and PBS give a job, and take back. */
#pragma once

#include "base/error.h"
#include "model/job.h"

/* Both are NULL for a job from sbatch, and then no function here does anything. */
struct scratch {
    char *folder;
    char *host_file; /* Beside the folder, which scripts empty and copy. NULL if the job gets none. */
};

/* Chooses names that nobody can guess. Call it in the shepherd. */
struct scratch scratch_name(const struct job *job);
/* Call it as the job's owner. */
bool scratch_make(const struct scratch *scratch, const struct job *job, struct error *err);
/* Call it in the shepherd, once the job's processes are gone. Forgets the names. */
void scratch_remove(struct scratch *scratch, const struct job_spec *spec);
/* Call it in the agent, for a shepherd that was killed. It leaves the work to a child, and does not wait. */
void scratch_remove_abandoned(const char *folder, uint32_t uid, uint32_t gid);
