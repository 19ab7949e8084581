/* job_command.h: defines the commands that a user can apply to existing jobs, and their results. */
#pragma once

#include "model/job_filter.h"

enum job_verb {
    VERB_CANCEL = 0,
    VERB_SIGNAL = 1,
    VERB_HOLD = 2,      /* If an operator holds another user's job, the owner cannot release it. */
    VERB_USER_HOLD = 3, /* The owner can always release this hold. */
    VERB_RELEASE = 4,
    VERB_REQUEUE = 5, /* This verb also applies to a job that has ended. */
    VERB_REQUEUE_HOLD = 6,
    VERB_SUSPEND = 7,
    VERB_RESUME = 8,
    VERB_UPDATE = 9,
    VERB_NOTIFY = 10,
    VERB_LIMIT_STEPS = 11, /* Changes the time limit of the named step, or of all of the job's steps. */
};

enum signal_scope {
    SIGNAL_STEPS = 0,
    SIGNAL_BATCH_SHELL = 1, /* The signal goes to the script's own process alone. */
    SIGNAL_EVERYTHING = 2,  /* The signal goes to the script, its descendants and the steps. */
};

struct job_changes {
    /* The members of `values` to apply, named as for record_assign: "name", "resources.memory". */
    string_vector fields;
    struct job_spec values;
    struct maybe time_limit_change_s; /* This is added to the present limit. */
    struct maybe end_ms;              /* Sets a running job's limit so that the job ends at this time. */
    struct maybe throttle;
    const struct dependency *dependency; /* Replaces the job's present dependency. */
};

struct job_command {
    enum job_verb verb;
    /* If the filter names no `jobs`, the command chooses among the jobs that the caller may act on, and skips
     * any that the verb does not suit. */
    struct job_filter filter;
    uint32_t signal;
    enum signal_scope scope;
    const struct job_changes *changes;
    const char *message; /* Only VERB_NOTIFY has this. */
};

struct job_refusal {
    struct job_ref job;
    enum error_code code;
    const char *text;
};

struct job_command_result {
    uint64_t jobs_affected;
    VECTOR(struct job_refusal) refusals; /* There is at most one for each of the filter's `jobs`. */
};

/* How far a command has come that is carried out in slices. */
struct command_progress {
    uint64_t first_new_id; /* The next free job id when the command began. */
    uint64_t refs_done;
    /* These are about the next reference, or about the filter if there are no references. Its jobs are
     * visited in order of id. */
    uint64_t last_job;
    bool ref_has_acted;
};

extern const struct record_type command_progress_type, job_changes_type, job_command_type, job_refusal_type,
    job_command_result_type;
