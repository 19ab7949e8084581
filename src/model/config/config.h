/* config.h: defines a cluster's configuration, and reads it from the syntax of slurm.conf. The model does no
 * I/O, so callbacks supply the files. */
#pragma once

#include "base/ranges.h"
#include "model/gpu_numbering.h"
#include "model/network.h"
#include "model/node.h"
#include "model/node_pool.h"
#include "model/partition.h"

struct node_config {
    const char *name;
    const char *host_name; /* NodeHostname, or else the name. */
    struct hardware hardware;
    const char *features; /* These are separated by commas. */
    uint32_t weight;
    bool drain, down; /* The state in which the node starts. */
    const char *reason;
    const char *pool;          /* The pool that starts and stops the node, or NULL. */
    uint64_t price;            /* See money.h for the unit. */
    gpu_file_vector gpu_files; /* The GPUs that gres.conf lists for the node. */
    uint64_t gpu_memory_bytes; /* The memory of each GPU whose own is not known, or 0. */
};

struct setting {
    const char *key, *value;
};

typedef VECTOR(struct setting) setting_vector;

enum preempt_basis {
    PREEMPT_NEVER,
    PREEMPT_BY_TIER,
    PREEMPT_BY_QOS,
};

/* ReturnToService says what happens to a down node when its agent connects. */
enum node_return {
    RETURN_UNLESS_ORDERED, /* By default the node returns, unless an operator set it down. */
    RETURN_NEVER,          /* With 0, the node stays down. */
    /* 1 is like the default, but a node that has rebooted without notice is set down. */
    RETURN_AFTER_SILENCE,
    RETURN_ALWAYS, /* 2 is like the default, but a restart of the node's agent also overrules an operator. */
};

struct policy_config {
    bool by_arrival; /* Neither a job's size nor fair share changes its place in the queue. */
    bool backfills;
    uint32_t backfill_depth; /* How many blocked jobs of a partition get a backfill slot. */
    /* The longest that a job is delayed in the queue for its size, and for its user's past usage. */
    int64_t size_delay_s, fair_share_delay_s;
    int64_t half_life_s; /* The half-life of past usage. With 0, usage never decays. */
    bool members_only;   /* Once there are accounts, only their users may submit. */
    enum preempt_basis preempt_basis;
    enum preempt_mode preempt_mode;
    int64_t preempt_exempt_s;
    const char *submit_hook; /* May be NULL. */
    uint32_t submit_hook_timeout_s;
    /* Each of these is set by a PriorityWeight key of 0. */
    bool ignores_age, ignores_association, ignores_fair_share, ignores_size, ignores_qos;
    bool bills_largest; /* A job is billed for its dearest resource, and not for the sum of them. */
};

/* A line of job_container.conf, which says which folders each job has to itself. */
struct private_folders_config {
    string_vector nodes; /* The line applies to every node if this is empty. */
    const char *base;    /* The folders are kept below this one. NULL turns them off. */
    string_vector folders;
};

struct config {
    struct arena arena; /* The arena holds everything that the other members point to. */
    const char *path;   /* NULL if there is no file. */
    const char *cluster_name;

    /* These are in the file's order. Agents with other names may join too. */
    VECTOR(struct node_config) nodes;
    /* This list is never empty. Cluster-wide defaults and limits, such as DefMemPerCPU, have already been
     * applied to each partition. */
    partition_vector partitions;
    /* The file names no partition. There is then one partition of all nodes, and any partition name that a
     * job gives is a label for it. */
    bool partitions_are_labels;
    bool keeps_partition_changes;    /* A reconfiguration keeps what scontrol has done to partitions. */
    struct partition site_limits;    /* The cluster-wide defaults and limits as written, for listings. */
    VECTOR(struct node_pool) pools;  /* The pools' nodes are also in `nodes`. */
    const struct config *as_written; /* The configuration before a pool was added to it, or NULL. */
    struct network network;
    gres_vector licenses;
    struct policy_config policy;

    const char *database_url; /* NULL chooses SQLite. The URL may hold a password, so it is never shown. */
    int64_t history_life_s;   /* 0 keeps the history for ever. */

    uint64_t first_job_id;
    uint32_t max_array_size; /* This is one more than the highest index. */
    /* This limits live jobs. A block of an array's pending tasks counts as one job. */
    uint32_t max_job_count;
    uint32_t max_jobs_per_user;
    uint64_t max_queued_bytes_per_user; /* This limits each user's part of the controller's memory. */
    uint64_t max_stored_bytes_per_user; /* This limits what each user adds to the store in a day. */
    uint64_t max_script_bytes;
    uint32_t min_job_age_s; /* How long squeue still knows a job that has ended. */
    int64_t stall_time_s;   /* A job that does no work for this long is reported as stalled. 0 means never. */
    int64_t idle_gpu_s;     /* A job whose GPUs are idle for this long is warned. 0 means never. */
    uint32_t kill_wait_s;   /* The time from SIGTERM to SIGKILL. */
    int64_t over_time_s;    /* How long a job may run beyond its time limit. */
    bool requeue_by_default;
    bool append_by_default; /* JobFileAppend sets this. */
    bool cancel_stranded;   /* kill_invalid_depend sets this. */
    u32_vector requeue_exit_codes, requeue_hold_exit_codes;
    const char *mail_program, *mail_domain; /* The domain may be NULL. */
    /* qsub and its related commands read these through config_describe. Each may be NULL. */
    const char *qsub_dialect, *pbs_server, *parallel_environments, *per_job_resources;
    const char *resource_aliases; /* See resource_alias.h. May be NULL. */

    uint32_t lease_s; /* SlurmdTimeout is how long a node may be silent. 0 means for ever. */
    bool cut_off_jobs_run_on;
    enum node_return node_return;
    uint32_t max_node_losses; /* MaxBatchRequeue: a job that loses more nodes without notice is held. */
    bool allows_user_nodes;
    uint32_t withheld_limits; /* The limits that jobs do not inherit, as a set from process_limits.h. */
    uint32_t certificate_life_s;
    const char *prolog, *epilog, *health_program; /* Each may be NULL. */
    const char *reboot_command; /* A program and its arguments. With NULL, no node can be rebooted. */
    const char *container_runtime, *container_folder;                              /* Each may be NULL. */
    const char *task_prolog, *task_epilog, *controller_prolog, *controller_epilog; /* Each may be NULL. */
    const char *lua_hook;                                  /* The path of job_submit.lua, or NULL. */
    VECTOR(struct private_folders_config) private_folders; /* The last line that fits a node applies. */
    bool adopts_logins;                                    /* PrologFlags=Contain sets this. */
    uint32_t prolog_epilog_timeout_s, health_interval_s, health_timeout_s;
    bool health_keeps_drain;                          /* HealthCheckResumes=NO sets this. */
    bool private_jobs, private_usage, private_events; /* PrivateData sets these. */
    /* Users and @groups, separated by commas. The caller of config_load looks up their ids. */
    const char *operators;
    u32_vector operator_uids, operator_gids;

    string_vector warnings; /* The warnings name the keys that have no effect. */
};

struct config_source {
    /* Appends the file's bytes. */
    bool (*read)(void *context, const char *path, struct buffer *out, struct error *err);
    /* Appends the paths that match an Include pattern, sorted. */
    void (*match)(void *context, struct arena *arena, const char *pattern, string_vector *paths);
    bool (*find_group)(void *context, const char *name, uint32_t *gid);
    void *context;
    struct config_review *review; /* If this is set, the load is only a check. See review.h. */
};

extern const struct record_type setting_type;

/* A NULL `path` gives the defaults, and then `source` may be NULL too. An error starts with "FILE:LINE: ". */
struct config *config_load(const char *path, const struct config_source *source, struct error *err);
void config_free(struct config *config); /* Accepts NULL. */
/* Returns every setting with Slurm's key and spelling, sorted as `scontrol show config` lists them. */
setting_vector config_describe(struct arena *arena, const struct config *config);
const char *preempt_basis_name(enum preempt_basis basis); /* Returns a name such as "preempt/qos". */
/* Applies one KEY=VALUE of a PartitionName line. A key that has no effect, or needs a lookup, is refused. */
bool config_set_partition(struct arena *arena, struct partition *partition, const char *setting,
                          struct error *err);

/* Returns NULL if there is no such pool. */
const struct node_pool *config_find_pool(const struct config *config, const char *name);
/* Adds a pool, as a PoolName line with these KEY=VALUE settings would. Existing pointers into the
 * configuration stay valid. */
bool config_add_pool(struct config *config, const char *name, const string_vector *settings,
                     struct error *err);
void config_drop_added_pools(struct config *config);
