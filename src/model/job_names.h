/* job_names.h: a list of job references, sorted and merged so that a job is looked up in it without a scan.
 */
#pragma once

#include "model/job_filter.h"

/* All that the references say about one id. */
struct named_job {
    uint64_t id;
    bool is_whole; /* Some reference has the bare id. */
    /* This is empty if `is_whole` is set. It is in the arena, and must not be changed. */
    struct ranges tasks;
    struct maybe het_offset; /* Set if a reference names the job as this part of a heterogeneous job. */
};

typedef VECTOR(struct named_job) job_names;

/* The references' steps are ignored. */
job_names job_names_of(struct arena *arena, const struct job_ref *refs, size_t count);
const struct named_job *job_names_find(const job_names *names, uint64_t id); /* May return NULL. */
/* These two agree with job_ref_names. The second takes a block's tasks from `block`, which may be NULL. */
bool job_names_include(const job_names *names, const struct job *job);
bool job_names_include_parsed(const job_names *names, const struct job *job, const struct ranges *block);
/* Returns the tasks of the block that are named, which the caller frees. */
struct ranges job_names_of_block(const job_names *names, const struct job *block);
/* Replaces the filter's references by one for each id, in order of id. A listing is cheapest in that form. */
void job_names_merge_refs(struct arena *arena, struct job_filter *filter);
