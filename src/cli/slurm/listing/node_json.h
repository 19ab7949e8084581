/* node_json.h: nodes, partitions and sinfo's groups of nodes as JSON. */
#pragma once

#include "cli/slurm/listing/json.h"

extern const struct json_field_table json_node, json_partition, json_node_group;
