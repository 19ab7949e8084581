/* state.h: what the parts of a relay share. */
#pragma once

#include "node/relay/dial.h"
#include "node/relay/shape.h"
#include "wire/link.h"
#include "wire/tree_messages.h"

/* Blobs that are being put together for a fence. */
struct gathering {
    struct buffer blobs;
    bool is_whole;
};

/* A link downward. */
struct branch {
    struct relay *relay;
    uint32_t node;
    bool is_shepherd; /* Of this node. Otherwise it leads to the relay of another. */
    struct dial *dial;
    struct link *link;
    /* Every frame sent so far. The frames are kept until the far end has spoken, so that they can be sent
     * again if its agent dies before it has handed the connection over. */
    struct buffer unconfirmed;
    uint32_t redials;
    bool has_ended, has_spoken, takes_input;
    uint64_t taken_bytes;
    struct gathering fence;
};

struct relay {
    struct arena arena;
    struct event_base *base;
    const struct relay_setup *setup;
    struct link *above;
    struct tls *tls_above, *tls_below;

    const struct step_grant *grant;
    const struct step_ticket *ticket;
    uint32_t node; /* If the setup names one. */
    u32_vector node_of_rank;
    VECTOR(struct branch) branches; /* It never moves. */
    bool is_paused, is_stopping, is_killing, has_ended;
    int timeout_s;
    struct timer *heartbeat; /* Set once the step is being stopped because a node is going away. */
    uint64_t input_bytes, taken_bytes;

    struct pmi *pmi;
    const char *mpi_scratch;
    struct gathering fence; /* On its way down. */
    struct timer *fence_due;
};

/* relay.c */
void relay_take_from_below(struct branch *branch, const struct message *message);
/* Tells those above, and kills all that is below. */
void relay_fault(struct relay *relay, const struct step_fault *fault);
/* Nothing more will come from it. */
void relay_end_branch(struct branch *branch);

/* branch.c */
void branch_open(struct relay *relay, uint32_t node, bool is_shepherd);
void branch_send(struct branch *branch, enum message_kind kind, const void *body);
void branch_pass_on(struct branch *branch, const struct message *message);
/* Whether that node's tasks are reached through it. */
bool branch_leads_to(const struct branch *branch, uint32_t node);
/* Closes it, and makes that a fault unless it had ended. */
void branch_fail(struct branch *branch, enum stop_cause cause, const char *text);
void branch_close(struct branch *branch);

/* mpi.c */
bool mpi_open(struct relay *relay, enum mpi_mode mode, struct error *err);
/* Sends the shepherd what each of its tasks needs. It may wait for the shepherd to read. */
bool mpi_provide(struct relay *relay, int shepherd_fd, struct error *err);
/* Takes a fence's piece or a routed message. `from` is NULL if it came from above. */
void mpi_take(struct relay *relay, struct branch *from, const struct message *message);
void mpi_note_exit(struct relay *relay, const struct task_exit *exit);
void mpi_close(struct relay *relay);
