/* task.h: the child process that prepares itself and then becomes one task of a step. */
#pragma once

#include "node/container/container.h"
#include "wire/tree_messages.h"

#include <stdatomic.h>

/* Why the first task to fail could not start. The struct is in memory that the tasks share with their
 * shepherd. */
struct task_failure {
    atomic_flag is_claimed;
    atomic_bool is_written;
    struct error cause;
};

struct task {
    const struct job_place *place;
    const struct step_launch *launch;
    struct task_description description;
    struct run_id step;
    const struct confinement *confinement;  /* The step's confinement. */
    const struct task_provision *provision; /* May be NULL. */
    int streams[3]; /* An entry is -1 if the launch names a file for the stream, or if there is no input. */
    int pmi_fd;     /* The rank's socket for PMI, or -1. */
    /* A pipe that serves as a barrier, or -1 twice. Tasks may share a file, so no task writes until all have
     * opened and emptied their files. */
    int gate[2];
    struct task_failure *failure;
    const struct container *container;   /* May be NULL. */
    const struct allocation *allocation; /* The job's allocation when the step was made. */
};

/* Call this function in a new child of the step's shepherd. A task that cannot start says why on its
 * stderr. */
_Noreturn void task_become(const struct task *task);
