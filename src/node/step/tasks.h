/* tasks.h: a step's tasks on this node: what each task is given, how they are started, and how they ended. */
#pragma once

#include "node/pmi/singleton.h"
#include "node/step/pipes.h"
#include "node/step/task.h"

/* The MPI variables and the PMI descriptor that the relay sent for one rank. */
struct provision {
    const struct task_provision *given;
    int fd;
};

/* Fill in the first group of members, and leave the rest zeroed. The struct lasts as long as its process. */
struct tasks {
    const struct job_place *place;
    const struct step_ticket *ticket;
    uint32_t node; /* This node's index among the step's nodes. */

    struct arena arena;
    struct confinement *confinement; /* NULL until tasks_start. */
    VECTOR(struct provision) provisions;
    u32_vector ranks;
    VECTOR(pid_t) pids; /* The ids are in the order of the ranks. An id becomes 0 once its task is reaped. */
    size_t running;
    struct outcome worst;
    struct task_failure *failure;
    const char *mpi_scratch;
    struct pmi_singleton singleton; /* In use only if it has variables. */
    pid_t pmix_server;
    struct container *container; /* May be NULL. */
};

struct run_id tasks_step_id(const struct tasks *tasks);
/* Keeps a copy of what the next rank needs for MPI, until the tasks start. Takes `fd`, which may be -1. */
void tasks_provide(struct tasks *tasks, const struct task_provision *provision, int fd);
/* Works out which ranks run on this node. */
bool tasks_choose(struct tasks *tasks, const struct step_launch *launch, struct error *err);
/* Starts the tasks. On failure, some of the tasks may already be running. */
bool tasks_start(struct tasks *tasks, const struct step_launch *launch, struct pipes *pipes,
                 struct error *err);
/* Records the end of a child. Returns false if the child was not a task. */
bool tasks_note_exit(struct tasks *tasks, pid_t child, int wait_status, uint32_t *rank);
/* Whether any child besides the PMIx server is left. The caller must know that some child is left. */
bool tasks_has_leftovers(const struct tasks *tasks);
/* Kills every process of the step, and the PMIx server too. */
void tasks_kill(const struct tasks *tasks);
/* Returns why a task could not start, or NULL. */
const char *tasks_failure(const struct tasks *tasks);

/* A step of one task has no relay to serve PMIx. When this descriptor is readable, call tasks_serve_pmix. The
 * result may be -1. */
int tasks_pmix_fd(const struct tasks *tasks);
void tasks_serve_pmix(struct tasks *tasks);
/* Removes MPI's files. */
void tasks_clean_up(const struct tasks *tasks);
