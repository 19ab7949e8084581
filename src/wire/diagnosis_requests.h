/* diagnosis_requests.h: requests that ask why a job is waiting or has failed, what it uses, and what it has
 * written.
 *
 * Each request names a job by the job's own id, even if the job is an array task. Attempt 0 means the latest
 * attempt. */
#pragma once

#include "model/finding.h"
#include "model/output_errors.h"
#include "model/output_path.h"
#include "model/run_report.h"

struct explain_request {
    struct run_id run;
    struct high_water siblings;
    /* For a block of array tasks, these are the tasks that the advice is to name, written as in ranges.h.
     * NULL means all of them. */
    const char *tasks;
    bool omits_errors; /* The findings stand for tasks whose errors differ, so they are to use none. */
};

struct explanation {
    struct job job;
    int64_t now_ms;
    finding_vector findings; /* A healthy job has no findings. */
    /* Each gap is a sentence about something that could not be examined, such as a silent node. */
    string_vector gaps;
};

struct usage_request {
    struct run_id run;
    /* Asks also for the processes and for the load of each CPU. Only the owner or an operator gets them, and
     * only for the job's first nodes. */
    bool with_processes;
};

/* A live run is the present state of a script or a step on one node. Its snapshot has no series. */
struct live_run {
    const char *node;
    struct usage_snapshot snapshot;
};

struct usage_report {
    struct job job;
    int64_t now_ms;
    struct usage usage; /* The usage and the series cover the whole attempt, including what still runs. */
    struct usage_series series;
    step_vector steps; /* The steps that have ended. */
    /* The runs follow the job's order of nodes. On each node, the script comes first. */
    VECTOR(struct live_run) live;
    string_vector gaps; /* There is one sentence for each node whose part is missing. */
};

#define LOG_PIECE_BYTES (256U << 10)

#define LOG_MAX_SEARCHES 256U

/* A search asks what went wrong in one attempt's errors. The attempt is the request's own, or that of another
 * task of its array which ran on the same node and has the same pattern for its file. */
struct log_search {
    uint64_t job;
    struct maybe task;
    uint64_t start;    /* Where the attempt's errors begin in the file. */
    struct maybe rank; /* This member and the next are explained in struct error_search. */
    bool has_succeeded;
    bool includes_output; /* The output file holds only this attempt's lines, and is searched too. */
};

struct log_request {
    struct run_id run;
    enum stream stream;
    int64_t offset;     /* A negative offset counts back from the end of the file. */
    uint32_t max_bytes; /* 0, or more than LOG_PIECE_BYTES, means LOG_PIECE_BYTES. */
    VECTOR(struct log_search) searches;
};

struct log_piece {
    const char *node, *path; /* Both are NULL if the attempt has not started. */
    bool exists;
    uint64_t file_size;
    /* The offset of `data` in the file. It is 0 if the file has been truncated to less than the requested
     * offset. */
    uint64_t offset;
    struct bytes data;
    /* These two were noted before the file was read. So if the state is final, the job will write nothing
     * more. */
    uint32_t attempt;
    enum job_state state;
    /* The results of the request's first searches. A slow node leaves out the rest. Only the result of a lone
     * search has its context. */
    VECTOR(struct output_errors) errors;
    int64_t modified_ms; /* When the file last changed, by its own file system's clock. */
};

extern const struct record_type explain_request_type, explanation_type, usage_request_type, live_run_type,
    usage_report_type, log_search_type, log_request_type, log_piece_type;
