/* task_groups.h: sorts the tasks of an array into groups that one explanation can stand for. */
#pragma once

#include "base/ranges.h"
#include "client/diagnosis.h"

struct task_group {
    const struct job *example; /* The task that ran longest, since it has the most to report. */
    struct ranges tasks;
    bool has_mixed_errors; /* The tasks' errors differ, or were not read. */
};

struct task_groups {
    VECTOR(struct task_group) groups;
    struct high_water highest;
    size_t unexamined; /* How many tasks there was no time to examine. */
};

/* How far to go in asking nodes about single tasks. */
struct task_effort {
    int64_t within_ms;    /* No request is begun after this long. */
    size_t max_completed; /* The output of only this many completed tasks is searched. */
};

/* Groups the jobs by their outcomes, and then by their errors or by whether they have stalled. */
struct task_groups task_groups_make(struct client *client, const struct job_listing *listing,
                                    struct task_effort effort);
void task_groups_free(struct task_groups *groups);
