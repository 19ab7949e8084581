/* agent_messages.h: the messages between an agent and the controller. model/run_report.h has the rest of
 * them. */
#pragma once

#include "model/folded_allocs.h"
#include "model/idle_gpus.h"
#include "model/memory_use.h"
#include "model/node.h"
#include "model/run_report.h"
#include "model/tenancy.h"

/* Each side sends the capabilities that it has, and uses only those that both sides have. */
enum capability {
    CAPABILITY_BATCH = 1 << 0,
    CAPABILITY_LEASES = 1 << 1,
    CAPABILITY_DESCRIBE_RUNS = 1 << 2,
    CAPABILITY_FOLDED_LAUNCHES = 1 << 3,
    CAPABILITY_KEPT_SCRIPT = 1 << 4, /* A launch may leave out the script that the previous one had. */
};

/* A peer that lacks one of these capabilities is refused. A capability may join this set only if the previous
 * release has it too. */
#define ESSENTIAL_CAPABILITIES (CAPABILITY_BATCH | CAPABILITY_LEASES)
#define OUR_CAPABILITIES (ESSENTIAL_CAPABILITIES | CAPABILITY_DESCRIBE_RUNS | CAPABILITY_FOLDED_LAUNCHES)

struct agent_hello {
    uint64_t capabilities;
    const char *node;
    struct machine machine;
    /* The runs that the agent was given, and whose exits the controller has not yet acknowledged. */
    run_id_vector runs;
    const char *step_host; /* The host in the last step_host message to the agent, or NULL. */
    /* This report keeps a restarted controller from placing jobs on memory that is in use. */
    struct memory_report memory_use;
    /* The id of the cluster that gave the agent its runs, or NULL if the agent has no runs. */
    const char *cluster_id;
    bool describes_runs; /* The agent was sent MSG_DESCRIBE_RUNS, and so has filled in `launches`. */
    VECTOR(struct launch) launches; /* These launches have no scripts or contexts. */
};

/* The controller sends this in answer to a hello from its own host, where an agent cannot tell how other
 * hosts reach it. The agent then says hello again. */
struct step_host {
    const char *host; /* NULL means that no other host can reach the agent. */
};

/* A site script is one that the admin has configured, such as a Prolog. It runs as the agent's user. */
struct site_script {
    const char *path;   /* NULL means that there is no script. */
    uint32_t timeout_s; /* 0 means that there is no timeout. */
};

/* The welcome answers an agent's hello. The controller sends it again when the configuration changes. */
struct agent_welcome {
    uint64_t capabilities;
    uint64_t epoch;
    const char *cluster_name;
    /* The hardware that the controller allocates from, which may differ from what the agent found. */
    struct hardware hardware;
    uint32_t kill_wait_s;
    int64_t over_time_s; /* How long a job may run beyond its time limit. It may be DURATION_UNLIMITED. */
    uint32_t lease_s;    /* With 0, the controller never declares a silent node lost. */
    bool freeze_when_cut_off; /* Whether a requeueable job is frozen while the node's lease has expired. */
    struct site_script prolog, epilog, health_check;
    uint32_t health_interval_s; /* With 0, the health check runs only when the agent starts. */
    /* The addresses to dial from now on. If the list is empty, the agent keeps its present list. */
    string_vector controllers;
    uint32_t withheld_limits; /* The process limits that jobs do not inherit unless they ask. See
                                 process_limits.h. */
    enum tenancy tenancy;
    const char *cluster_id; /* The id differs for every cluster ever made, and a restore keeps it. */
    bool outlasts_folder;   /* The store is a database, so the cluster goes on if its folder is removed. */
    int64_t idle_gpu_s;     /* This is IdleGpuTime, or 0. */
    /* If this is set, the agent runs this command, but only once for each `reboot_issued_ms`. */
    const char *reboot_command;
    int64_t reboot_issued_ms;
    const char *task_prolog; /* This and the task epilog may be NULL. */
    const char *task_epilog;
    string_vector private_folders; /* Each job gets empty folders of its own at these paths. */
    const char *private_base;      /* The private folders are kept below this one. */
    bool adopts_logins;            /* Shepherds listen for pam_rota_adopt.so. */
    const char *container_runtime; /* This and the folder may be NULL. */
    const char *container_folder;
};

/* An agent sends heartbeats, and the controller echoes each one. The echo renews the agent's lease, counted
 * from when the heartbeat was sent. */
struct heartbeat {
    int64_t sent_ms;  /* This time is on the agent's steady clock. */
    uint32_t lease_s; /* The length of the lease that the agent will count on when the echo comes. */
    const struct machine_load *load; /* May be NULL. */
};

/* An agent sends its lease to its shepherds. A lease is never shortened. */
struct lease {
    int64_t until_ms; /* This time is on the machine's steady clock. */
};

struct health_report {
    const char *fault; /* NULL means that the health check passed. */
};

/* An agent sends this when its node is leaving. The agent repeats it until the node has no jobs left and the
 * controller has answered. */
struct leave_request {
    bool for_good;
    struct maybe grace_s; /* If the node has had notice, this is how long its jobs may take to checkpoint. */
};

/* Every node of a job gets a launch. Only the first node's launch has a script. The other nodes hold their
 * node allocations until they are told to stop. */
struct launch {
    struct desired_state desired;
    struct job job;
    uint32_t alloc; /* The index of this node's allocation among the job's node allocations. */
    struct array_bounds array;
    struct bytes script;
    struct bytes context; /* This is an encoded job_context, which only the shepherd needs to decode. */
    /* If this is set, the job lists only this node's allocation, and the agent unfolds the others from here.
     */
    const struct folded_allocs *folded;
};

/* For a lease of this length, these two return how often an agent sends a heartbeat, and how long either side
 * waits for a heartbeat. */
int64_t heartbeat_interval_ms(uint32_t lease_s);
int heartbeat_timeout_s(uint32_t lease_s);

extern const struct record_type agent_hello_type, step_host_type, site_script_type, agent_welcome_type,
    heartbeat_type, lease_type, health_report_type, leave_request_type, launch_type;
