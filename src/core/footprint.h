/* footprint.h: the limit on how much of the controller's memory one user's live jobs may take. */
#pragma once

#include "core/core.h"

/* Fails if the submission would take its owner over MaxQueuedBytesPerUser. docs/limits.md gives the rules. */
bool core_check_footprint(const struct core *core, const struct submission *submission, struct error *err);
