/* parts.h: explains what one part of a heterogeneous job owes to the others. */
#pragma once

#include "core/explain/waiting.h"

/* Says why a part waits for the other parts, if it does. */
void parts_explain_wait(struct findings *findings, const struct waiting_facts *facts);
/* Returns whether a later part has only taken its state from the job's first part, and says so if it has. */
bool parts_explain_ending(struct findings *findings, const struct job *job, const struct usage *usage);
