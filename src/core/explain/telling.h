/* telling.h: what the endings of a job, its steps and its earlier attempts have in common. */
#pragma once

#include "core/explain/explain.h"

struct telling {
    struct findings *findings;
    const struct job_facts *facts;
    string_vector error_lines; /* Emptied once they have been quoted. */
};

/* Adds the lines to the last finding. Returns any advice that they call for. */
const char *telling_quote_errors(struct telling *telling);
/* `subject` starts a sentence, and `when` may end it. */
void telling_explain_outcome(struct telling *telling, const char *subject, const char *when,
                             const struct outcome *outcome);
void telling_name_victim(const struct telling *telling, const struct usage *usage);
void telling_advise_retry(struct findings *findings, const struct job *job, const char *what);

/* In memory_kills.c. */
void telling_explain_memory_kill(struct telling *telling);
/* These two are for an earlier attempt, after which the job went again or was held. */
void telling_explain_memory_retry(const struct telling *telling, const char *subject,
                                  const struct job *attempt, const struct job *next);
void telling_explain_memory_hold(const struct telling *telling, const char *subject,
                                 const struct job *attempt);
/* Whether it was killed for a limit of its own, below its job's. */
bool telling_step_passed_own_limit(const struct job *job, const struct job_step *step);

/* In step_endings.c. */
void telling_explain_steps(struct telling *telling);
