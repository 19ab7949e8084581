/* shared_hosts.h: finding whether a node has a machine to itself, or shares the machine with other nodes. */
#pragma once

#include "core/core.h"
#include "model/tenancy.h"

/* `has_joined` is false for a node whose agent runs in the controller's own folder. */
enum tenancy core_node_tenancy(const struct core *core, const char *name, bool has_joined);
