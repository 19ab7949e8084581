/* job_filter.h: chooses jobs for a listing or a command. Each list of a filter narrows the choice, unless the
 * list is empty. */
#pragma once

#include "base/ranges.h"
#include "model/job.h"

/* A job as users name it: "12", "12_3" or "12_[3-5]". An array's bare id means all of its tasks. */
struct job_ref {
    uint64_t id;
    const char *tasks; /* The task indices, in the format of ranges.h. */
    struct maybe step; /* Limits a cancellation or a signal to this step. Listings ignore it. */
    /* Set if the reference names one part of a heterogeneous job, as "12+1" does. `id` is then 13. */
    struct maybe het_offset;
};

struct job_filter {
    VECTOR(struct job_ref) jobs;
    u32_vector uids, gids;
    string_vector names, partitions, accounts, qos, wckeys, licenses;
    string_vector nodes; /* Each is one node's name, and not a host list. */
    uint32_t states;     /* A set of JOB_STATE_BIT. 0 admits every state. */
    string_vector reservations;
};

extern const struct record_type job_ref_type, job_filter_type;

bool job_ref_parse(struct arena *arena, const char *text, struct job_ref *ref, struct error *err);
void job_ref_format(const struct job_ref *ref, struct buffer *out);
/* Returns whether the reference names this job, or for a block of array tasks, any of its tasks. */
bool job_ref_names(const struct job_ref *ref, const struct job *job);
/* Checks every part of the filter except `jobs`. Callers look those up by id, to avoid a scan. */
bool job_filter_admits(const struct job_filter *filter, const struct job *job);
