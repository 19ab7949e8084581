/* step_requests.h: how srun, salloc and similar commands get allocations and steps from the controller.
 *
 * An attended job, or a step, is tied to the connection that made it and to any connection that sends
 * MSG_ATTEND for it. When the last of those connections closes, the job or step is cancelled. The exception
 * is a job that was made for one step, if that step has succeeded.
 *
 * If instead the controller restarts, or loses contact with the command's host, the command has a minute to
 * attend again. After such a successful step, it has only a few seconds. */
#pragma once

#include "model/run_report.h"
#include "model/step_request.h"

/* This request also attends the job. It is answered when the job has started, or refused with ERR_JOB_ENDED
 * if the job never will. */
struct await_start_request {
    uint64_t job;
    bool immediate; /* The request is refused with ERR_BUSY if it would have to wait. */
};

struct start_reply {
    struct job job;
    const char *cluster_name;
    uint32_t kill_wait_s;   /* This is KillWait. salloc gives its command this long to end after a signal. */
    job_vector later_parts; /* The other parts of a heterogeneous job. */
};

struct make_step_request {
    struct step_request request;
    /* The request is refused with ERR_BUSY if it would have to wait for the job's other steps. */
    bool immediate;
};

/* A ticket describes a step to the step's nodes. It reaches them through the step's tree, and they trust it
 * because it comes with the right key. */
struct step_ticket {
    uint64_t epoch;
    struct job job; /* The job's allocation lists no steps here. */
    struct job_step step;
    struct array_bounds array;
    string_vector addresses; /* The step_address of each of the step's nodes. */
    u32_vector groups;       /* The owner's groups, as the kernel reported them. */
    bool attach_only; /* The ticket lets its holder attach to the step's streams, but not start anything. */
    uint32_t kill_wait_s; /* This tells srun how long the tasks may take to end once they are told to. */
};

struct step_grant {
    struct bytes ticket; /* This is an encoded step_ticket. */
    /* The key is the HMAC-SHA-256 of the ticket's SHA-256 digest, under the key in the desired_state. So each
     * of the job's nodes can compute it from the digest alone. */
    struct bytes key;
};

/* The secret is random, and is made once for a cluster. The key of an attempt is the HMAC of the attempt's id
 * under this secret. */
struct cluster_secret {
    struct bytes key;
};

/* This request ends an attended job, as if the job's script had ended with this exit code or signal. */
struct release_request {
    uint64_t job;
    uint32_t exit_code, signal;
};

/* This answers MSG_ATTEND once the job or step is being stopped, or has ended. */
struct attend_reply {
    enum stop_cause stop; /* This is STOP_NONE if the job or step ended by itself. */
};

/* This request lists the ended steps of some jobs. An array task is named by its own id. Running steps are
 * found in the job's allocation instead. */
struct step_query {
    u64_vector jobs;
    uint64_t next_job, after; /* These two are the cursor. */
};

struct step_page {
    step_vector steps;
    bool more;
    uint64_t next_job, after;
};

extern const struct record_type cluster_secret_type, step_query_type, step_page_type,
    await_start_request_type, start_reply_type, make_step_request_type, step_ticket_type, step_grant_type,
    release_request_type, attend_reply_type;
