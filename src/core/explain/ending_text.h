/* ending_text.h: holds the wording that is shared by the explanations of how a job, a step or an earlier
 * attempt ended. */
#pragma once

#include "core/explain/explain.h"

struct ending_text {
    struct findings *findings;
    const struct job_facts *facts;
    /* The job's errors are quoted, and advised on, in only one finding. */
    bool has_quoted, has_advised;
    bool blames_cause; /* A finding has given the cause in the errors as the reason for a failure. */
};

/* Adds a finding for the outcome. `subject` begins the finding's sentence, and `when`, which may be empty,
 * ends it. */
void ending_text_explain_outcome(struct ending_text *ending, const char *subject, const char *when,
                                 const struct outcome *outcome);
/* Adds a sentence that says which process was killed for memory. */
void ending_text_name_victim(const struct ending_text *ending, const struct usage *usage);
/* Says what --retry would do, or why it did no more. `what` is the resource that ran out. */
void ending_text_advise_retry(struct findings *findings, const struct job *job, const char *what);

/* The next four functions are in error_text.c. */
/* Adds the cause, or else the last lines of the job's errors, to the latest finding. Returns false if they
 * have been quoted before. */
bool ending_text_quote_errors(struct ending_text *ending);
/* Quotes the errors, and adds the advice for their cause, or else `otherwise`, which may be NULL. */
void ending_text_explain_errors(struct ending_text *ending, const char *otherwise);
/* Reports the errors after which the script went on. Call this after all other quoting. */
void ending_text_explain_hidden_errors(struct ending_text *ending);
/* Adds advice to the latest finding, if Python was killed with output in its buffer. */
void ending_text_note_lost_output(const struct ending_text *ending);

/* The next three functions are in time_limits.c. */
void ending_text_explain_timeout(struct ending_text *ending);
void ending_text_explain_timed_out_attempt(const struct ending_text *ending, const char *subject,
                                           const struct job *attempt, const struct job *next);
void ending_text_explain_missed_warning(const struct ending_text *ending, const struct job *attempt);

/* The next four functions are in memory_kills.c. */
void ending_text_explain_memory_kill(struct ending_text *ending);
/* These two explain an earlier attempt, after which the job was retried or held. */
void ending_text_explain_memory_retry(const struct ending_text *ending, const char *subject,
                                      const struct job *attempt, const struct job *next);
void ending_text_explain_memory_hold(const struct ending_text *ending, const char *subject,
                                     const struct job *attempt);
/* Returns whether the step was killed for exceeding its own memory limit, which was below its job's. */
bool ending_text_step_exceeded_own_limit(const struct job *job, const struct job_step *step);

/* The next two functions are in step_endings.c. */
void ending_text_explain_steps(struct ending_text *ending);
/* Returns whether the step's finding names the task that failed first. A step of a single task needs no such
 * name. */
bool ending_text_step_names_task(const struct job *job, const struct job_step *step);
