/* job_index.h: the little that it takes to search, sort and add up all live and recent jobs.
 *
 * It lists the jobs once and then follows the events, so that a page costs the controller what has changed.
 */
#pragma once

#include "base/map.h"
#include "client/client.h"
#include "client/state_counts.h"

/* Each time is 0 until it has come. */
struct span {
    int64_t submit_ms, start_ms, end_ms;
};

/* A job, or a whole array. */
struct family {
    uint64_t id;
    uint64_t sample_id; /* A member that can be listed without all of the others. */
    const char *name, *account, *partition, *comment; /* Never NULL. */
    uint32_t uid, cpus, gpus;                         /* The amounts are for one task. */
    uint64_t memory_bytes;
    struct span span; /* From the first start to the last end. */
    uint32_t by_state[JOB_STATE_COUNT];
    enum job_state state;
    bool is_array;
    bool is_uncounted; /* It has run on a node that another user joined. */
};

/* An attempt at a job or a task, or a block of waiting tasks. */
struct attempt {
    struct family *family;
    struct span span;
    uint32_t number, count;
    enum job_state state;
};

struct job_index {
    VECTOR(struct family *) families;
    VECTOR(struct attempt *) attempts;
    struct map families_by_id, latest_by_id, texts;
    struct arena arena;
    uint64_t cursor;
};

/* Makes *index if it is NULL, and brings it up to date. It holds what has ended within `days`. */
bool job_index_update(struct job_index **index, struct client *client, uint32_t days, struct error *err);
void job_index_free(struct job_index *index); /* Accepts NULL. */

struct state_counts family_state_counts(const struct family *family);
int64_t family_elapsed_ms(const struct family *family, int64_t now_ms);
