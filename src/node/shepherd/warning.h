/* warning.h: delivers the signal that warns a job of its time limit, and records whether anyone got it. */
#pragma once

#include "node/shepherd/steps.h"

/* A warning starts zeroed. */
struct warning {
    enum warning_result result;
    struct maybe retry_ms; /* When to look again for a program that catches the signal. */
};

/* Signals the batch shell if the job asked for that. Otherwise signals the job's steps, or if it has none,
 * the programs that catch the signal. `script` is 0 if no script is running on this node. */
void warning_send(struct warning *warning, const struct limit_warning *asked, struct steps *steps,
                  pid_t script);
/* A program may set its handler only after the warning was due, so a warning that has reached nobody is
 * offered again. Call this function at `retry_ms`. It does nothing before then. */
void warning_retry(struct warning *warning, const struct limit_warning *asked, const struct steps *steps,
                   pid_t script);
