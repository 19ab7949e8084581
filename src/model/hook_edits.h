/* hook_edits.h: describes a submission to the site's submit hook, and applies the changes that the hook asks
 * for. */
#pragma once

#include "model/job_spec.h"
#include "model/variables.h"

/* Every warning that comes from the hook begins with this text. */
#define HOOK_EDITS_NOTE "the site's submit hook "
/* Those of the warnings that are the hook's own words begin with this. */
#define HOOK_EDITS_MESSAGE HOOK_EDITS_NOTE "says: "

/* Sets ROTA_JOB_NAME and the hook's other variables. A variable stays unset if the job did not ask for its
 * value. */
void hook_edits_describe(const struct submission *submission, struct variables *variables);
/* Applies the hook's lines of KEY=VALUE, and adds a warning for each change. The spec borrows from the arena.
 */
bool hook_edits_apply(struct arena *arena, const char *lines, struct submission *submission,
                      struct error *err);
