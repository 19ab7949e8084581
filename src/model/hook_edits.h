/* hook_edits.h: a request as the site's submit hook sees it, and what the hook may change in it. */
#pragma once

#include "model/job_spec.h"
#include "model/variables.h"

/* How the warnings that come from the hook begin. */
#define HOOK_EDITS_NOTE "the site's submit hook "

/* Sets ROTA_JOB_NAME and the rest. What the job did not ask for is left unset. */
void hook_edits_describe(const struct submission *submission, struct variables *variables);
/* Applies the hook's lines of KEY=VALUE, and adds a warning for each change. The spec borrows from the arena.
 */
bool hook_edits_apply(struct arena *arena, const char *lines, struct submission *submission,
                      struct error *err);
