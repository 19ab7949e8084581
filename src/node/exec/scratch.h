/* scratch.h: makes and removes the private TMPDIR and the host file that Grid Engine and PBS give a job. */
#pragma once

#include "base/error.h"
#include "model/job.h"

/* Both members are NULL for a job from sbatch, and the functions below then do nothing. */
struct scratch {
    char *folder;
    /* The host file lies beside the folder and not inside, because scripts empty and copy the folder. It is
     * NULL if the job gets no host file. */
    char *host_file;
};

/* Chooses names that nobody can guess. Call this function in the shepherd. */
struct scratch scratch_name(const struct job *job);
/* Makes the folder and the host file. Call this function as the job's owner. */
bool scratch_make(const struct scratch *scratch, const struct job *job, struct error *err);
/* Removes the folder and the host file, and frees their names. Call this function in the shepherd, once the
 * job's processes are gone. */
void scratch_remove(struct scratch *scratch, const struct job_spec *spec);
/* Removes the files of a job whose shepherd was killed. The agent calls this function, which leaves the work
 * to a child and does not wait. */
void scratch_remove_abandoned(const char *folder, uint32_t uid, uint32_t gid);
