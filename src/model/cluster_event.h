/* cluster_event.h: describes a change to a job or a node, for programs that follow the cluster's events. */
#pragma once

#include "model/job.h"

struct cluster_event {
    uint64_t number; /* Events are numbered from 1, with no gaps. */
    int64_t at_ms;

    /* These members describe a node's event. */
    const char *node;
    bool responding, drain, down, gone;

    /* These members describe a job's event, in which `node` is NULL. They mean the same as in struct job. */
    uint64_t id, array_id;
    struct maybe task;
    const char *tasks;
    uint32_t attempt, uid;
    enum job_state state;
    enum hold hold;
    uint32_t status; /* The job's job_wait_status, once the attempt has ended. */
    uint32_t het_offset;
    uint32_t het_size;
};

struct event_list {
    VECTOR(struct cluster_event) events;
};

extern const struct record_type cluster_event_type, event_list_type;
