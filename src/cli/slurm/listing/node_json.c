#include "cli/slurm/listing/node_json.h"

#include "base/duration.h"
#include "cli/slurm/listing/node_facts.h"

static struct value conditions(const struct row *row)
{
    struct buffer *out = view_scratch(row->view);
    if (row->node)
        node_format_conditions(row->node, ",", out);
    return value_buffer(out);
}

static FACT(cluster, value_text(row->view->cluster_name));
static FACT(idle_cpus, value_number(node_cpus(row).number - node_used_cpus(row).number));
static FACT(partition_flags, value_text(row->partition->is_default ? "DEFAULT" : NULL));

static struct value or_unlimited(struct value value)
{
    return value.kind == VALUE_ABSENT ? value_of(VALUE_DURATION, DURATION_UNLIMITED) : value;
}

static FACT(max_nodes, or_unlimited(partition_max_nodes(row)));
static FACT(max_cpus, or_unlimited(partition_max_cpus(row)));

static const struct json_field node_json_fields[] = {
    { "name", AS_TEXT, { node_name } },
    { "hostname", AS_TEXT, { node_name } },
    { "address", AS_TEXT, { node_name } },
    { "cluster_name", AS_TEXT, { cluster } },
    { "state", AS_LIST, { conditions } },
    { "reason", AS_TEXT, { node_reason } },
    { "reason_changed_at", AS_TIME, { node_reason_time } },
    { "reason_set_by_user", AS_TEXT, { node_reason_user } },
    { "comment", AS_TEXT, { node_comment } },
    { "partitions", AS_LIST, { node_partitions } },
    { "architecture", AS_TEXT, { node_architecture } },
    { "operating_system", AS_TEXT, { node_system } },
    { "version", AS_TEXT, { node_version } },
    { "boot_time", AS_TIME, { node_boot_time } },
    { "slurmd_start_time", AS_TIME, { node_agent_time } },
    { "cpus", AS_INTEGER, { node_cpus } },
    { "effective_cpus", AS_INTEGER, { node_cpus } },
    { "sockets", AS_INTEGER, { node_sockets } },
    { "cores", AS_INTEGER, { node_cores } },
    { "threads", AS_INTEGER, { node_threads } },
    { "real_memory", AS_INTEGER, { node_memory } },
    { "temporary_disk", AS_INTEGER, { node_tmp_disk } },
    { "weight", AS_INTEGER, { node_weight } },
    { "features", AS_LIST, { node_features } },
    { "active_features", AS_LIST, { node_active_features } },
    { "gres", AS_TEXT, { node_gres } },
    { "gres_used", AS_TEXT, { node_used_gres } },
    { "alloc_cpus", AS_INTEGER, { node_used_cpus } },
    { "alloc_idle_cpus", AS_INTEGER, { idle_cpus } },
    { "alloc_memory", AS_INTEGER, { node_used_memory } },
    { "cpu_load", AS_INTEGER, { node_load_hundredths } },
    { "free_mem", AS_OPTIONAL, { node_free_memory } },
    { "tres", AS_TEXT, { node_tres } },
    { "tres_used", AS_TEXT, { node_used_tres } },
};

static const struct json_field partition_json_fields[] = {
    { "name", AS_TEXT, { partition_name } },
    { "cluster", AS_TEXT, { cluster } },
    { "partition.state", AS_LIST, { partition_state } },
    { "flags", AS_LIST, { partition_flags } },
    { "nodes.configured", AS_TEXT, { partition_nodes } },
    { "nodes.total", AS_INTEGER, { group_node_count } },
    { "cpus.total", AS_INTEGER, { group_cpu_count } },
    { "tres.configured", AS_TEXT, { group_tres } },
    { "accounts.allowed", AS_TEXT, { partition_accounts } },
    { "accounts.deny", AS_TEXT, { partition_denied_accounts } },
    { "groups.allowed", AS_TEXT, { partition_groups } },
    { "qos.allowed", AS_TEXT, { partition_qos } },
    { "qos.deny", AS_TEXT, { partition_denied_qos } },
    { "defaults.time", AS_MINUTES, { partition_default_time } },
    { "defaults.partition_memory_per_cpu", AS_OPTIONAL, { partition_memory_per_cpu } },
    { "defaults.partition_memory_per_node", AS_OPTIONAL, { partition_memory_per_node } },
    { "maximums.time", AS_MINUTES, { partition_max_time } },
    { "maximums.nodes", AS_OPTIONAL, { max_nodes } },
    { "maximums.cpus_per_node", AS_OPTIONAL, { max_cpus } },
    { "maximums.partition_memory_per_cpu", AS_OPTIONAL, { partition_max_memory_per_cpu } },
    { "maximums.partition_memory_per_node", AS_OPTIONAL, { partition_max_memory_per_node } },
    { "minimums.nodes", AS_INTEGER, { partition_min_nodes } },
    { "priority.tier", AS_INTEGER, { partition_tier } },
};

static json_t *node_counts_json(struct node_counts counts)
{
    return json_pack("{sIsIsIsI}", "allocated", (json_int_t)counts.allocated, "idle", (json_int_t)counts.idle,
                     "other", (json_int_t)counts.other, "total", (json_int_t)counts.total);
}

static json_t *group_cpus(const struct row *row)
{
    return node_counts_json(node_group_count_cpus(row->group));
}

static json_t *nodes_of_group(const struct row *row)
{
    json_t *object = node_counts_json(node_group_count_nodes(row->group)), *names = json_array();
    vector_each (node, &row->group->nodes)
        json_array_append_new(names, json_from_text((*node)->name));
    json_object_set_new(object, "nodes", names);
    return object;
}

static json_t *whole_partition(const struct row *row)
{
    return json_from_row(&json_partition,
                         &(struct row){ row->view, .partition = row->partition, .group = row->group->whole });
}

static struct value end_of_span(const struct row *row, fact *get, bool greatest)
{
    struct value min, max;
    node_group_span(row, get, &min, &max);
    return greatest ? max : min;
}

static FACT(min_load, end_of_span(row, node_load_hundredths, false));
static FACT(max_load, end_of_span(row, node_load_hundredths, true));
static FACT(min_free_memory, end_of_span(row, node_free_memory, false));
static FACT(max_free_memory, end_of_span(row, node_free_memory, true));

/* For JSON, sinfo merges only nodes that are alike in all of these fields, except for the measured ones. */
static const struct json_field group_json_fields[] = {
    { "node.state", AS_LIST, { conditions } },
    { "nodes", AS_BUILT, .build = nodes_of_group },
    { "cpus", AS_BUILT, .build = group_cpus },
    { "cpus.minimum", AS_INTEGER, { node_cpus } },
    { "cpus.maximum", AS_INTEGER, { node_cpus } },
    { "cpus.load.minimum", AS_INTEGER, { min_load } },
    { "cpus.load.maximum", AS_INTEGER, { max_load } },
    { "sockets.minimum", AS_INTEGER, { node_sockets } },
    { "sockets.maximum", AS_INTEGER, { node_sockets } },
    { "cores.minimum", AS_INTEGER, { node_cores } },
    { "cores.maximum", AS_INTEGER, { node_cores } },
    { "threads.minimum", AS_INTEGER, { node_threads } },
    { "threads.maximum", AS_INTEGER, { node_threads } },
    { "disk.minimum", AS_INTEGER, { node_tmp_disk } },
    { "disk.maximum", AS_INTEGER, { node_tmp_disk } },
    { "memory.minimum", AS_INTEGER, { node_memory } },
    { "memory.maximum", AS_INTEGER, { node_memory } },
    { "memory.allocated", AS_INTEGER, { node_used_memory } },
    { "memory.free.minimum", AS_OPTIONAL, { min_free_memory } },
    { "memory.free.maximum", AS_OPTIONAL, { max_free_memory } },
    { "weight.minimum", AS_INTEGER, { node_weight } },
    { "weight.maximum", AS_INTEGER, { node_weight } },
    { "features.total", AS_TEXT, { node_features } },
    { "features.active", AS_TEXT, { node_active_features } },
    { "gres.total", AS_TEXT, { node_gres } },
    { "gres.used", AS_TEXT, { node_used_gres } },
    { "cluster", AS_TEXT, { cluster } },
    { "comment", AS_TEXT, { node_comment } },
    { "reason.description", AS_TEXT, { node_reason } },
    { "reason.time", AS_INTEGER, { node_reason_time } },
    { "reason.user", AS_TEXT, { node_reason_user } },
    { "partition", AS_BUILT, .build = whole_partition },
};

const struct json_field_table json_node = JSON_FIELD_TABLE(node_json_fields);
const struct json_field_table json_partition = JSON_FIELD_TABLE(partition_json_fields);
const struct json_field_table json_node_group = JSON_FIELD_TABLE(group_json_fields);
