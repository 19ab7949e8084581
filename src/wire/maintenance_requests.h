/* maintenance_requests.h: requests for events, for the controller's statistics, for backups and for imports.
 */
#pragma once

#include "model/cluster_event.h"
#include "model/job.h"

struct event_query {
    /* If this is unset, the answer comes at once, with no events and the present cursor. */
    struct maybe after;
    bool wait; /* Whether to wait for an event if there is none yet. */
};

struct event_page {
    struct event_list list;
    uint64_t cursor; /* Pass this as the next query's `after`. */
    bool missed;     /* Events before this page are no longer kept, so the caller must list the jobs again. */
};

/* A spread summarises the distribution of a measured value. Its percentiles are up to an eighth too high. */
struct spread {
    uint64_t count, sum, last, median, p99, max;
};

struct request_totals {
    uint32_t uid;
    uint64_t count, busy_us;
};

struct stats {
    int64_t now_ms, since_ms;
    uint64_t pending, running;
    uint64_t submitted, started, completed, cancelled, failed;
    uint64_t connections, agents, deferred_requests, damaged_records;
    /* `pass_us` times one pass of the event loop, which is the longest that a request waits to be read. */
    struct spread pass_us, planning_us;
    struct spread commit_us, commit_writes;
    VECTOR(struct request_totals) users; /* The busiest user comes first. */
};

struct stats_request {
    bool reset;
};

struct backup_request {
    const char *path; /* The path must be absolute. */
};

/* A batch is small, because commits wait while the store takes it. */
#define IMPORT_MAX_JOBS 500

/* One batch of another scheduler's ended attempts. */
struct history_import {
    job_vector jobs;
    step_vector steps; /* These are in the order of their jobs. */
    uint64_t next_id;  /* No later job gets a lower id. It is above every id in the batch. */
    bool dry_run;
};

struct import_result {
    uint64_t added, present;
    u64_vector taken_ids; /* These jobs were left out, because the cluster's own jobs have their ids. */
};

extern const struct record_type event_query_type, event_page_type, spread_type, request_totals_type,
    stats_type, stats_request_type, backup_request_type, history_import_type, import_result_type;
