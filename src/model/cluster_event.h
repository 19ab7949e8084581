/* cluster_event.h: a change to a job or a node, as programs follow it. */
#pragma once

#include "model/job.h"

struct cluster_event {
    uint64_t number; /* From 1, with no gaps. */
    int64_t at_ms;

    /* A node's. */
    const char *node;
    bool responding, drain, down, gone;

    /* A job's, where `node` is NULL. The members are those of struct job. */
    uint64_t id, array_id;
    struct maybe task;
    const char *tasks;
    uint32_t attempt, uid;
    enum job_state state;
    enum hold hold;
    uint32_t status; /* Its job_wait_status, once the attempt has ended. */
};

struct event_list {
    VECTOR(struct cluster_event) events;
};

extern const struct record_type cluster_event_type, event_list_type;
