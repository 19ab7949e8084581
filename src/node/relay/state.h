/* state.h: the state of a relay, which relay.c, branch.c and mpi.c share. */
#pragma once

#include "node/relay/dial.h"
#include "node/relay/tree_layout.h"
#include "wire/link.h"
#include "wire/step_parts.h"
#include "wire/tree_messages.h"

/* The blobs that have been gathered so far for a fence. */
struct gathering {
    struct buffer blobs;
    bool is_whole;
};

/* A branch is a downward link, to this node's shepherd or to another node's relay. */
struct branch {
    struct relay *relay;
    uint32_t node;
    bool is_shepherd; /* The branch leads to this node's shepherd, and not to another node's relay. */
    struct dial *dial;
    struct link *link;
    struct tls *tls; /* Only a step of several parts has this, because each part has its own key. */
    /* Every frame sent so far. The frames are kept until the far end has answered, so that they can be sent
     * again if the far agent dies before it has handed the connection over. */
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
    /* For a step of several parts, `grant` is the first part's, and `ticket` is that of `joined`. */
    const struct step_parts *parts;
    struct joined_step joined;
    uint32_t node; /* This node's index in the step, if the setup names a node. */
    u32_vector node_of_rank;
    VECTOR(struct branch) branches; /* The array never moves, so pointers to branches stay valid. */
    bool is_paused, is_stopping, is_killing, has_ended;
    int timeout_s;
    struct timer *heartbeat; /* Set once the step is being stopped because a node is going away. */
    uint64_t input_bytes, taken_bytes;

    struct pmi *pmi;
    const char *mpi_scratch;
    struct gathering fence; /* The finished fence that is being passed down the tree. */
    struct timer *fence_due;
};

/* relay.c */
void relay_take_from_below(struct branch *branch, const struct message *message);
/* Reports the fault to the parent, and stops every task below this relay. */
void relay_fault(struct relay *relay, const struct step_fault *fault);
/* Records that nothing more will come from the branch. */
void relay_end_branch(struct branch *branch);

/* branch.c */
void branch_open(struct relay *relay, uint32_t node, bool is_shepherd);
void branch_send(struct branch *branch, enum message_kind kind, const void *body);
void branch_pass_on(struct branch *branch, const struct message *message);
/* Whether the tasks of `node` are reached through the branch. */
bool branch_leads_to(const struct branch *branch, uint32_t node);
/* Closes the branch, and reports a fault unless the branch had already ended. */
void branch_fail(struct branch *branch, enum stop_cause cause, const char *text);
void branch_close(struct branch *branch);

/* mpi.c */
bool mpi_open(struct relay *relay, const struct step_launch *launch, struct error *err);
/* Sends the shepherd what each of its tasks needs for MPI. This function may block until the shepherd
 * reads. */
bool mpi_provide(struct relay *relay, int shepherd_fd, struct error *err);
/* Handles a piece of a fence, or a routed message. `from` is NULL if the message came from the parent. */
void mpi_take(struct relay *relay, struct branch *from, const struct message *message);
void mpi_note_exit(struct relay *relay, const struct task_exit *exit);
void mpi_close(struct relay *relay);
