/* diagnosis_requests.h: asking why a job fares as it does, what it uses, and what it has written.
 *
 * Each request names a job by its own id, even a task of an array. Attempt 0 means the latest. */
#pragma once

#include "model/finding.h"
#include "model/output_path.h"
#include "model/run_report.h"

struct explain_request {
    struct run_id run;
    struct high_water siblings;
    const char *tasks; /* Of a block, those that the advice is to name, as in ranges.h. NULL: all. */
};

struct explanation {
    struct job job;
    int64_t now_ms;
    finding_vector findings; /* A healthy job has none. */
    string_vector gaps;      /* Sentences on what could not be looked at, such as a node that is silent. */
};

struct usage_request {
    struct run_id run;
    bool with_processes; /* And the load of each CPU. For the owner or an operator, on the first nodes. */
};

/* A script or a step on one node, as it is just now. Its series is left out. */
struct live_run {
    const char *node;
    struct usage_snapshot snapshot;
};

struct usage_report {
    struct job job;
    int64_t now_ms;
    struct usage usage; /* Of the whole attempt, with what still runs. So is the series. */
    struct usage_series series;
    step_vector steps;            /* Those that have ended. */
    VECTOR(struct live_run) live; /* In the job's order of nodes; on each, the script first. */
    string_vector gaps;           /* A sentence for each node whose part is missing. */
};

#define LOG_PIECE_BYTES (256U << 10)

struct log_request {
    struct run_id run;
    enum stream stream;
    int64_t offset;      /* A negative one counts back from the end. */
    uint32_t most_bytes; /* 0, or more than LOG_PIECE_BYTES, means that. */
};

struct log_piece {
    const char *node, *path; /* NULL if the attempt has not started. */
    bool exists;
    uint64_t file_size;
    uint64_t offset; /* Of `data`. It is 0 if the file has been cut shorter than the offset asked for. */
    struct bytes data;
    /* From before the file was read: if the state is final, nothing is still to be written. */
    uint32_t attempt;
    enum job_state state;
};

extern const struct record_type explain_request_type, explanation_type, usage_request_type, live_run_type,
    usage_report_type, log_request_type, log_piece_type;
