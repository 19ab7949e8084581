/* pmi.h: provides what MPI ranks need from their launcher, on one node of a step. The code runs in the relay,
 * as the step's owner.
 *
 * PMI-1 and PMI-2 are served here, on one socket for each rank. PMIx is served by rota-pmix, a child process
 * that starts only when a rank first connects, so a step that does not use MPI pays for no server. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "model/mpi_mode.h"

struct event_base;

/* The most that one node may contribute to a fence, or send to another node. */
#define PMI_MAX_BLOB_BYTES (8U << 20)

struct pmi_step {
    enum mpi_mode mode;
    uint64_t job;
    uint32_t attempt, step;
    uint64_t nonce; /* The nonce is the same on every node, and other users must not be able to guess it. */
    string_vector nodes;     /* The nodes' names, in the step's order. */
    u32_vector node_of_rank; /* For every rank of the step, an index into `nodes`. */
    uint32_t node;           /* This node's index in `nodes`. */
    const char *scratch;     /* The result of pmi_scratch_choose. */
    bool has_container;
};

/* The services that the relay provides to PMI. These callbacks are called from the event loop or from the
 * functions below, and must not themselves call any of those functions. */
struct pmi_tree {
    void *relay;
    /* Enters a fence. Once every node has entered, each node gets pmi_fence_done. A node is in one fence at a
     * time. */
    void (*fence)(void *relay, struct bytes blob);
    /* Carries the blob to pmi_receive on another node. */
    void (*send)(void *relay, uint32_t node, struct bytes blob);
    /* Kills the step's tasks on every node. `reason` is a printable sentence for srun's stderr. `exit_code`,
     * from 0 to 255, is the status that srun should exit with. This callback is called at most once. */
    void (*abort)(void *relay, int exit_code, const char *reason);
};

struct pmi;

/* Copies `step` and `tree`. Call this function for every step, because it decides from the mode and the size
 * which protocols to offer. */
struct pmi *pmi_open(struct event_base *base, const struct pmi_step *step, const struct pmi_tree *tree,
                     struct error *err);

struct pmi_task {
    /* A close-on-exec descriptor for the task to inherit, with its number in PMI_FD, or -1. The caller closes
     * the descriptor. */
    int fd;
    string_vector variables; /* Each NAME=VALUE replaces any inherited value. */
    string_vector defaults;  /* Each NAME=VALUE applies unless the user has set NAME. */
};

/* Call this function just before each of this node's ranks starts. The strings are in the arena. */
bool pmi_prepare_task(struct pmi *pmi, uint32_t rank, struct arena *arena, struct pmi_task *task,
                      struct error *err);
/* Whether this NAME=VALUE came from an enclosing step's launcher, and must not reach a task. */
bool pmi_variable_is_stale(const char *assignment);
/* Aborts the step if the rank had joined an MPI world and not left it, because the other ranks would wait for
 * ever. */
void pmi_task_exited(struct pmi *pmi, uint32_t rank, int wait_status);

/* `blobs` holds every node's blob, including this node's, concatenated in any order. */
void pmi_fence_done(struct pmi *pmi, struct bytes blobs);
void pmi_receive(struct pmi *pmi, struct bytes blob);

/* Ends rota-pmix, which the caller may have reaped already. Call this function only when the whole step has
 * ended, because other nodes may ask for a rank's data after the rank has exited. Accepts NULL. */
void pmi_close(struct pmi *pmi);

/* Returns a fresh name for the folder that holds the ranks' shared memory and session files. The folder is
 * made only when it may be needed. Choose the name in a process that outlives the step's processes, however
 * they end. */
const char *pmi_scratch_choose(struct arena *arena);
/* Removes the scratch folder, if it exists and belongs to `uid`. Call this function once the step's processes
 * are gone. Root may call it safely. */
void pmi_scratch_remove(const char *scratch, uint32_t uid);
