/* job_index.h: an index of all live and recent jobs, with just enough of each job to search, sort and add
 * them up.
 *
 * The index lists the jobs once and then follows the events, so the controller's work for a page of the
 * dashboard is in proportion to what has changed. */
#pragma once

#include "base/map.h"
#include "client/client.h"
#include "client/state_counts.h"

/* Each of these times is 0 until the event has happened. */
struct span {
    int64_t submit_ms, start_ms, end_ms;
};

/* A family is a single job, or a whole array. */
struct family {
    uint64_t id;
    uint64_t sample_id; /* The id of one member, which can be listed without listing all of the others. */
    const char *name, *account, *partition, *comment; /* These are never NULL. */
    uint32_t uid, cpus, gpus;                         /* The amounts are for one task. */
    uint64_t memory_bytes;
    struct span span; /* The span runs from the first start to the last end. */
    uint32_t by_state[JOB_STATE_COUNT];
    enum job_state state;
    uint32_t het_offset;
    bool is_array;
    bool is_listed;    /* The controller has described the job, and has not only sent its events. */
    bool is_uncounted; /* The job has run on a node that another user joined. */
};

/* One attempt of a job or of an array task, or a block of waiting array tasks. */
struct attempt {
    struct family *family;
    struct span span;
    uint32_t number, count;
    enum job_state state;
    bool is_placed; /* The index has the attempt's nodes. */
};

/* Records that some attempt of a family has run on these nodes. */
struct placement {
    const struct family *family;
    const char *nodes; /* A host list. Equal lists have the same address. */
};

struct job_index {
    VECTOR(struct family *) families;
    VECTOR(struct attempt *) attempts;
    VECTOR(struct placement) placements;
    struct map families_by_id, latest_by_id, texts;
    struct map known_placements, node_names; /* These are sets. */
    struct arena arena;
    uint64_t cursor;
};

/* Makes *index if it is NULL, and brings the index up to date. The index holds the live jobs, and those
 * that ended within `days`. */
bool job_index_update(struct job_index **index, struct client *client, uint32_t days, struct error *err);
void job_index_free(struct job_index *index); /* Accepts NULL. */

/* Adds to the map, by id, each family that runs or has run on the node. */
void job_index_find_on_node(const struct job_index *index, const char *node, struct map *families);

struct state_counts family_state_counts(const struct family *family);
int64_t family_elapsed_ms(const struct family *family, int64_t now_ms);
