/* footprint.h: how much of the controller's memory each user's live jobs may take. */
#pragma once

#include "core/core.h"

/* Whether the job's owner has room for it. docs/limits.md gives the rules. */
bool core_check_footprint(const struct core *core, const struct submission *submission, struct error *err);
