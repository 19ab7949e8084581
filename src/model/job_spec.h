/* job_spec.h: a job as it was asked for, in any dialect. NULL text and unset numbers take the defaults. */
#pragma once

#include "model/dependency.h"
#include "model/qsub_spec.h"
#include "model/resources.h"

enum job_kind {
    JOB_BATCH = 0,
    /* These have no script: they only hold their nodes for steps. */
    JOB_ATTENDED = 1,   /* Until the command that asked for it releases it, or goes away. */
    JOB_UNATTENDED = 2, /* Until it is cancelled. */
};

enum open_mode {
    OPEN_DEFAULT = 0, /* Truncate on the first attempt, and append on later ones. */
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
    MAIL_ARRAY_TASKS = 1 << 9, /* For each task, rather than once for the array. */
};

/* A signal that warns of the time limit. */
struct limit_warning {
    uint32_t signal; /* 0: none. */
    uint32_t before_s;
    bool to_batch_shell; /* Otherwise it goes to the steps. */
};

struct job_spec {
    /* The controller sets these four. Only an operator's request may name another owner. */
    uint32_t uid, gid;
    struct bytes script_hash, context_hash;

    const char *name;
    const char *partition; /* One, or several with commas. */
    const char *account, *qos, *wckey, *comment, *extra;
    struct resources resources;

    struct maybe time_limit_s; /* May be DURATION_UNLIMITED. */
    struct maybe min_time_s;   /* The limit may be cut this far to suit a partition or the deadline. */
    struct maybe begin_ms, deadline_ms;
    int32_t nice;
    struct maybe priority;           /* An operator's own figure. */
    struct maybe requeue;            /* 0 or 1. */
    struct maybe cancel_if_stranded; /* 0 or 1: what to do when the dependency can never be met. */
    bool survives_node_loss;         /* --no-kill */
    struct limit_warning limit_warning;

    const char *work_dir; /* Absolute. */
    /* Patterns, as in output_path.h. Relative ones start from `work_dir`. */
    const char *stdin_path, *stdout_path, *stderr_path;
    enum open_mode open_mode;
    const char *command; /* Where the script came from, for display. */
    string_vector arguments;

    uint32_t mail_events; /* Of enum mail_event. */
    const char *mail_user;

    const char *submit_dir, *submit_host, *submit_line;
    string_vector warnings; /* What was accepted but will have no effect, or looks like a mistake. */
    enum job_kind kind;
    const struct qsub_spec *qsub; /* NULL for a job from Slurm's commands. */
    const char *reservation;
    uint32_t retries; /* How often it may go again with more, after running out of memory or time. */
    uint64_t grows;   /* The running job to which what this one is given goes, or 0. It then ends at once. */
    bool from_untrusted_host; /* Set by the controller: it came from a node that may not speak for operators.
                               */
    u32_vector
        unlisted_groups; /* Held without the group database's word, so the owner cannot lose them there. */
    u32_vector
        required_groups; /* They let it into its partitions. It does not start once its owner has lost one. */
    /* Set by the controller: a partition admitted the job only because the owner was an operator. */
    bool needs_operator;
};

struct process_limit {
    uint32_t resource; /* RLIMIT_... */
    uint64_t soft;
};

/* What the job's processes inherit. It is large and private, so it is stored apart from the spec. */
struct job_context {
    string_vector environment; /* NAME=VALUE */
    uint32_t umask;
    VECTOR(struct process_limit) limits;
    u32_vector groups;       /* Set by the controller, from the kernel. */
    bool login_environment;  /* Start from what the owner's login shell sets on the node. */
    bool limits_are_implied; /* Nobody named `limits`, so the site's PropagateResourceLimits chooses among
                                them. */
};

/* Everything that makes a job, but for its script and context. */
struct submission {
    struct job_spec spec;
    const char *array; /* Indices, as in ranges.h. */
    uint32_t throttle; /* How many of the array's tasks may run at once. 0: any number. */
    struct dependency dependency;
    bool hold;
};

extern const struct record_type limit_warning_type, job_spec_type, process_limit_type, job_context_type,
    submission_type;
