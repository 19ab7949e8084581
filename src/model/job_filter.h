/* job_filter.h: choosing jobs. Each list that is not empty narrows the choice. */
#pragma once

#include "base/ranges.h"
#include "model/job.h"

/* A job as users name it: "12", "12_3" or "12_[3-5]". An array's bare id means all of its tasks. */
struct job_ref {
    uint64_t id;
    const char *tasks; /* As in ranges.h. */
    struct maybe step; /* Makes an order to cancel or signal mean that step alone. Listings ignore it. */
};

struct job_filter {
    VECTOR(struct job_ref) jobs;
    u32_vector uids, gids;
    string_vector names, partitions, accounts, qos, wckeys, licenses;
    string_vector nodes; /* Single names. */
    uint32_t states;     /* Of JOB_STATE_BIT. 0: any. */
    string_vector reservations;
};

extern const struct record_type job_ref_type, job_filter_type;

bool job_ref_parse(struct arena *arena, const char *text, struct job_ref *ref, struct error *err);
void job_ref_format(const struct job_ref *ref, struct buffer *out);
/* Whether the reference names this job, or for a block, any of its tasks. */
bool job_ref_names(const struct job_ref *ref, const struct job *job);
/* Checks everything but `jobs`, which callers look up instead of scanning. */
bool job_filter_admits(const struct job_filter *filter, const struct job *job);
