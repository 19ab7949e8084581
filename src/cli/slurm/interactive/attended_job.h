/* attended_job.h: gets a job, or a step in a job, for a command that stays connected while the job runs. The
 * messages about waiting are in Slurm's words. */
#pragma once

#include "cli/slurm/interactive/attended_request.h"
#include "client/attachment.h"
#include "model/variables.h"

#include <signal.h>

struct granted_step {
    const struct step_grant *grant;
    const struct step_ticket *ticket;
};

/* To start an attended job, set `cmd` and `request`, set `interrupts` to -1, and leave the rest zero. */
struct attended_job {
    const struct invocation *cmd;
    const struct attended_request *request;
    /* The descriptor from interrupts_open. A signal that tells the command to end also ends any wait. */
    int interrupts;
    struct attachment attachment;
    const struct start_reply *start; /* The start of the job that attended_job_obtain got. */
    struct granted_step first_step;  /* Set if the step was granted together with the job. */
    uint64_t step_key;               /* The retry key of the step. */
    bool waited;
    submission_vector later_parts; /* These are submitted with the job, which is then heterogeneous. */
};

#define AUTO_ATTENDED_JOB CLEANUP(attended_job_close)

/* Each function that returns an int reports its own failure. It returns the status to exit with, or 0 on
 * success. */

/* Connects to the controller and starts to catch signals. `ignored` is passed to interrupts_open. */
int attended_job_connect(struct attended_job *attended_job, const sigset_t *ignored);
/* Implements --test-only: says when and where the job could start, and submits nothing. */
int attended_job_try(struct attended_job *attended_job, const struct submission *submission);
/* Submits the job and waits until it has started. `first_step` may be NULL. It is a step to grant together
 * with the job, as in struct submit_request. */
int attended_job_obtain(struct attended_job *attended_job, const struct submission *submission,
                        const struct step_request *first_step);
/* Finds the id of the job's own record. For an array task, that id differs from the ARRAY_INDEX form that
 * users write. */
int attended_job_find_job(struct attended_job *attended_job, const struct job_ref *ref, uint64_t *id);

/* Makes a step, and waits for the job's other steps to free resources if necessary. If `step` could never fit
 * in the job and `smaller` is not NULL, tries `smaller` instead. */
int attended_job_make_step(struct attended_job *attended_job, const struct step_request *step,
                           const struct step_request *smaller, struct granted_step *granted);
/* Gets a ticket for attaching to a step that is already running. */
int attended_job_join_step(struct attended_job *attended_job, const struct job_ref *ref,
                           struct granted_step *granted);

/* Adds the variables that describe the parts of the job that attended_job_obtain got, if it has parts. */
void attended_job_describe_parts(const struct attended_job *attended_job, struct variables *variables);

string_vector step_node_names(struct arena *arena, const struct job_step *step);

/* Ends the job that attended_job_obtain got, if there is one, with this outcome. A failure is reported, but
 * does not change the command's exit status. */
void attended_job_release(struct attended_job *attended_job, uint32_t exit_code, uint32_t signal);
void attended_job_close(struct attended_job *attended_job);
