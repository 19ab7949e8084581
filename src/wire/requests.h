/* requests.h: what commands and the controller say to each other. message.h pairs requests with replies. */
#pragma once

#include "model/config/config.h"
#include "model/job_command.h"
#include "wire/step_requests.h"

/* How long a command outside a job waits for a controller that is away. A standby takes over in less. */
#define OUTAGE_TIMEOUT_S 10

struct refusal {
    enum error_code code;
    const char *text;
    bool cluster_is_down; /* With ERR_NO_CLUSTER: it was taken down, so waiting is of no use. */
};

struct submit_request {
    struct submission submission;
    struct bytes script;
    struct job_context context;
    bool test_only;
    bool for_other_user; /* The spec's uid and gid and the context's groups are meant. For root alone. */
    /* Random, and the same when the request is `repeated` after a lost reply, so that one job results. */
    struct bytes retry_key;
    bool repeated;
    /* For an attended job: a step to make over all of it if it starts at once, which saves a commit. */
    const struct step_request *first_step;
};

struct submit_reply {
    uint64_t id; /* For a test, the id that the next job will get. */
    const char *cluster_name;
    string_vector warnings;         /* The controller's own. */
    const struct allocation *trial; /* For a test: where it could run, and the earliest that it might. */
    const struct step_grant *grant; /* Of the first step, if that was made. Otherwise ask for it as usual. */
};

struct wait_request {
    uint64_t id;
};

/* Sent when the job, or every task of the array, has ended for good. */
struct wait_reply {
    uint32_t status; /* The highest job_wait_status. */
};

enum job_reach {
    REACH_LIVE = 0,
    REACH_RECENT = 1,  /* Also the attempts that ended within MinJobAge. */
    REACH_HISTORY = 2, /* Also all that ended between the query's times. */
};

/* Where a listing has got to. Only the controller reads it. */
struct job_cursor {
    bool in_history;
    uint64_t major, minor;
};

struct job_query {
    struct job_filter filter;
    enum job_reach reach;
    /* For REACH_HISTORY: leaves out what ended before the one, or was submitted after the other. */
    struct maybe since_ms, until_ms;
    struct job_cursor cursor;
};

struct job_page {
    job_vector jobs;               /* One with no spec has that of the one before it. */
    const struct job_cursor *next; /* NULL on the last page. */
    const char *cluster_name;
    int64_t now_ms;
};

struct payload_request {
    struct job_ref job;
};

struct payload_reply {
    struct bytes script;
    struct job_context context;
};

struct cluster_query {
    const char *after_node;
};

struct cluster_page {
    node_vector nodes; /* In hostlist_compare's order. */
    bool more;
    /* On the first page only. */
    const char *cluster_name;
    partition_vector partitions; /* In the configuration's order, with ALL written out. */
    gres_vector licenses, used_licenses;
};

struct status_reply {
    const char *cluster_name, *host_name, *version;
    uint32_t pid, uid;
    uint64_t epoch;
    int64_t start_ms;
    uint64_t pending_jobs, running_jobs; /* Every task of an array counts. */
    const char *config_path;
    string_vector config_warnings;
    setting_vector settings;
    const char *store_error; /* Why changes are refused just now, or NULL. */
    const char *store_name;
    uint64_t damaged_records;
    string_vector standbys;         /* The hosts of those that are connected. */
    uint64_t awaiting_confirmation; /* How many nodes and tokens do, since a restore. */
    const char *restore_note; /* What the controller did at its start, if it found the store to be a copy. */
};

struct reconfigure_request {
    const char *path; /* NULL: the same file again. */
};

struct shutdown_request {
    bool cancel; /* Without it, the request is refused while jobs run. */
};

extern const struct record_type nothing_type, refusal_type, submit_request_type, submit_reply_type,
    wait_request_type, wait_reply_type, job_cursor_type, job_query_type, job_page_type, payload_request_type,
    payload_reply_type, cluster_query_type, cluster_page_type, status_reply_type, reconfigure_request_type,
    shutdown_request_type;
