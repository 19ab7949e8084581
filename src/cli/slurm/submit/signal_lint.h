/* signal_lint.h: warns of a script whose own warning signal would kill its shell. */
#pragma once

#include "cli/common/script.h"
#include "model/job_spec.h"

/* Adds the warning to the spec, if the script deserves it. */
void signal_lint(struct arena *arena, const struct script *script, struct job_spec *spec);
