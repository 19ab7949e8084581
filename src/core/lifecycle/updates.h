/* updates.h: the functions of updates.c. */
#pragma once

#include "core/lifecycle/state.h"

bool updates_apply(struct core *core, const struct caller *caller, struct live_job *job,
                   const struct job_changes *changes, const struct ended_jobs *ended_jobs, bool only_check,
                   struct error *err);
