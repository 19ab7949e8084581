/* tasks.h: a step's tasks on this node: what each is given, their start, and how they ended. */
#pragma once

#include "node/pmi/singleton.h"
#include "node/step/pipes.h"
#include "node/step/task.h"

struct provision {
    const struct task_provision *given;
    int fd;
};

/* Fill in the first group, and leave the rest zeroed. It lasts as long as its process. */
struct tasks {
    const struct job_place *place;
    const struct step_ticket *ticket;
    uint32_t node; /* Among the step's. */

    struct arena arena;
    struct confinement *confinement; /* From the start. */
    VECTOR(struct provision) provisions;
    u32_vector ranks;
    VECTOR(pid_t) pids; /* In the order of the ranks. 0 once reaped. */
    size_t running;
    struct outcome worst;
    struct task_failure *failure;
    const char *mpi_scratch;
    struct pmi_singleton singleton; /* If it has variables. */
    pid_t pmix_server;
};

struct run_id tasks_step_id(const struct tasks *tasks);
/* Keeps a copy for the start. Takes `fd`, which may be -1. */
void tasks_provide(struct tasks *tasks, const struct task_provision *provision, int fd);
/* Works out which ranks are this node's. */
bool tasks_choose(struct tasks *tasks, const struct step_launch *launch, struct error *err);
/* On failure, some may be running. */
bool tasks_start(struct tasks *tasks, const struct step_launch *launch, struct pipes *pipes,
                 struct error *err);
/* Counts a child that has ended. False if it was not a task. */
bool tasks_note_exit(struct tasks *tasks, pid_t child, int wait_status, uint32_t *rank);
/* Whether a child is left besides the PMIx server, given that there is one at all. */
bool tasks_has_leftovers(const struct tasks *tasks);
/* Every process of the step, PMIx's too. */
void tasks_kill(const struct tasks *tasks);
/* Why a task could not start, or NULL. */
const char *tasks_failure(const struct tasks *tasks);

/* A lone task has no relay to serve PMIx. When this is readable, call tasks_serve_pmix. May be -1. */
int tasks_pmix_fd(const struct tasks *tasks);
void tasks_serve_pmix(struct tasks *tasks);
/* Removes MPI's files. */
void tasks_clean_up(const struct tasks *tasks);
