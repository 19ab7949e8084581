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

struct usage_inquiry {
    uint64_t id;
    struct run_id run;
    bool with_processes;
};

struct inquiry_answer {
    uint64_t id;
    const struct refusal *refusal; /* If there is a refusal, the members below are not set. */
    const struct log_piece *log;
    usage_snapshot_vector snapshots;
};

extern const struct record_type log_inquiry_type, usage_inquiry_type, inquiry_answer_type;
