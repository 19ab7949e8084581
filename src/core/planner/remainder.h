/* remainder.h: judges how useful the free part of a node is to the jobs that are likely to come.
 *
 * For each common kind of job, a node is worth the part of the cluster's room for such jobs that lies on it.
 * A node that only few others could replace is therefore worth much. */
#pragma once

#include "core/planner/job_mix.h"

enum {
    ROOM_PARTS = 8,
};

/* What one job takes on one node. GPUs are counted in thousandths, so that a share is a small number. */
struct need {
    uint64_t cpus, memory_bytes, gpu_thousandths;
};

/* What is free on a node. The struct has no padding, so that it can be a key. */
struct room {
    uint64_t memory_bytes;
    uint32_t cpus, whole_gpus;
    /* The thousandths that are left of each shared GPU, from the most to the least, and then zeros. */
    uint16_t parts[ROOM_PARTS];
};

/* The nodes of one kind have the same size, and suit the same jobs. */
struct node_kind {
    const struct host *example;
    size_t count;
    struct room idle;

    /* remainder_price_kinds sets these members. */
    double idle_price, gpu_price;
    VECTOR(struct priced_need {
        struct need need;
        double price; /* The worth of each CPU that such jobs could use, or of each thousandth of a GPU. */
    })
    needs;
};

typedef VECTOR(struct node_kind *) node_kind_vector;

/* A node is taken to have the memory of its kind's example. */
struct room remainder_room(const struct node_kind *kind, const struct host *host);
struct room remainder_idle_room(const struct host *host);
struct need remainder_need(const struct node_kind *kind, const struct demand *demand);
/* Takes the need out of the room. Returns false if it does not fit, and the room is then of no use. */
bool remainder_take(struct room *room, const struct need *need);
/* Counts the free GPUs that no job could get, for lack of a CPU or of memory. */
uint32_t remainder_stranded_gpus(const struct node_kind *kind, const struct room *room);
uint64_t remainder_gpu_thousandths(const struct room *room);

void remainder_price_kinds(const node_kind_vector *kinds, const struct common_jobs *common);
double remainder_worth(const struct node_kind *kind, const struct room *room);
