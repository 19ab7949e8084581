/* tree_messages.h: what goes along the tree of a step, from srun through relays to the step's shepherds.
 *
 * A relay looks the same from above as a shepherd does, so a step that needs no relay goes without. Every
 * link is closed from above, after MSG_BRANCH_END; one that closes otherwise ends the step. */
#pragma once

#include "model/output_path.h"
#include "model/step_launch.h"
#include "wire/step_requests.h"

#define RELAY_PROGRAM "rota-relay"

enum {
    /* How much input may be sent and not yet taken. Nothing else that flows down needs holding back, so a
     * signal never waits behind input that a task leaves unread. */
    STEP_INPUT_WINDOW_BYTES = 256 * 1024,
    /* While this much waits to go up a link, nothing is read from below. */
    STEP_BACKLOG_BYTES = 256 * 1024,
};

/* The first message to an agent's step port, which is answered only by a refusal. */
struct step_hello {
    bool wants_relay; /* Otherwise the step's shepherd. */
    /* On a Unix socket: */
    struct step_grant grant;
    /* On a network, where TLS follows: */
    struct run_id run;
    struct bytes digest; /* Of the ticket. */
    struct bytes proof;  /* See node/common/step_keys.h. */
};

/* From whoever starts a relay. Then come, from above, MSG_STEP_GRANT and MSG_STEP_LAUNCH. */
struct relay_setup {
    const char *node;     /* NULL: it has no tasks, and only takes srun's link to the first node. */
    uint32_t uid, gid;    /* Whom it becomes. */
    struct bytes tls_key; /* Absent: the link from above is a Unix socket. */
    bool gid_is_granted;  /* The gid is among the job's unlisted_groups, so no lookup takes it away. */
};

/* From a relay to its shepherd, before the launch: what one rank needs for MPI. */
struct task_provision {
    uint32_t rank;
    bool has_descriptor; /* It comes with this message, and is for PMI_FD. */
    string_vector variables, defaults;
    const char *scratch; /* To remove at the end. */
};

struct step_input {
    struct bytes data; /* Empty: the end. */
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

/* A shepherd has begun to end its tasks, and not at the word of the tree. */
struct step_stopping {
    uint32_t node;
    enum stop_cause cause;
};

/* Each relay that this passes kills all that is below it. */
struct step_fault {
    const char *text;
    uint32_t exit_code;
    enum stop_cause cause;
};

/* A piece of the blobs of a branch, going up, or of all nodes, going down. */
struct fence_piece {
    struct bytes data;
    bool is_last;
};

struct pmi_routed {
    uint32_t node; /* To which. */
    struct bytes blob;
};

extern const struct record_type step_hello_type, relay_setup_type, task_provision_type, step_input_type,
    input_taken_type, step_signal_type, step_stop_type, task_output_type, task_exit_type, step_stopping_type,
    step_fault_type, fence_piece_type, pmi_routed_type;
