/* inquiry_messages.h: what the controller asks a node on a user's behalf, once it has checked that user. */
#pragma once

#include "wire/diagnosis_requests.h"
#include "wire/requests.h"

/* The node works the path out from the job's record, and opens it as the job's owner. */
struct log_inquiry {
    uint64_t id;
    struct job job;
    u32_vector groups; /* Those that the job ran with. */
    struct log_request request;
};

struct usage_inquiry {
    uint64_t id;
    struct run_id run;
    bool with_processes;
};

struct inquiry_answer {
    uint64_t id;
    const struct refusal *refusal; /* If this is set, the rest is not. */
    const struct log_piece *log;
    usage_snapshot_vector snapshots;
};

extern const struct record_type log_inquiry_type, usage_inquiry_type, inquiry_answer_type;
