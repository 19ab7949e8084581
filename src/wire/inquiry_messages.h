/* inquiry_messages.h: the questions that the controller asks a node on a user's behalf, after it has checked
 * that user's rights. */
#pragma once

#include "wire/diagnosis_requests.h"
#include "wire/requests.h"

/* The node derives the log's path from the job's record, and opens the file as the job's owner. */
struct log_inquiry {
    uint64_t id;
    struct job job;
    u32_vector groups; /* The groups that the job ran with. */
    struct log_request request;
    const char *path; /* A file of one of the job's steps, to read in place of the script's. May be NULL. */
    const char *script_folder; /* The agent tells its reader where it keeps the copies of scripts. */
};

/* Which CPUs an attempt holds on one node. A node numbers its CPUs from 0, as the controller counts them. */
struct held_cpus {
    uint64_t job;
    uint32_t attempt;
    const char *node;
    uint32_t count;
    u32_vector ids;
};

typedef VECTOR(struct held_cpus) held_cpus_vector;

#define HELD_CPUS_MAX_JOBS 4096U

struct held_cpus_request {
    u64_vector jobs; /* The jobs' own ids, of which there are at most HELD_CPUS_MAX_JOBS. */
};

/* The reply leaves out the jobs that hold nothing, and the nodes that do not answer. */
struct held_cpus_reply {
    held_cpus_vector held;
};

struct usage_inquiry {
    uint64_t id;
    struct run_id run;
    bool with_processes;
    held_cpus_vector held; /* If there are any, the node fills in their ids, and measures nothing. */
};

struct inquiry_answer {
    uint64_t id;
    const struct refusal *refusal; /* If there is a refusal, the members below are not set. */
    const struct log_piece *log;
    usage_snapshot_vector snapshots;
    held_cpus_vector held;
};

extern const struct record_type log_inquiry_type, usage_inquiry_type, inquiry_answer_type, held_cpus_type,
    held_cpus_request_type, held_cpus_reply_type;
