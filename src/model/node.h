/* node.h: defines a machine that runs jobs, as it is stored and listed. */
#pragma once

#include "model/gpu.h"
#include "model/gres.h"

/* In a configuration, a 0 or an empty list means "whatever the agent detects". */
struct hardware {
    uint32_t cpus;
    uint32_t sockets, cores_per_socket, threads_per_core;
    uint64_t memory_bytes, tmp_disk_bytes;
    gres_vector gres; /* GPUs are numbered from 0 in the order of this list. */
};

/* A check is one line of the output of `rota doctor`. */
struct machine_check {
    const char *topic, *text;
    const char *cure; /* NULL if nothing is wrong. */
};

typedef VECTOR(struct machine_check) machine_check_vector;

/* What an agent reports about its machine. */
struct machine {
    struct hardware hardware;
    const char *host_name, *architecture, *system, *version;
    /* An incarnation has the form "BOOT/SPOOL". It changes whenever the agent can no longer know which jobs
     * were started earlier. */
    const char *incarnation;
    int64_t boot_ms, agent_start_ms;
    const char *step_address; /* Where the relays of other nodes reach this agent. */
    machine_check_vector checks;
    /* These are separated by commas, and apply only if the configuration gives no features. */
    const char *features;
    /* Nothing may run on the machine after this time, at which an outer allocation ends. */
    struct maybe end_ms;
    /* This id distinguishes the agent's folder from every copy of it, and survives a reboot. An agent of
     * format 1 sends NULL. */
    const char *folder_id;
    /* For a node that has joined, this is the address of its own end of the connection. */
    const char *address;
    /* The memory that the agent detected, whatever the configuration declares. With 0, the declared amount is
     * trusted. */
    uint64_t found_memory_bytes;
    struct gpu_report gpu_report;
};

/* The latest figures of a whole GPU. An agent reads only the GPUs that jobs hold. */
struct gpu_sample {
    const char *uuid;
    struct maybe busy_percent, sm_percent, power_mw; /* Each is unset if the driver does not give it. */
    uint64_t memory_bytes;                           /* What the GPU's processes hold together. */
};

typedef VECTOR(struct gpu_sample) gpu_sample_vector;

/* What a machine is doing, whether for jobs or not. Its agent measures this for each heartbeat. */
struct machine_load {
    uint32_t load_hundredths; /* The kernel's load average over five minutes. */
    /* The file cache counts as available memory, but not as free memory. */
    uint64_t memory_bytes, free_bytes, available_bytes;
    uint64_t swap_bytes, free_swap_bytes;
    gpu_sample_vector gpus;
};

/* Whether a pool has its node switched on. A node outside any pool is always POWER_ON. */
enum node_power {
    POWER_ON = 0,
    POWER_OFF = 1,
    POWER_STARTING = 2,
    POWER_STOPPING = 3,
};

enum node_verb {
    NODE_KEEP_STATE = 0,
    NODE_DRAIN = 1,
    NODE_DOWN = 2, /* The node's jobs are requeued, or end as NODE_FAIL. */
    NODE_RESUME = 3,
    NODE_UNDRAIN = 4, /* Unlike NODE_RESUME, this leaves a down node down. */
    NODE_REBOOT = 5,
    NODE_CANCEL_REBOOT = 6,
};

/* An operator's request that a node be rebooted once it has no jobs. */
struct reboot {
    bool drains;               /* The node is drained for the reboot, and only until then. */
    enum node_verb next_state; /* This is NODE_KEEP_STATE, NODE_RESUME or NODE_DOWN. */
    struct maybe issued_ms;    /* When the node was first told to reboot. */
};

/* The settings of a node that scontrol can change. Features are separated by commas. */
struct node_settings {
    const char *features;
    const char *active_features; /* Jobs can ask only for these. NULL means all of the features. */
    struct maybe weight;
};

struct node {
    const char *name;
    const struct machine *machine; /* NULL until an agent has connected. */
    bool drain;                    /* The node starts no more jobs. */
    bool down;                     /* The node has no jobs, and starts none. */
    const char *reason;
    uint32_t reason_uid;
    int64_t reason_ms;
    bool reason_is_operators; /* The reason comes from an operator, and not from a failed check or script. */
    const char *comment;
    /* The configuration named the node, so the node is removed when the configuration no longer does. */
    bool configured;
    bool lost;      /* The node is down only because it went silent, so it returns to service by itself. */
    bool unhealthy; /* The node is drained only by its health check, so it resumes when the check passes. */
    bool removed;   /* The node is deleted once its jobs have been accounted for. */
    bool lacks_memory; /* The node is drained only because it has less memory than it declares. */
    bool restored;     /* The node has not connected since the cluster was restored from a backup. */
    /* Until the node connects after a restore, this lists its jobs that are newer than the backup and that
     * other nodes have reported. */
    u64_vector adopted_elsewhere;
    bool trusted;       /* Commands that are typed on the node may use operators' powers. */
    uint32_t lease_s;   /* The longest lease that the node's agent may be renewing. */
    struct maybe owner; /* If this is set, the node runs only the jobs of the user with this uid. */

    /* The remaining members are derived from the configuration and the jobs. */
    struct hardware hardware; /* The resources that jobs may be given. */
    const char *features;     /* These are separated by commas. */
    uint32_t weight;          /* Nodes of lower weight are filled first. */
    string_vector partitions;
    bool responding;
    bool completing;
    uint32_t used_cpus;
    uint64_t used_memory_bytes;
    gres_vector used_gres; /* This list runs parallel to the hardware's list. */
    /* The node's NodeHostname, or else its name. NULL if the configuration does not name the node. */
    const char *declared_host;
    enum node_power power;
    bool reserved, in_maintenance; /* A reservation that covers the node has begun. */
    /* The GPUs by number, one for each that the hardware counts. This member is stored. */
    gpu_vector gpus;
    /* This member and the next two are stored too. */
    const struct reboot *reboot;
    /* What scontrol has set, or NULL. A member that is unset leaves the configuration in force. */
    const struct node_settings *overrides;
    /* What the configuration said when the overrides were made. */
    const struct node_settings *overridden;
    const struct machine_load *load; /* Only a listing has this, and only while the agent reports it. */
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
    NODE_IS_REBOOT_REQUESTED = 1 << 13,
    NODE_IS_REBOOT_ISSUED = 1 << 14,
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

struct node_command {
    const char *nodes; /* A host list, or ALL. */
    enum node_verb verb;
    const char *reason, *comment;
    /* The numbers or UUIDs of GPUs, separated by commas. If it is set, the verb applies only to those. */
    const char *gpus;
    const struct node_settings *settings; /* May be NULL. Only the members that are set apply. */
    const struct reboot *reboot;          /* Only NODE_REBOOT has this. */
};

extern const struct record_type hardware_type, machine_check_type, machine_type, gpu_sample_type,
    machine_load_type, reboot_type, node_settings_type, node_type, node_command_type;

/* A node's name may have only letters, digits, '-', '_' and '.', so that it is safe in a host list and in a
 * file name. */
bool node_name_check(const char *name, struct error *err);
bool node_features_check(const char *list, struct error *err);

/* Returns whether both reports come from the same boot and the same folder. The later agent then knows every
 * job that the earlier agent started. */
bool machine_is_same_life(const struct machine *earlier, const struct machine *later);
bool machine_has_rebooted(const struct machine *earlier, const struct machine *later);
/* Returns whether both reports have the same folder, host name and address. No two machines have those at the
 * same time. */
bool machine_is_same_place(const struct machine *earlier, const struct machine *later);
