/* maintenance_requests.h: following events, the controller's figures about itself, and backups. */
#pragma once

#include "model/cluster_event.h"

struct event_query {
    struct maybe after; /* Unset: answer at once, with no events and the present cursor. */
    bool wait;          /* For an event, if there is none yet. */
};

struct event_page {
    struct event_list list;
    uint64_t cursor; /* The next query's `after`. */
    bool missed;     /* Events before these are no longer kept, so list the jobs again. */
};

/* How a figure has been spread. The percentiles are up to an eighth too high. */
struct spread {
    uint64_t count, sum, last, median, p99, most;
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
    /* One pass of the event loop, which is the longest that a request waits to be read. */
    struct spread pass_us, planning_us;
    struct spread commit_us, commit_writes;
    VECTOR(struct request_totals) users; /* The busiest first. */
};

struct stats_request {
    bool reset;
};

struct backup_request {
    const char *path; /* Absolute. */
};

extern const struct record_type event_query_type, event_page_type, spread_type, request_totals_type,
    stats_type, stats_request_type, backup_request_type;
