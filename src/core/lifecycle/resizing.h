/* resizing.h: the functions of resizing.c. */
#pragma once

#include "core/lifecycle/state.h"

bool resizing_is_asked(const struct live_job *job, const struct job_changes *changes);
bool resizing_shrink(struct core *core, struct live_job *job, const struct job_changes *changes,
                     bool only_check, struct error *err);
/* Takes a released node allocation out of the run, if the job gave it back and goes on. */
bool resizing_drop_if_given_back(struct core *core, struct live_job *job, size_t alloc);
/* Checks a request to grow, and fills in what it has from the job. The spec then borrows from that. */
bool resizing_admit_growth(struct core *core, const struct caller *caller, struct job_spec *spec,
                           struct error *err);
/* Adds what the request has been given to its job, and ends the request. */
void resizing_grow(struct core *core, struct live_job *request, const struct allocation *given);
