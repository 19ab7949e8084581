/* ending_text.h: holds the wording that is shared by the explanations of how a job, a step or an earlier
 * attempt ended. */
#pragma once

#include "core/explain/explain.h"

struct ending_text {
    struct findings *findings;
    const struct job_facts *facts;
    string_vector error_lines; /* This list is emptied when it is quoted, so it appears only once. */
};

/* Adds the last lines of the job's errors to the latest finding. Returns advice for a well-known error among
 * them, or NULL. */
const char *ending_text_quote_errors(struct ending_text *ending);
/* Adds a finding for the outcome. `subject` begins the finding's sentence, and `when`, which may be empty,
 * ends it. */
void ending_text_explain_outcome(struct ending_text *ending, const char *subject, const char *when,
                                 const struct outcome *outcome);
/* Adds a sentence that says which process was killed for memory. */
void ending_text_name_victim(const struct ending_text *ending, const struct usage *usage);
void ending_text_advise_retry(struct findings *findings, const struct job *job, const char *what);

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
