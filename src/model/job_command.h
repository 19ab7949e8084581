/* job_command.h: what a user can have done to jobs that exist, and how each command turned out. */
#pragma once

#include "model/job_filter.h"

enum job_verb {
    VERB_CANCEL = 0,
    VERB_SIGNAL = 1,
    VERB_HOLD = 2,      /* An operator's hold on another's job is one that the owner cannot release. */
    VERB_USER_HOLD = 3, /* One that the owner can. */
    VERB_RELEASE = 4,
    VERB_REQUEUE = 5, /* Also a job that has ended. */
    VERB_REQUEUE_HOLD = 6,
    VERB_SUSPEND = 7,
    VERB_RESUME = 8,
    VERB_UPDATE = 9,
};

enum signal_scope {
    SIGNAL_STEPS = 0,
    SIGNAL_BATCH_SHELL = 1, /* That one process. */
    SIGNAL_EVERYTHING = 2,  /* The shell, all of its descendants and the steps. */
};

struct job_changes {
    /* The members of `values` to apply, named as for record_assign: "name", "resources.memory". */
    string_vector fields;
    struct job_spec values;
    struct maybe time_limit_change_s; /* Added to the present limit. */
    struct maybe end_ms;              /* Sets a running job's limit so that it ends then. */
    struct maybe throttle;
    const struct dependency *dependency; /* Replaces the present one. */
};

struct job_command {
    enum job_verb verb;
    /* With no `jobs` it picks among those that the caller may act on, and passes over any that the verb
     * does not suit. */
    struct job_filter filter;
    uint32_t signal;
    enum signal_scope scope;
    const struct job_changes *changes;
};

struct job_refusal {
    struct job_ref job;
    enum error_code code;
    const char *text;
};

struct job_command_result {
    uint64_t jobs_affected;
    VECTOR(struct job_refusal) refusals; /* At most one for each of the filter's `jobs`. */
};

extern const struct record_type job_changes_type, job_command_type, job_refusal_type, job_command_result_type;
