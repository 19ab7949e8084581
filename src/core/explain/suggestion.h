/* suggestion.h: describes a change to a waiting job's request, with the command that makes the change. */
#pragma once

#include "model/job.h"

enum suggestion_kind {
    SUGGEST_TIME,
    SUGGEST_CPUS_PER_TASK,
    SUGGEST_TASKS,
    SUGGEST_NODES,
    SUGGEST_MEMORY,
    SUGGEST_GPUS,
    SUGGEST_PARTITION,
    SUGGEST_NO_CONSTRAINT,
    SUGGEST_NO_NODE_LIST,
    SUGGEST_NO_EXCLUDE,
    SUGGEST_NO_EXCLUSIVE,
};

/* A change to the request with which the job would start at once. */
struct suggestion {
    enum suggestion_kind kind;
    uint64_t from, to; /* The old and the new amount, in seconds, in bytes or as a count. */
    const char *partition;
};

/* Returns text that completes the sentence "It would start now ...". */
const char *suggestion_describe(struct arena *arena, const struct job *job,
                                const struct suggestion *suggestion);
