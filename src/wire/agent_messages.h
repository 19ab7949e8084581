/* agent_messages.h: what an agent and the controller say to each other, besides model/run_report.h. */
#pragma once

#include "model/memory_use.h"
#include "model/node.h"
#include "model/run_report.h"
#include "model/tenancy.h"

/* Each side sends the bits that it has, and uses only those that both have. */
enum capability {
    CAPABILITY_BATCH = 1 << 0,
    CAPABILITY_LEASES = 1 << 1,
    CAPABILITY_DESCRIBE_RUNS = 1 << 2,
};

/* A peer that lacks one of these is refused. The set may grow only by what the release before had too. */
#define ESSENTIAL_CAPABILITIES (CAPABILITY_BATCH | CAPABILITY_LEASES)
#define OUR_CAPABILITIES (ESSENTIAL_CAPABILITIES | CAPABILITY_DESCRIBE_RUNS)

struct agent_hello {
    uint64_t capabilities;
    const char *node;
    struct machine machine;
    run_id_vector runs;    /* Every attempt that it was given and whose exit is not yet acknowledged. */
    const char *step_host; /* What it was last told in a step_host, or NULL. */
    struct memory_report memory_use; /* So that a restarted controller places nothing on memory in use. */
    const char *cluster_id;          /* Of the cluster that gave it those runs. NULL if it has none. */
    bool describes_runs;             /* It was sent MSG_DESCRIBE_RUNS, and so gives the following. */
    VECTOR(struct launch) launches;  /* Without their scripts and contexts. */
};

/* Answers a hello from the controller's own host, whose agents cannot tell how other hosts reach them. The
 * agent then says hello again. */
struct step_host {
    const char *host; /* NULL: none can. */
};

/* A script of the site's, which runs as the agent's user. */
struct site_script {
    const char *path;   /* NULL: there is none. */
    uint32_t timeout_s; /* 0: none. */
};

/* Sent again when the configuration changes. */
struct agent_welcome {
    uint64_t capabilities;
    uint64_t epoch;
    const char *cluster_name;
    struct hardware hardware; /* What the controller hands out, which may differ from what was found. */
    uint32_t kill_wait_s;
    int64_t over_time_s;      /* Grace beyond a time limit. May be DURATION_UNLIMITED. */
    uint32_t lease_s;         /* 0: the controller never gives a silent node up. */
    bool freeze_when_cut_off; /* Whether a requeueable job stops while its lease has run out. */
    struct site_script prolog, epilog, health_check;
    uint32_t health_interval_s; /* 0: only when the agent starts. */
    string_vector controllers;  /* The addresses to dial from now on. Empty: as before. */
    uint32_t withheld_limits;   /* The process limits that jobs do not inherit unless they ask. See
                                   process_limits.h. */
    enum tenancy tenancy;
    const char *cluster_id; /* It differs for every cluster ever made, and outlasts a restore. */
    bool outlasts_folder;   /* The store is a database, so the cluster goes on if its folder is removed. */
};

/* The controller sends it back as it came, which renews the lease from when it was sent. */
struct heartbeat {
    int64_t sent_ms;  /* On the agent's steady clock. */
    uint32_t lease_s; /* How long a lease the agent takes the answer for. */
};

/* From an agent to its shepherds. A lease is never shortened. */
struct lease {
    int64_t until_ms; /* On this machine's steady clock. */
};

struct health_report {
    const char *fault; /* NULL: the check passed. */
};

/* Repeated until the node has no jobs left and the controller answers. */
struct departure {
    bool for_good;
    struct maybe grace_s; /* Set if it has had notice: how long its jobs may take to checkpoint. */
};

/* Every node of a job gets one. Only the first has a script; the others hold their node allocation until told
 * to stop.
 */
struct launch {
    struct desired_state desired;
    struct job job;
    uint32_t alloc; /* Which of the job's is this node's. */
    struct array_shape array;
    struct bytes script;
    struct bytes context; /* An encoded job_context, which only the shepherd needs to open. */
};

/* How often an agent with a lease of this length sends a heartbeat, and how long either side waits for one.
 */
int64_t heartbeat_interval_ms(uint32_t lease_s);
int heartbeat_timeout_s(uint32_t lease_s);

extern const struct record_type agent_hello_type, step_host_type, site_script_type, agent_welcome_type,
    heartbeat_type, lease_type, health_report_type, departure_type, launch_type;
