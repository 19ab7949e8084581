#include "model/partition.h"

RECORD_TYPE(partition, FIELD(partition, name), FIELD(partition, nodes), FIELD(partition, state),
            FIELD(partition, is_default), FIELD(partition, hidden), FIELD(partition, root_only),
            FIELD(partition, exclusive), FIELD(partition, tier), FIELD(partition, max_time_s),
            FIELD(partition, min_nodes), FIELD(partition, max_nodes), FIELD(partition, max_cpus_per_node),
            FIELD(partition, max_memory_per_node_bytes), FIELD(partition, max_memory_per_cpu_bytes),
            FIELD(partition, default_time_s), FIELD_IN_PLACE(partition, default_memory, memory_request),
            FIELD(partition, default_memory_per_gpu_bytes), FIELD(partition, default_cpus_per_gpu),
            FIELD(partition, allow_groups), FIELD(partition, allow_accounts), FIELD(partition, deny_accounts),
            FIELD(partition, allow_qos), FIELD(partition, deny_qos), FIELD(partition, allow_gids),
            FIELD(partition, qos), FIELD(partition, preempt_mode), FIELD(partition, grace_s),
            FIELD(partition, lends_cpus), FIELD(partition, billing_weights));

RECORD_TYPE(partition_command, FIELD(partition_command, name), FIELD(partition_command, settings),
            FIELD(partition_command, verb), FIELD_POINTER_TO(partition_command, declared, partition));

const char *partition_state_name(enum partition_state state)
{
    switch (state) {
    case PARTITION_UP:
        return "UP";
    case PARTITION_DOWN:
        return "DOWN";
    case PARTITION_DRAIN:
        return "DRAIN";
    case PARTITION_INACTIVE:
        return "INACTIVE";
    }
    return "UNKNOWN";
}
