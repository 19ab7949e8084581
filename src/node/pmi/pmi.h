/* pmi.h: what MPI ranks need from their launcher, on one node of a step. It runs in the relay, as the owner.
 *
 * PMI-1 and PMI-2 are served here, on a socket for each rank. PMIx is served by rota-pmix, a child process
 * that starts only when a rank first calls for it, so a step that is not MPI pays for no server. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "model/mpi_mode.h"

struct event_base;

/* What one node may bring to a fence, or send to another. */
#define PMI_MAX_BLOB_BYTES (8U << 20)

struct pmi_step {
    enum mpi_mode mode;
    uint64_t job;
    uint32_t attempt, step;
    uint64_t nonce;          /* The same on every node, and not to be guessed by other users. */
    string_vector nodes;     /* Their names, in the step's order. */
    u32_vector node_of_rank; /* For every rank of the step, an index into `nodes`. */
    uint32_t node;           /* This one. */
    const char *scratch;     /* From pmi_scratch_choose. */
};

/* What the relay does in return. These are called from the event loop or from the functions below, and must
 * not call any of those before they return. */
struct pmi_tree {
    void *relay;
    /* Once every node has called this, each gets pmi_fence_done. A node is in one fence at a time. */
    void (*fence)(void *relay, struct bytes blob);
    /* Carries the blob to pmi_receive on another node. */
    void (*send)(void *relay, uint32_t node, struct bytes blob);
    /* Kills the step's tasks on every node. `reason` is a printable sentence for srun's stderr. `exit_code`,
     * from 0 to 255, is what srun should exit with. Called at most once. */
    void (*abort)(void *relay, int exit_code, const char *reason);
};

struct pmi;

/* Copies `step` and `tree`. Call it for every step: it decides what the mode and the size call for. */
struct pmi *pmi_open(struct event_base *base, const struct pmi_step *step, const struct pmi_tree *tree,
                     struct error *err);

struct pmi_task {
    /* -1, or a close-on-exec descriptor for the task to inherit, with its number in PMI_FD. The caller closes
     * it. */
    int fd;
    string_vector variables; /* NAME=VALUE, replacing any inherited value. */
    string_vector defaults;  /* NAME=VALUE, unless the user has set it. */
};

/* Call it just before each of this node's ranks starts. The strings are in the arena. */
bool pmi_prepare_task(struct pmi *pmi, uint32_t rank, struct arena *arena, struct pmi_task *task,
                      struct error *err);
/* Whether this NAME=VALUE came from an enclosing step's launcher, and must not reach a task. */
bool pmi_variable_is_stale(const char *assignment);
/* Aborts the step if the rank had joined an MPI world and not left it, for the others would wait for ever. */
void pmi_task_exited(struct pmi *pmi, uint32_t rank, int wait_status);

/* `blobs` is every node's blob, this one's too, end to end in any order. */
void pmi_fence_done(struct pmi *pmi, struct bytes blobs);
void pmi_receive(struct pmi *pmi, struct bytes blob);

/* Other nodes may ask for a rank's data after it has exited, so stay open until the whole step has ended.
 * Ends rota-pmix, which the caller may have reaped already. Accepts NULL. */
void pmi_close(struct pmi *pmi);

/* A fresh name for the folder of the ranks' shared memory and session files. The folder is made only
 * when it may be needed. Choose it in a process that outlives the step's, however those end. */
const char *pmi_scratch_choose(struct arena *arena);
/* Removes that folder, if it exists and is this user's, once the step's processes are gone. Safe as root. */
void pmi_scratch_remove(const char *scratch, uint32_t uid);
