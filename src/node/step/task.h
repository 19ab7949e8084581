/* task.h: the process that becomes one task of a step. */
#pragma once

#include "node/exec/child.h"
#include "wire/tree_messages.h"

#include <stdatomic.h>

/* In memory that the shepherd shares: why the first task to fail could not start. */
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
    const struct confinement *confinement;  /* The step's. */
    const struct task_provision *provision; /* May be NULL. */
    int streams[3];                         /* -1 for a file of the launch's, or for no input. */
    int pmi_fd;                             /* Or -1. */
    /* A pipe, or -1 twice. Tasks may share a file, so none writes until all have opened and emptied theirs.
     */
    int gate[2];
    struct task_failure *failure;
};

/* Call it in a new child of the step's shepherd. One that cannot start says why on its stderr. */
_Noreturn void task_become(const struct task *task);
