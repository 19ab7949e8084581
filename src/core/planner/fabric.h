/* fabric.h: relates the switches of the configuration's network to the inventory's hosts. */
#pragma once

#include "core/planner/host.h"

struct inventory;

/* A branch is a switch with the leaves below it. */
struct branch {
    uint32_t level;
    u32_vector leaves; /* The numbers ascend. */
};

/* A host that is under several leaf switches counts under the first. The hosts that are under none share one
 * more leaf. A network that is flat has no branches. */
struct fabric {
    uint32_t leaf_count;
    uint32_t *leaf_of;              /* This array is indexed by the hosts' places. */
    VECTOR(struct branch) branches; /* The levels ascend, and no two branches have the same leaves. */
};

/* The result belongs to the inventory's layout, whose hosts must have their places. */
struct fabric fabric_lay_out(struct inventory *inventory);
/* Returns the most hosts of the set that are under one switch. */
size_t fabric_most_connected(const struct inventory *inventory, const host_set *hosts);
/* Returns how many hosts of the set are under each leaf. The caller frees the array. */
uint32_t *fabric_count_by_leaf(const struct inventory *inventory, const struct fabric *fabric,
                               const host_set *hosts);
