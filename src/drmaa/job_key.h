/* job_key.h: names one job or one array task, which is what a DRMAA job id stands for. */
#pragma once

#include "model/job_filter.h"

#define NO_TASK (-1)

/* The struct has no padding, so its bytes can be the key of a map. */
struct job_key {
    uint64_t id; /* For a task, this is the array's id. */
    int64_t task;
};

typedef VECTOR(struct job_key) job_key_vector;
typedef VECTOR(struct job_ref) job_ref_vector;

/* Reads an id in any dialect: 12, 12_3, 12.3, 12.server or 12[3].server. */
bool job_key_parse(const char *text, struct job_key *key, struct error *err);
/* Spells the id as the commands of the dialect do. Only PBS uses `server`. */
const char *job_key_text(struct arena *arena, struct job_key key, enum dialect dialect, const char *server);
/* Returns the keys of a listed job. A block of array tasks has many. */
job_key_vector job_keys_of(struct arena *arena, const struct job *job);
/* Sorts the keys, and returns one reference for each job or array among them. */
job_ref_vector job_keys_to_refs(struct arena *arena, job_key_vector *keys);
/* Returns a filter for the next few references from *index on, and moves *index past them. The references
 * are sent in batches because each page of a listing repeats its filter. */
struct job_filter job_refs_next_batch(const job_ref_vector *refs, size_t *index);
