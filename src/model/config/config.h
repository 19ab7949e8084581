/* config.h: a cluster's configuration, read from slurm.conf syntax. Files come through callbacks. */
#pragma once

#include "base/ranges.h"
#include "model/node.h"
#include "model/node_pool.h"
#include "model/partition.h"

struct node_config {
    const char *name;
    const char *host_name; /* NodeHostname, or else the name. */
    struct hardware hardware;
    const char *features; /* With commas. */
    uint32_t weight;
    bool drain, down; /* The state that it starts in. */
    const char *reason;
    const char *pool; /* The one that starts and stops it, or NULL. */
    uint64_t price;   /* As in money.h. */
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

/* ReturnToService: what becomes of a node that is down when its agent connects. */
enum node_return {
    RETURN_UNLESS_ORDERED, /* The default: it returns, unless an operator set it down. */
    RETURN_NEVER,          /* 0 */
    RETURN_AFTER_SILENCE,  /* 1: like the default, but a node that has rebooted without notice is set down. */
    RETURN_ALWAYS,         /* 2: like the default, and a new start of its agent also overrules an operator. */
};

struct policy_config {
    bool by_arrival; /* Neither size nor fair share moves a job in the line. */
    bool backfills;
    uint32_t backfill_depth; /* For how many blocked jobs of a partition nodes are booked. */
    /* The most that a job is put back in the line for its size, and for its user's past use. */
    int64_t size_delay_s, fair_share_delay_s;
    int64_t half_life_s; /* Of usage. 0: it never fades. */
    bool members_only;   /* Once there are accounts, only their users may submit. */
    enum preempt_basis preempt_basis;
    enum preempt_mode preempt_mode;
    int64_t preempt_exempt_s;
    const char *submit_hook; /* May be NULL. */
    uint32_t submit_hook_timeout_s;
};

struct config {
    struct arena arena; /* Holds all that the rest points to. */
    const char *path;   /* NULL: there is no file. */
    const char *cluster_name;

    VECTOR(struct node_config) nodes; /* In the file's order. Agents with other names may join too. */
    /* Never empty. Cluster-wide defaults and limits, such as DefMemPerCPU, are already folded into each. */
    partition_vector partitions;
    /* The file names no partition, so there is one of all nodes, and any name that a job gives labels it. */
    bool partitions_are_labels;
    struct partition site_limits;    /* The cluster-wide ones as they were written, for listing. */
    VECTOR(struct node_pool) pools;  /* Their nodes are among those above. */
    const struct config *as_written; /* Before a pool was added, or NULL. */
    gres_vector licenses;
    struct policy_config policy;

    const char *database_url; /* NULL: SQLite. It may hold a password, so it is never shown. */
    int64_t history_life_s;   /* 0: for ever. */

    uint64_t first_job_id;
    uint32_t max_array_size; /* One more than the highest index. */
    uint32_t max_job_count;  /* Live jobs. A block of an array's pending tasks counts as one. */
    uint32_t max_jobs_per_user;
    uint64_t max_queued_bytes_per_user; /* Of the controller's memory. */
    uint64_t max_stored_bytes_per_user; /* Added to the store in a day. */
    uint64_t max_script_bytes;
    uint32_t min_job_age_s; /* How long squeue still knows a job that has ended. */
    uint32_t kill_wait_s;   /* From SIGTERM to SIGKILL. */
    int64_t over_time_s;    /* Grace beyond a time limit. */
    bool requeue_by_default;
    bool append_by_default; /* JobFileAppend */
    bool cancel_stranded;   /* kill_invalid_depend */
    u32_vector requeue_exit_codes, requeue_hold_exit_codes;
    const char *mail_program, *mail_domain; /* The domain may be NULL. */
    /* For qsub and its kin, which read them through config_describe. Each may be NULL. */
    const char *qsub_dialect, *pbs_server, *parallel_environments, *per_job_resources;

    uint32_t lease_s; /* SlurmdTimeout: how long a node may be silent. 0: for ever. */
    bool cut_off_jobs_run_on;
    enum node_return node_return;
    uint32_t max_node_losses; /* MaxBatchRequeue: a job that loses more nodes without notice is held. */
    bool allows_user_nodes;
    uint32_t withheld_limits; /* As in process_limits.h. */
    uint32_t certificate_life_s;
    const char *prolog, *epilog, *health_program; /* Each may be NULL. */
    uint32_t prolog_epilog_timeout_s, health_interval_s, health_timeout_s;
    const char *operators; /* Users and @groups, with commas. Whoever loads the file looks them up. */
    u32_vector operator_uids, operator_gids;

    string_vector warnings; /* Each names a file, a line and a key that has no effect. */
};

struct config_source {
    /* Appends the file's bytes. */
    bool (*read)(void *context, const char *path, struct buffer *out, struct error *err);
    /* Appends the paths that match an Include pattern, sorted. */
    void (*match)(void *context, struct arena *arena, const char *pattern, string_vector *paths);
    bool (*find_group)(void *context, const char *name, uint32_t *gid);
    void *context;
};

extern const struct record_type setting_type;

/* A NULL `path` gives the defaults, and then `source` may be NULL too. An error starts with "FILE:LINE: ". */
struct config *config_load(const char *path, const struct config_source *source, struct error *err);
void config_free(struct config *config); /* Accepts NULL. */
/* Every setting under Slurm's key and in its spelling, sorted, as `scontrol show config` lists them. */
setting_vector config_describe(struct arena *arena, const struct config *config);
const char *preempt_basis_name(enum preempt_basis basis); /* "preempt/qos" */
/* Applies one KEY=VALUE of a PartitionName line. A key that has no effect, or needs a lookup, is refused. */
bool config_set_partition(struct arena *arena, struct partition *partition, const char *setting,
                          struct error *err);

const struct node_pool *config_find_pool(const struct config *config, const char *name); /* Or NULL. */
/* Adds a pool as a PoolName line with these KEY=VALUE would. What points into the configuration stays valid.
 */
bool config_add_pool(struct config *config, const char *name, const string_vector *settings,
                     struct error *err);
void config_drop_added_pools(struct config *config);
