/* maintenance_requests.h: requests for events, for the controller's statistics, and for backups. */
#pragma once

#include "model/cluster_event.h"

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

extern const struct record_type event_query_type, event_page_type, spread_type, request_totals_type,
    stats_type, stats_request_type, backup_request_type;
