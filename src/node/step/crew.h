/* crew.h: a step's tasks on this node: what each is given, their start, and how they ended. */
#pragma once

#include "node/pmi/lone.h"
#include "node/step/pipes.h"
#include "node/step/task.h"

struct provision {
    const struct task_provision *given;
    int fd;
};

/* Fill in the first group, and leave the rest zeroed. It lasts as long as its process. */
struct crew {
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
    struct pmi_lone lone; /* If it has variables. */
    pid_t pmix_server;
};

struct run_id crew_step_id(const struct crew *crew);
/* Keeps a copy for the start. Takes `fd`, which may be -1. */
void crew_provide(struct crew *crew, const struct task_provision *provision, int fd);
/* Works out which ranks are this node's. */
bool crew_choose(struct crew *crew, const struct step_launch *launch, struct error *err);
/* On failure, some may be running. */
bool crew_start(struct crew *crew, const struct step_launch *launch, struct pipes *pipes, struct error *err);
/* Counts a child that has ended. False if it was not a task. */
bool crew_note_exit(struct crew *crew, pid_t child, int wait_status, uint32_t *rank);
/* Whether a child is left besides the PMIx server, given that there is one at all. */
bool crew_has_leftovers(const struct crew *crew);
/* Every process of the step, PMIx's too. */
void crew_kill(const struct crew *crew);
/* Why a task could not start, or NULL. */
const char *crew_failure(const struct crew *crew);

/* A lone task has no relay to serve PMIx. When this is readable, call crew_serve_pmix. May be -1. */
int crew_pmix_fd(const struct crew *crew);
void crew_serve_pmix(struct crew *crew);
/* Removes MPI's files. */
void crew_clear_up(const struct crew *crew);
