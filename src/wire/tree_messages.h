/* tree_messages.h: the messages that travel along the tree of a step, from srun at the top through relays
 * down to the step's shepherds.
 *
 * To its parent, a relay looks the same as a shepherd, so a step that needs no relay has none. Every link is
 * closed by the parent, after the child has sent MSG_BRANCH_END. A link that closes in any other way ends the
 * step. */
#pragma once

#include "model/output_path.h"
#include "model/step_launch.h"
#include "wire/step_requests.h"

#define RELAY_PROGRAM "rota-relay"

enum {
    /* This much input may be sent and not yet taken. No other message that flows down needs holding back, so
     * a signal never waits behind input that a task leaves unread. */
    STEP_INPUT_WINDOW_BYTES = 256 * 1024,
    /* While this much output waits to go up a link, nothing is read from below. */
    STEP_BACKLOG_BYTES = 256 * 1024,
};

/* This is the first message to an agent's step port. The agent answers only if it refuses. */
struct step_hello {
    bool wants_relay; /* The caller wants a relay if this is set, and otherwise the step's shepherd. */
    /* A hello on a Unix socket carries the grant. If it names the run too, the agent need not decode the
     * ticket. */
    struct step_grant grant;
    /* A hello on a network carries the members below, and TLS follows it. */
    struct run_id run;
    struct bytes digest; /* The digest of the ticket. */
    struct bytes proof;  /* See node/common/step_keys.h. */
};

/* The process that starts a relay sends this. The relay's parent then sends MSG_STEP_GRANT and
 * MSG_STEP_LAUNCH. */
struct relay_setup {
    const char *node; /* With NULL, the relay has no tasks, and only carries srun's link to the first node. */
    uint32_t uid, gid;    /* The relay switches to this user and group. */
    struct bytes tls_key; /* If the key is absent, the link to the parent is a Unix socket. */
    bool gid_is_granted;  /* The gid is among the job's unlisted_groups, so no lookup takes it away. */
};

/* Before the launch, a relay sends its shepherd one of these for each rank, with what the rank needs for
 * MPI. */
struct task_provision {
    uint32_t rank;
    bool has_descriptor; /* A descriptor for PMI_FD comes with this message. */
    string_vector variables, defaults;
    const char *scratch; /* The shepherd removes this folder at the end. */
};

struct step_input {
    struct bytes data; /* Empty data marks the end of the input. */
};

struct input_taken {
    uint64_t total_bytes;
};

struct step_signal {
    uint32_t signal;
};

struct step_stop {
    enum stop_cause cause;
    bool at_once;
};

struct task_output {
    uint32_t rank;
    enum stream stream;
    struct bytes data;
};

struct task_exit {
    uint32_t rank, node;
    int32_t wait_status;
    bool out_of_memory;
};

/* A shepherd has begun to end its tasks, without having been told to by its parent. */
struct step_stopping {
    uint32_t node;
    enum stop_cause cause;
};

/* Each relay that a fault passes through kills everything below that relay. */
struct step_fault {
    const char *text;
    uint32_t exit_code;
    enum stop_cause cause;
};

/* A piece holds part of the data of a PMI fence. Going up, the data is from the nodes of one branch. Going
 * down, it is from all nodes. */
struct fence_piece {
    struct bytes data;
    bool is_last;
};

struct pmi_routed {
    uint32_t node; /* The index of the node that the message is for. */
    struct bytes blob;
};

extern const struct record_type step_hello_type, relay_setup_type, task_provision_type, step_input_type,
    input_taken_type, step_signal_type, step_stop_type, task_output_type, task_exit_type, step_stopping_type,
    step_fault_type, fence_piece_type, pmi_routed_type;
