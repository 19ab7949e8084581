/* specs.h: storing the requests of a million jobs in little memory.
 *
 * The part of a spec that the scheduler reads is the same for many jobs, so those jobs share one copy. The
 * rest, such as the name, paths and arguments, is packed into a string of bytes for each job. */
#pragma once

#include "core/lifecycle/state.h"

/* Returns the job's complete spec. Its strings point into the job, as does the result of specs_name. */
struct job_spec *specs_whole(const struct live_job *job, struct arena *arena);
const char *specs_name(const struct live_job *job);
/* Returns the footprint of the job's owner. */
struct footprint *specs_footprint(const struct live_job *job);
void specs_release(struct core *core, struct shared_spec *shared, struct job_strings *job_strings);
/* Sets the job's shared spec and packed strings from `whole`. The caller releases any that the job had
 * before. */
void specs_acquire(struct core *core, struct live_job *job, const struct job_spec *whole);
/* Returns the job's record with its complete spec and derived fields filled in. The result points into the
 * job. */
struct job specs_export_job(const struct live_job *job, struct arena *arena);
/* Returns a deep copy of the exported job, which lasts as long as the changes do. */
const struct job *specs_snapshot_job(struct core *core, const struct live_job *job);

/* The spec that a listing put together last. It starts as zero. */
struct spec_export {
    const struct shared_spec *shared;
    const struct job_strings *job_strings;
    const struct job_spec *whole;
};

/* Like specs_export_job, but consecutive jobs that made the same request get the same spec. */
struct job specs_export_next(struct spec_export *last, const struct live_job *job, struct arena *arena);
