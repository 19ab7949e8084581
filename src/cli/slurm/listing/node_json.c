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

static FACT(jobs_on_a_cpu, value_number(!row->partition->exclusive));
static FACT(owner, row->node->owner.set
                       ? value_text(view_user_name(row->view, (uint32_t)row->node->owner.value))
                       : NO_VALUE);

static struct value next_state(const struct row *row)
{
    enum node_verb verb = row->node->reboot ? row->node->reboot->next_state : NODE_KEEP_STATE;
    return value_text(verb == NODE_RESUME ? "RESUME" : verb == NODE_DOWN ? "DOWN" : "INVALID");
}

/* A node has no billing weights of its own, so its use is weighed in CPUs. The schema makes this a real. */
static void weighted_use(struct json_document *document, const struct row *row)
{
    json_write_number(document, "", node_used_cpus(row).number);
    buffer_add(&document->out, ".0");
}

static const struct json_field node_json_fields[] = {
    { "name", AS_TEXT, { node_name } },
    { "hostname", AS_TEXT, { node_name } },
    { "address", AS_TEXT, { node_host_name } },
    { "port", AS_INTEGER },
    { "cluster_name", AS_TEXT, { cluster } },
    { "state", AS_LIST, { conditions } },
    { "next_state_after_reboot", AS_LIST, { next_state } },
    { "reason", AS_TEXT, { node_reason } },
    { "reason_changed_at", AS_SET, { node_reason_time } },
    { "reason_set_by_user", AS_TEXT, { node_reason_user } },
    { "resume_after", AS_SET },
    { "comment", AS_TEXT, { node_comment } },
    { "extra", AS_TEXT },
    { "partitions", AS_LIST, { node_partitions } },
    { "reservation", AS_TEXT },
    { "owner", AS_TEXT, { owner } },
    { "mcs_label", AS_TEXT },
    { "instance_id", AS_TEXT },
    { "instance_type", AS_TEXT },
    { "architecture", AS_TEXT, { node_architecture } },
    { "operating_system", AS_TEXT, { node_system } },
    { "version", AS_TEXT, { node_version } },
    { "boot_time", AS_SET, { node_boot_time } },
    { "slurmd_start_time", AS_SET, { node_agent_time } },
    { "last_busy", AS_SET },
    { "cpus", AS_INTEGER, { node_cpus } },
    { "effective_cpus", AS_INTEGER, { node_cpus } },
    { "boards", AS_CONSTANT, .constant = "1" },
    { "sockets", AS_INTEGER, { node_sockets } },
    { "cores", AS_INTEGER, { node_cores } },
    { "threads", AS_INTEGER, { node_threads } },
    { "cpu_binding", AS_INTEGER },
    { "real_memory", AS_INTEGER, { node_memory } },
    { "temporary_disk", AS_INTEGER, { node_tmp_disk } },
    { "specialized_cores", AS_INTEGER },
    { "specialized_cpus", AS_TEXT },
    { "specialized_memory", AS_INTEGER },
    { "weight", AS_INTEGER, { node_weight } },
    { "features", AS_LIST, { node_features } },
    { "active_features", AS_LIST, { node_active_features } },
    { "gres", AS_TEXT, { node_gres } },
    { "gres_used", AS_TEXT, { node_used_gres } },
    { "gres_drained", AS_CONSTANT, .constant = "\"N/A\"" },
    { "gpu_spec", AS_TEXT },
    { "res_cores_per_gpu", AS_INTEGER },
    { "alloc_cpus", AS_INTEGER, { node_used_cpus } },
    { "alloc_idle_cpus", AS_INTEGER, { idle_cpus } },
    { "alloc_memory", AS_INTEGER, { node_used_memory } },
    { "cpu_load", AS_INTEGER, { node_load_hundredths } },
    { "free_mem", AS_OPTIONAL, { node_free_memory } },
    { "tres", AS_TEXT, { node_tres } },
    { "tres_used", AS_TEXT, { node_used_tres } },
    { "tres_weighted", AS_WRITTEN, .write = weighted_use },
    { "burstbuffer_network_address", AS_TEXT },
    { "energy.average_watts", AS_INTEGER },
    { "energy.base_consumed_energy", AS_INTEGER },
    { "energy.consumed_energy", AS_INTEGER },
    { "energy.current_watts", AS_OPTIONAL },
    { "energy.previous_consumed_energy", AS_INTEGER },
    { "energy.last_collected", AS_INTEGER },
    { "external_sensors", AS_CONSTANT, .constant = "{}" },
    { "power", AS_CONSTANT, .constant = "{}" },
};

static const struct json_field partition_json_fields[] = {
    { "name", AS_TEXT, { partition_name } },
    { "cluster", AS_TEXT, { cluster } },
    { "partition.state", AS_LIST, { partition_state } },
    { "flags", AS_LIST, { partition_flags } },
    { "alternate", AS_TEXT },
    { "select_type", AS_LIST },
    { "nodes.configured", AS_TEXT, { partition_nodes } },
    { "nodes.total", AS_INTEGER, { group_node_count } },
    { "nodes.allowed_allocation", AS_TEXT },
    { "node_sets", AS_TEXT },
    { "cpus.total", AS_INTEGER, { group_cpu_count } },
    { "cpus.task_binding", AS_INTEGER },
    { "tres.configured", AS_TEXT, { group_tres } },
    { "tres.billing_weights", AS_TEXT, { partition_billing_weights } },
    { "accounts.allowed", AS_TEXT, { partition_accounts } },
    { "accounts.deny", AS_TEXT, { partition_denied_accounts } },
    { "groups.allowed", AS_TEXT, { partition_groups } },
    { "qos.allowed", AS_TEXT, { partition_qos } },
    { "qos.deny", AS_TEXT, { partition_denied_qos } },
    { "qos.assigned", AS_TEXT, { partition_own_qos } },
    { "defaults.time", AS_MINUTES, { partition_default_time } },
    { "defaults.job", AS_TEXT, { partition_job_defaults } },
    { "defaults.memory_per_cpu", AS_INTEGER, { partition_memory_per_cpu } },
    { "defaults.partition_memory_per_cpu", AS_OPTIONAL, { partition_memory_per_cpu } },
    { "defaults.partition_memory_per_node", AS_OPTIONAL, { partition_memory_per_node } },
    { "maximums.time", AS_MINUTES, { partition_max_time } },
    { "maximums.over_time_limit", AS_OPTIONAL },
    { "maximums.nodes", AS_OPTIONAL, { max_nodes } },
    { "maximums.cpus_per_node", AS_OPTIONAL, { max_cpus } },
    { "maximums.cpus_per_socket", AS_CONSTANT, .constant = JSON_INFINITE },
    { "maximums.memory_per_cpu", AS_INTEGER, { partition_max_memory_per_cpu } },
    { "maximums.partition_memory_per_cpu", AS_OPTIONAL, { partition_max_memory_per_cpu } },
    { "maximums.partition_memory_per_node", AS_OPTIONAL, { partition_max_memory_per_node } },
    { "maximums.shares", AS_INTEGER, { jobs_on_a_cpu } },
    { "maximums.oversubscribe.jobs", AS_INTEGER, { jobs_on_a_cpu } },
    { "maximums.oversubscribe.flags", AS_LIST },
    { "minimums.nodes", AS_INTEGER, { partition_min_nodes } },
    { "priority.tier", AS_INTEGER, { partition_tier } },
    { "priority.job_factor", AS_CONSTANT, .constant = "1" },
    { "grace_time", AS_INTEGER, { partition_grace_time } },
    { "suspend_time", AS_OPTIONAL },
    { "timeouts.resume", AS_OPTIONAL },
    { "timeouts.suspend", AS_OPTIONAL },
};

static void write_names(struct json_document *document, const char *before, const struct row *row, fact *get)
{
    buffer_printf(&document->out, "%s[", before);
    vector_each (node, &row->group->nodes) {
        json_write_comma(document);
        json_write_value(document, AS_TEXT, get(&(struct row){ row->view, .node = *node }));
    }
    buffer_add(&document->out, "]");
}

static void nodes_of_group(struct json_document *document, const struct row *row)
{
    struct node_counts counts = node_group_count_nodes(row->group);
    json_write_number(document, "{\"allocated\": ", (int64_t)counts.allocated);
    json_write_number(document, ", \"idle\": ", (int64_t)counts.idle);
    json_write_number(document, ", \"other\": ", (int64_t)counts.other);
    json_write_number(document, ", \"total\": ", (int64_t)counts.total);
    write_names(document, ", \"nodes\": ", row, node_name);
    write_names(document, ", \"hostnames\": ", row, node_name);
    write_names(document, ", \"addresses\": ", row, node_host_name);
    buffer_add(&document->out, "}");
}

static void whole_partition(struct json_document *document, const struct row *row)
{
    json_write_row(document, &json_partition,
                   &(struct row){ row->view, .partition = row->partition, .group = row->group->whole });
}

static FACT(allocated_cpus, value_number((int64_t)node_group_count_cpus(row->group).allocated));
static FACT(idle_group_cpus, value_number((int64_t)node_group_count_cpus(row->group).idle));
static FACT(other_cpus, value_number((int64_t)node_group_count_cpus(row->group).other));
static FACT(group_cpu_total, value_number((int64_t)node_group_count_cpus(row->group).total));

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
    { "port", AS_INTEGER },
    { "nodes", AS_WRITTEN, .write = nodes_of_group },
    { "cpus.allocated", AS_INTEGER, { allocated_cpus } },
    { "cpus.idle", AS_INTEGER, { idle_group_cpus } },
    { "cpus.other", AS_INTEGER, { other_cpus } },
    { "cpus.total", AS_INTEGER, { group_cpu_total } },
    { "cpus.minimum", AS_INTEGER, { node_cpus } },
    { "cpus.maximum", AS_INTEGER, { node_cpus } },
    { "cpus.load.minimum", AS_INTEGER, { min_load } },
    { "cpus.load.maximum", AS_INTEGER, { max_load } },
    { "cpus.per_node.max", AS_OPTIONAL, { max_cpus } },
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
    { "extra", AS_TEXT },
    { "reason.description", AS_TEXT, { node_reason } },
    { "reason.time", AS_INTEGER, { node_reason_time } },
    { "reason.user", AS_TEXT, { node_reason_user } },
    { "reservation", AS_TEXT },
    { "resource_spec.cpus", AS_TEXT },
    { "resource_spec.memory", AS_INTEGER },
    { "partition", AS_WRITTEN, .write = whole_partition },
};

const struct json_field_table json_node = JSON_FIELD_TABLE(node_json_fields, STAMPS_UPDATE);
const struct json_field_table json_partition = JSON_FIELD_TABLE(partition_json_fields, STAMPS_UPDATE);
const struct json_field_table json_node_group = JSON_FIELD_TABLE(group_json_fields, STAMPS_NONE);
