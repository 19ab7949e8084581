/* job_spec.h: defines a job as it was asked for, in any dialect. A NULL text or an unset number takes the
 * default. */
#pragma once

#include "model/dependency.h"
#include "model/qsub_spec.h"
#include "model/resources.h"

enum job_kind {
    JOB_BATCH = 0,
    /* The next two kinds have no script. They only hold nodes for steps. */
    JOB_ATTENDED = 1,   /* The job lasts until the command that asked for it releases it or disconnects. */
    JOB_UNATTENDED = 2, /* The job lasts until it is cancelled. */
};

enum open_mode {
    OPEN_DEFAULT = 0, /* Truncates on the first attempt, and appends on later attempts. */
    OPEN_APPEND = 1,
    OPEN_TRUNCATE = 2,
};

enum mail_event {
    MAIL_BEGIN = 1 << 0,
    MAIL_END = 1 << 1,
    MAIL_FAIL = 1 << 2,
    MAIL_REQUEUE = 1 << 3,
    MAIL_INVALID_DEPEND = 1 << 4,
    MAIL_TIME_LIMIT = 1 << 5,
    MAIL_TIME_90 = 1 << 6,
    MAIL_TIME_80 = 1 << 7,
    MAIL_TIME_50 = 1 << 8,
    MAIL_ARRAY_TASKS = 1 << 9, /* Mail is sent for each task, rather than once for the array. */
};

/* A signal that warns of the time limit. */
struct limit_warning {
    uint32_t signal; /* 0 means no warning. */
    uint32_t before_s;
    bool to_batch_shell; /* If this is false, the signal goes to the steps. */
};

struct job_spec {
    /* The controller sets these four. Only an operator's request may name another owner. */
    uint32_t uid, gid;
    struct bytes script_hash, context_hash;

    const char *name;
    const char *partition; /* One name, or several separated by commas. */
    const char *account, *qos, *wckey, *comment, *extra;
    struct resources resources;

    struct maybe time_limit_s; /* May be DURATION_UNLIMITED. */
    /* The time limit may be cut down to this, to suit a partition or the deadline. */
    struct maybe min_time_s;
    struct maybe begin_ms, deadline_ms;
    int32_t nice;
    struct maybe priority; /* A priority that an operator has set. */
    struct maybe requeue;  /* The value is 0 or 1. */
    /* 1 cancels the job when its dependency can never be met, and 0 leaves it pending. */
    struct maybe cancel_if_stranded;
    bool survives_node_loss; /* --no-kill sets this. */
    struct limit_warning limit_warning;

    const char *work_dir; /* An absolute path. */
    /* These are patterns, which output_path.h describes. A relative path starts from `work_dir`. */
    const char *stdin_path, *stdout_path, *stderr_path;
    enum open_mode open_mode;
    const char *command; /* Where the script came from, for display. */
    string_vector arguments;

    uint32_t mail_events; /* A set of enum mail_event. */
    const char *mail_user;

    const char *submit_dir, *submit_host, *submit_line;
    string_vector warnings; /* What was accepted but will have no effect, or looks like a mistake. */
    enum job_kind kind;
    const struct qsub_spec *qsub; /* NULL for a job from Slurm's commands. */
    const char *reservation;
    /* How many times the job may be retried with more memory or time, after it has run out of either. */
    uint32_t retries;
    /* If this is not 0, the job only adds its allocation to the running job with this id, and then ends at
     * once. */
    uint64_t grows;
    /* Set by the controller: the job came from a node that is not trusted with operators' powers. */
    bool from_untrusted_host;
    /* The owner had these groups although the group database does not list them, so a change to the database
     * cannot take them away. */
    u32_vector unlisted_groups;
    /* These groups admitted the job to its partitions. The job does not start if its owner has lost one of
     * them. */
    u32_vector required_groups;
    /* Set by the controller: a partition admitted the job only because the owner was an operator. */
    bool needs_operator;
    /* How many times the job may go on in a new attempt, after its warning or its time limit. */
    uint32_t resumes;
    uint32_t
        max_fails;  /* Once this many of an array's tasks have failed, no more start. 0 means any number. */
    bool has_items; /* The job is an array with a task for each of its context's `items`. */
    /* If the job runs some tasks of an earlier array again, its tasks see the bounds of that array. */
    const struct array_bounds *whole_array;
    const char *git_commit; /* The commit that was checked out in the job's folder at submission. */
    /* The time limit as it was written, if it had the form minutes:seconds, which looks like hours:minutes.
     */
    const char *time_in_minutes;
    /* The job's partition, if the job runs under its owner's association for that partition. The controller
     * sets this. */
    const char *member_partition;
};

struct process_limit {
    uint32_t resource; /* One of the RLIMIT_ constants. */
    uint64_t soft;
};

/* A context is what the job's processes inherit. It is large and private, so it is stored apart from the
 * spec. */
struct job_context {
    string_vector environment; /* NAME=VALUE */
    uint32_t umask;
    VECTOR(struct process_limit) limits;
    u32_vector groups;      /* Set by the controller, from the kernel. */
    bool login_environment; /* The environment starts from what the owner's login shell sets on the node. */
    /* The user did not choose `limits`, so the site's PropagateResourceLimits decides which of them apply. */
    bool limits_are_implied;
    const char *items; /* The lines of --each, separated by newlines. None is empty. */
};

/* A submission is everything that makes a job, except its script and context. */
struct submission {
    struct job_spec spec;
    const char *array; /* The array's indices, in the format of ranges.h. */
    uint32_t throttle; /* How many of the array's tasks may run at once. 0 means any number. */
    struct dependency dependency;
    bool hold;
};

typedef VECTOR(struct submission) submission_vector;

extern const struct record_type limit_warning_type, job_spec_type, process_limit_type, job_context_type,
    submission_type;
