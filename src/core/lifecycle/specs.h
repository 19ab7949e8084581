/* specs.h: the functions of specs.c. */
#pragma once

#include "core/lifecycle/state.h"

/* Both borrow from the job. */
struct job_spec *specs_whole(const struct live_job *job, struct arena *arena);
const char *specs_name(const struct live_job *job);
struct footprint *specs_footprint(const struct live_job *job); /* The same, for the job's owner. */
void specs_release(struct core *core, struct shared_spec *shared, struct job_strings *job_strings);
/* Sets the job's spec and particulars. The caller releases any earlier ones. */
void specs_acquire(struct core *core, struct live_job *job, const struct job_spec *whole);
/* The job's record with what is derived filled in. It borrows from the job. */
struct job specs_export_job(const struct live_job *job, struct arena *arena);
/* A deep copy that lasts as long as the changes. */
const struct job *specs_snapshot_job(struct core *core, const struct live_job *job);
