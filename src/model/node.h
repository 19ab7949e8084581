/* node.h: a machine that runs jobs, as it is stored and listed. */
#pragma once

#include "model/gres.h"

/* In a configuration, 0 and an empty list mean "whatever the agent finds". */
struct hardware {
    uint32_t cpus;
    uint32_t sockets, cores_per_socket, threads_per_core;
    uint64_t memory_bytes, tmp_disk_bytes;
    gres_vector gres; /* GPUs are numbered from 0 in the order of this list. */
};

/* One line of `rota doctor`. */
struct machine_check {
    const char *topic, *text;
    const char *cure; /* NULL: nothing is missing. */
};

typedef VECTOR(struct machine_check) machine_check_vector;

/* What an agent says of its machine. */
struct machine {
    struct hardware hardware;
    const char *host_name, *architecture, *system, *version;
    /* "BOOT/SPOOL". It changes when the agent can no longer know what was started earlier. */
    const char *incarnation;
    int64_t boot_ms, agent_start_ms;
    const char *step_address; /* Where the relays of other nodes reach this agent. */
    machine_check_vector checks;
    const char *features; /* With commas. They count where the configuration gives none. */
    struct maybe end_ms;  /* Nothing may run there afterwards: the end of an outer allocation. */
    /* Tells the agent's folder from every copy of it, and outlasts a reboot. NULL from an agent of format 1.
     */
    const char *folder_id;
    const char *address;         /* Of a node that has joined: its own end of its connection. */
    uint64_t found_memory_bytes; /* Whatever was declared. 0: what is declared is taken on trust. */
};

/* Where a pool has a node. Any other is on. */
enum node_power {
    POWER_ON = 0,
    POWER_OFF = 1,
    POWER_STARTING = 2,
    POWER_STOPPING = 3,
};

struct node {
    const char *name;
    const struct machine *machine; /* NULL until an agent has connected. */
    bool drain;                    /* It starts no more jobs. */
    bool down;                     /* It has no jobs, and starts none. */
    const char *reason;
    uint32_t reason_uid;
    int64_t reason_ms;
    bool reason_is_operators; /* An operator gave it, and not a check or script that failed. */
    const char *comment;
    bool configured;   /* The file named it, so it goes when the file no longer does. */
    bool lost;         /* It is down only for its silence, so it returns by itself. */
    bool unhealthy;    /* It is drained only by its health check, so it resumes when that passes. */
    bool removed;      /* It goes once its jobs are accounted for. */
    bool lacks_memory; /* It is drained only for having less memory than it declares. */
    bool restored;     /* It has not connected since the cluster was restored from a backup. */
    u64_vector adopted_elsewhere; /* Until it connects: its newer jobs that other nodes have described. */
    bool trusted;                 /* Commands typed there have operators' powers. */
    uint32_t lease_s;             /* The longest lease that its agent may be renewing. */
    struct maybe owner;           /* It runs this user's jobs alone. */

    /* The rest follows from the configuration and the jobs. */
    struct hardware hardware; /* What jobs are given from. */
    const char *features;     /* With commas. */
    uint32_t weight;          /* Lighter nodes are filled first. */
    string_vector partitions;
    bool responding;
    bool completing;
    uint32_t used_cpus;
    uint64_t used_memory_bytes;
    gres_vector used_gres;     /* Entry for entry with the hardware's. */
    const char *declared_host; /* The file's NodeHostname, or else its name. NULL if it is not in the file. */
    enum node_power power;
    bool reserved, in_maintenance; /* By a reservation that has begun. */
};

typedef VECTOR(struct node) node_vector;

/* A node's condition is a set of these flags: exactly one of the first five, and any of the rest. They are
 * Slurm's, and their order matters, because sinfo sorts by the sum. They are never stored or sent. */
enum node_flag {
    NODE_IS_UNKNOWN = 1 << 0, /* No agent has ever connected. */
    NODE_IS_DOWN = 1 << 1,
    NODE_IS_IDLE = 1 << 2,
    NODE_IS_ALLOCATED = 1 << 3, /* Jobs hold every CPU. */
    NODE_IS_MIXED = 1 << 4,     /* Jobs hold some of the CPUs. */
    NODE_IS_DRAIN = 1 << 5,
    NODE_IS_COMPLETING = 1 << 6,
    NODE_IS_NOT_RESPONDING = 1 << 7, /* The agent should be connected, and is not. */
    NODE_IS_POWERED_DOWN = 1 << 8,
    NODE_IS_POWERING_UP = 1 << 9,
    NODE_IS_POWERING_DOWN = 1 << 10,
    NODE_IS_MAINTENANCE = 1 << 11, /* A maintenance reservation that covers the node has begun. */
    NODE_IS_RESERVED = 1 << 12,    /* A reservation of any kind that covers the node has begun. */
};

/* Masks to test a condition against. Each matches when any of its flags is set. */
enum {
    /* Jobs are on the node. */
    NODE_BUSY_FLAGS = NODE_IS_ALLOCATED | NODE_IS_MIXED | NODE_IS_COMPLETING,
    /* The node's pool has switched it off, or is switching it on or off. */
    NODE_POWER_FLAGS = NODE_IS_POWERED_DOWN | NODE_IS_POWERING_UP | NODE_IS_POWERING_DOWN,
    /* The node stays out of service until somebody acts. */
    NODE_ATTENTION_FLAGS = NODE_IS_DOWN | NODE_IS_DRAIN | NODE_IS_NOT_RESPONDING,
    /* The node starts no ordinary job now, whatever CPUs it has free. */
    NODE_UNAVAILABLE_FLAGS = NODE_ATTENTION_FLAGS | NODE_POWER_FLAGS | NODE_IS_MAINTENANCE,
};

/* Returns the set of enum node_flag that describes a listed node. Every listing takes a node's state from
 * here, and only spells the flags in its own dialect. */
uint32_t node_condition(const struct node *node);

enum node_verb {
    NODE_KEEP_STATE = 0,
    NODE_DRAIN = 1,
    NODE_DOWN = 2, /* Its jobs are requeued, or end as NODE_FAIL. */
    NODE_RESUME = 3,
    NODE_UNDRAIN = 4, /* Unlike NODE_RESUME, it leaves a node down. */
};

struct node_command {
    const char *nodes; /* A host list, or ALL. */
    enum node_verb verb;
    const char *reason, *comment;
};

extern const struct record_type hardware_type, machine_check_type, machine_type, node_type, node_command_type;

/* Letters, digits, '-', '_' and '.', so that it is safe in a host list and in a file name. */
bool node_name_check(const char *name, struct error *err);
bool node_features_check(const char *list, struct error *err);

/* Whether both come from one boot and one folder, so that the later agent knows all that the earlier one
 * started. */
bool machine_is_same_life(const struct machine *earlier, const struct machine *later);
bool machine_has_rebooted(const struct machine *earlier, const struct machine *later);
/* Whether they have the same folder, host name and address, which no two machines have at one time. */
bool machine_is_same_place(const struct machine *earlier, const struct machine *later);
