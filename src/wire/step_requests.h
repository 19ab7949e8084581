/* step_requests.h: how srun and its kin get allocations and steps from the controller.
 *
 * An attended job, or a step, is tied to the connection that made it and to any that sends MSG_ATTEND for it.
 * When the last of those closes, it is cancelled, unless its one step has succeeded. If instead the
 * controller restarts or loses sight of the command's host, the command has a minute to attend again, or a
 * few seconds after such a success. */
#pragma once

#include "model/run_report.h"
#include "model/step_request.h"

/* Also attends the job. Answered when it has started; refused with ERR_JOB_ENDED if it never will. */
struct start_wait {
    uint64_t job;
    bool immediate; /* Refuse with ERR_BUSY rather than wait. */
};

struct start_reply {
    struct job job;
    const char *cluster_name;
    uint32_t kill_wait_s; /* KillWait. salloc gives its command this long to end after a signal. */
};

struct step_ask {
    struct step_request request;
    bool immediate; /* Refuse with ERR_BUSY rather than wait for the job's other steps. */
};

/* What a step's nodes are shown. It reaches them through the step's tree, and they trust it for its key. */
struct step_ticket {
    uint64_t epoch;
    struct job job; /* Without the steps of its run. */
    struct job_step step;
    struct array_shape array;
    string_vector addresses; /* The step_address of each of the step's nodes. */
    u32_vector groups;       /* The owner's, from the kernel. */
    bool attach_only;        /* It lets its holder join the step's streams, and start nothing. */
    uint32_t kill_wait_s;    /* For srun: how long the tasks may take to end once they are told to. */
};

struct step_grant {
    struct bytes ticket; /* An encoded step_ticket. */
    /* HMAC-SHA-256 of the ticket's SHA-256 digest under the desired_state's key, so that each of the job's
     * nodes can work it out from the digest alone. */
    struct bytes key;
};

/* Random, and made once for a cluster. The key of an attempt is the HMAC of its id under this. */
struct cluster_secret {
    struct bytes key;
};

/* Ends an attended job as if its script had ended so. */
struct release_request {
    uint64_t job;
    uint32_t exit_code, signal;
};

/* Answers MSG_ATTEND once the job or step is being stopped, or has ended. */
struct attend_reply {
    enum stop_cause stop; /* STOP_NONE if it ended of its own accord. */
};

/* The ended steps of these jobs, each task of an array by its own id. Running ones are in the job's run. */
struct step_query {
    u64_vector jobs;
    uint64_t next_job, after; /* The cursor. */
};

struct step_page {
    step_vector steps;
    bool more;
    uint64_t next_job, after;
};

extern const struct record_type cluster_secret_type, step_query_type, step_page_type, start_wait_type,
    start_reply_type, step_ask_type, step_ticket_type, step_grant_type, release_request_type,
    attend_reply_type;
