/* node_facts.h: declares the facts about nodes and partitions that are shared by sinfo, scontrol and their
 * JSON. value.h explains what a fact is. */
#pragma once

#include "cli/slurm/listing/value.h"
#include "model/node.h"
#include "model/partition.h"

/* Appends the names of the node's condition flags with `separator` between them, as in "IDLE+DRAIN". */
void node_format_conditions(const struct node *node, const char *separator, struct buffer *out);

/* A group is the nodes that share one line of sinfo, or the nodes of a partition. The `node` of a row is the
 * first node of the row's group. */
struct node_group {
    /* The nodes are sorted by hostlist_compare, and have no repeats. */
    VECTOR(const struct node *) nodes;
    /* In sinfo, this is the group of all nodes in the row's partition. */
    const struct node_group *whole;
};

struct node_counts {
    uint64_t allocated, idle, other, total;
};

struct node_counts node_group_count_nodes(const struct node_group *group);
struct node_counts node_group_count_cpus(const struct node_group *group);
struct node_group node_group_of_partition(struct arena *arena, const node_vector *nodes,
                                          const char *partition);
/* Finds the least and the greatest value of a fact over the nodes of the row's group. */
void node_group_span(const struct row *row, fact *get, struct value *min, struct value *max);

fact node_name, node_host_name, node_version, node_architecture, node_system, node_boot_time, node_agent_time;
fact node_state, node_state_code, node_reason, node_reason_user, node_reason_time, node_comment;
fact node_cpus, node_sockets, node_cores, node_threads, node_memory, node_tmp_disk, node_weight;
fact node_features, node_active_features, node_gres, node_partitions, node_tres;
fact node_load, node_load_hundredths, node_free_memory;
fact node_used_cpus, node_used_memory, node_used_gres, node_used_tres;

fact group_nodes, group_node_count, group_cpu_count, group_tres;

/* Whether the current user sees the partition without giving --all. */
bool partition_is_visible(const struct partition *partition);

fact partition_name, partition_nodes, partition_state, partition_tier, partition_oversubscribe;
fact partition_max_time, partition_default_time, partition_min_nodes, partition_max_nodes, partition_max_cpus;
fact partition_groups, partition_accounts, partition_denied_accounts, partition_qos, partition_denied_qos,
    partition_preempt_mode;
fact partition_own_qos, partition_billing_weights, partition_grace_time, partition_job_defaults;
fact partition_memory_per_cpu, partition_memory_per_node, partition_max_memory_per_cpu,
    partition_max_memory_per_node;
uint32_t node_reason_uid(const struct node *node);
