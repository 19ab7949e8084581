/* shared_hosts.h: which nodes have a machine to themselves. */
#pragma once

#include "core/core.h"
#include "model/tenancy.h"

/* `has_joined` is false for a node whose agent runs in a controller's own folder. */
enum tenancy core_node_tenancy(const struct core *core, const char *name, bool has_joined);
