/* shared_hosts.c: finding whether nodes share a machine. core/shared_hosts.h declares the function. */
#include "core/shared_hosts.h"

#include "core/lifecycle/state.h"

#include <string.h>

/* An incarnation starts with the kernel's boot id and a slash. All containers on a host see the same boot
 * id. */
static bool is_same_kernel(const struct machine *one, const struct machine *other)
{
    return one && other && one->incarnation && other->incarnation &&
           strncmp(one->incarnation, other->incarnation, strcspn(one->incarnation, "/") + 1) == 0;
}

static bool has_neighbour(const struct core *core, const struct host *host)
{
    vector_each (other, &core->inventory.hosts) {
        /* A user's node is no neighbour of a site's node, because a user must not be able to turn off CPU
         * binding there. */
        bool counts = host->stored->owner.set || !(*other)->stored->owner.set;
        if (*other != host && counts && host_is_usable(*other) &&
            is_same_kernel(host->stored->machine, (*other)->stored->machine))
            return true;
    }
    return false;
}

enum tenancy core_node_tenancy(const struct core *core, const char *name, bool has_joined)
{
    const struct host *host = inventory_find_host(&core->inventory, name);
    if (!host)
        return TENANCY_UNKNOWN;
    bool is_named = host->config && !host->config->pool;
    /* Agents that run in one folder divide the cores among themselves. */
    if (is_named && !has_joined)
        return TENANCY_DEDICATED;
    if (has_neighbour(core, host))
        return TENANCY_SHARED;
    return is_named ? TENANCY_DEDICATED : TENANCY_UNKNOWN;
}
