/* requests.h: the requests that commands send to the controller, and the replies. Nothing in the code pairs a
 * request with its reply: a comment beside each request in kinds.def names the reply. */
#pragma once

#include "model/config/config.h"
#include "model/job_command.h"
#include "wire/step_requests.h"

/* A command outside a job waits this long for a controller that is away. A standby takes over in less
 * time. */
#define OUTAGE_TIMEOUT_S 10

struct refusal {
    enum error_code code;
    const char *text;
    /* With ERR_NO_CLUSTER, this says that the cluster was taken down, so waiting is of no use. */
    bool cluster_is_down;
};

struct submit_request {
    struct submission submission;
    struct bytes script;
    struct job_context context;
    bool test_only;
    /* The job is to run with the spec's uid and gid and the context's groups. Only root may set this. */
    bool for_other_user;
    /* The key is random, and stays the same when the request is `repeated` after a lost reply, so that only
     * one job results. */
    struct bytes retry_key;
    bool repeated;
    /* For an attended job that starts at once, the controller makes this step over the whole job, which saves
     * a commit. */
    const struct step_request *first_step;
    submission_vector later_parts; /* The parts of a heterogeneous job after the first. */
};

struct submit_reply {
    uint64_t id; /* With `test_only`, this is the id that the next job will get. */
    const char *cluster_name;
    string_vector warnings; /* These are the controller's warnings, without the command's own. */
    /* With `test_only`, this says where the job could run, and the earliest time at which it might start. */
    const struct allocation *trial;
    /* The grant for `first_step`. If it is NULL, the step was not made, and the command asks for it as
     * usual. */
    const struct step_grant *grant;
};

struct wait_request {
    uint64_t id;
};

/* The controller sends this when the job, or every task of the array, has ended and will not be requeued. */
struct wait_reply {
    uint32_t status; /* The highest job_wait_status among the jobs. */
};

enum job_reach {
    REACH_LIVE = 0,
    REACH_RECENT = 1,  /* This adds the attempts that ended within MinJobAge. */
    REACH_HISTORY = 2, /* This adds all the attempts that ended between the query's times. */
};

/* A cursor records how far a listing has got. Only the controller interprets it. */
struct job_cursor {
    bool in_history;
    uint64_t major, minor;
};

struct job_query {
    struct job_filter filter;
    enum job_reach reach;
    /* With REACH_HISTORY, the listing leaves out attempts that ended before `since_ms` or were submitted
     * after `until_ms`. */
    struct maybe since_ms, until_ms;
    struct job_cursor cursor;
};

struct job_page {
    job_vector jobs;               /* A job that has no spec has the same spec as the job before it. */
    const struct job_cursor *next; /* This is NULL on the last page. */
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
    bool with_gpu_samples; /* Without this, the nodes' loads leave out their GPUs. */
};

struct cluster_page {
    node_vector nodes; /* The nodes are sorted by hostlist_compare. */
    bool more;
    /* The members below are set only on the first page. */
    const char *cluster_name;
    /* The partitions follow the configuration's order, and ALL is replaced by the nodes' names. */
    partition_vector partitions;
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
    const char *store_error; /* This says why changes are being refused, or is NULL. */
    const char *store_name;
    uint64_t damaged_records;
    string_vector standbys;         /* The hosts of the standby controllers that are connected. */
    uint64_t awaiting_confirmation; /* How many nodes and tokens await confirmation after a restore. */
    const char *restore_note; /* What the controller did at its start, if it found the store to be a copy. */
    bool caller_is_operator;
};

struct reconfigure_request {
    const char *path; /* NULL means that the present file is read again. */
};

struct shutdown_request {
    bool cancel; /* Whether to cancel running jobs. If not, the request is refused while jobs run. */
};

extern const struct record_type nothing_type, refusal_type, submit_request_type, submit_reply_type,
    wait_request_type, wait_reply_type, job_cursor_type, job_query_type, job_page_type, payload_request_type,
    payload_reply_type, cluster_query_type, cluster_page_type, status_reply_type, reconfigure_request_type,
    shutdown_request_type;
