/* node_json.h: lists the JSON fields of nodes, of partitions, and of sinfo's groups of nodes. */
#pragma once

#include "cli/slurm/listing/json.h"

extern const struct json_field_table json_node, json_partition, json_node_group;
