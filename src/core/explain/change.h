/* change.h: describes a change to a waiting job's request, with the command that makes the change. */
#pragma once

#include "model/job.h"

enum change_kind {
    CHANGE_TIME,
    CHANGE_CPUS_PER_TASK,
    CHANGE_TASKS,
    CHANGE_NODES,
    CHANGE_MEMORY,
    CHANGE_GPUS,
    CHANGE_PARTITION,
    CHANGE_NO_CONSTRAINT,
    CHANGE_NO_NODE_LIST,
    CHANGE_NO_EXCLUDE,
    CHANGE_NO_EXCLUSIVE,
};

/* A change to the request with which the job would start at once. */
struct change {
    enum change_kind kind;
    uint64_t from, to; /* The old and the new amount, in seconds, in bytes or as a count. */
    const char *partition;
};

/* Returns text that completes the sentence "It would start now ...". */
const char *change_describe(struct arena *arena, const struct job *job, const struct change *change);
