/* ending_text.h: what the endings of a job, its steps and its earlier attempts have in common. */
#pragma once

#include "core/explain/explain.h"

struct ending_text {
    struct findings *findings;
    const struct job_facts *facts;
    string_vector error_lines; /* Emptied once they have been quoted. */
};

/* Adds the lines to the last finding. Returns any advice that they call for. */
const char *ending_text_quote_errors(struct ending_text *ending);
/* `subject` starts a sentence, and `when` may end it. */
void ending_text_explain_outcome(struct ending_text *ending, const char *subject, const char *when,
                                 const struct outcome *outcome);
void ending_text_name_victim(const struct ending_text *ending, const struct usage *usage);
void ending_text_advise_retry(struct findings *findings, const struct job *job, const char *what);

/* In memory_kills.c. */
void ending_text_explain_memory_kill(struct ending_text *ending);
/* These two are for an earlier attempt, after which the job went again or was held. */
void ending_text_explain_memory_retry(const struct ending_text *ending, const char *subject,
                                      const struct job *attempt, const struct job *next);
void ending_text_explain_memory_hold(const struct ending_text *ending, const char *subject,
                                     const struct job *attempt);
/* Whether it was killed for a limit of its own, below its job's. */
bool ending_text_step_exceeded_own_limit(const struct job *job, const struct job_step *step);

/* In step_endings.c. */
void ending_text_explain_steps(struct ending_text *ending);
/* Whether the step's finding names the task that failed first. A step of a single task needs no such name. */
bool ending_text_step_names_task(const struct job *job, const struct job_step *step);
