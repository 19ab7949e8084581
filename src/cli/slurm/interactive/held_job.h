/* held_job.h: getting a job, or a step in one, with Slurm's words about the wait. */
#pragma once

#include "cli/slurm/interactive/attended_request.h"
#include "client/attachment.h"

#include <signal.h>

struct granted_step {
    const struct step_grant *grant;
    const struct step_ticket *ticket;
};

/* Start one with its first two members, and `interrupts` as -1. */
struct held_job {
    const struct invocation *cmd;
    const struct attended_request *request;
    int interrupts; /* As in interrupts.h. Any that asks to end gives a wait up. */
    struct attachment attachment;
    const struct start_reply *start; /* Of the job that held_job_obtain got. */
    struct granted_step first_step;  /* If that came with the job. */
    uint64_t step_key;               /* The retry key of its step. */
    bool waited;
};

#define AUTO_HELD_JOB CLEANUP(held_job_close)

/* Each of these reports its own failure, and returns the status to exit with, or 0. */

/* `ignored` is as for interrupts_open. */
int held_job_connect(struct held_job *held_job, const sigset_t *ignored);
/* Answers --test-only. */
int held_job_try(struct held_job *held_job, const struct submission *submission);
/* Submits the job and waits until it has started. `first_step`, or NULL, is as in a submit_request. */
int held_job_obtain(struct held_job *held_job, const struct submission *submission,
                    const struct step_request *first_step);
/* Finds the job's own id, which for a task of an array is not the one that users know. */
int held_job_find_job(struct held_job *held_job, const struct job_ref *ref, uint64_t *id);

/* Waits for the job's other steps if it must. If the job could never hold `step`, tries `smaller` unless that
 * is NULL. */
int held_job_make_step(struct held_job *held_job, const struct step_request *step,
                       const struct step_request *smaller, struct granted_step *granted);
/* For a step that runs. */
int held_job_join_step(struct held_job *held_job, const struct job_ref *ref, struct granted_step *granted);

string_vector step_node_names(struct arena *arena, const struct job_step *step);

/* Gives back the job that held_job_obtain got, if any. A failure is reported, and changes no status. */
void held_job_release(struct held_job *held_job, uint32_t exit_code, uint32_t signal);
void held_job_close(struct held_job *held_job);
