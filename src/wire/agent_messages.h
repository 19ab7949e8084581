/* agent_messages.h: what an agent and the controller say to each other, besides model/run_report.h. */
#pragma once

#include "model/node.h"
#include "model/run_report.h"

/* Each side sends the bits that it has, and uses only those that both have. */
enum capability {
    CAPABILITY_BATCH = 1 << 0,
};

#define OUR_CAPABILITIES CAPABILITY_BATCH

struct agent_hello {
    uint64_t capabilities;
    const char *node;
    struct machine machine;
    run_id_vector runs; /* Every attempt that it was given and whose exit is not yet acknowledged. */
};

/* Sent again when the configuration changes. */
struct agent_welcome {
    uint64_t capabilities;
    uint64_t epoch;
    const char *cluster_name;
    struct hardware hardware; /* What the controller hands out, which may differ from what was found. */
    uint32_t kill_wait_s;
    int64_t over_time_s; /* Grace beyond a time limit. May be DURATION_UNLIMITED. */
};

/* Every node of a job gets one. Only the first has a script; the others hold their share until told to stop.
 */
struct launch {
    struct run_wish wish;
    struct job job;
    uint32_t share; /* Which of the job's is this node's. */
    struct array_shape array;
    struct bytes script;
    struct bytes context; /* An encoded job_context, which only the shepherd needs to open. */
};

extern const struct record_type agent_hello_type, agent_welcome_type, launch_type;
