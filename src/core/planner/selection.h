/* selection.h: the nodes that a request's lists, constraints and reservation leave it. */
#pragma once

#include "core/planner/demand.h"

struct node_lists {
    const host_set *listed, *excluded;
    size_t listed_count;
};

/* Refuses names that no node has. */
bool selection_read_lists(struct arena *arena, const struct inventory *inventory,
                          const struct resources *asked, struct node_lists *lists, struct error *err);
/* Fills in the demand's required nodes and its choices. Its counts of nodes must be settled. */
bool selection_settle(struct arena *arena, struct inventory *inventory, const struct node_lists *lists,
                      struct demand *demand, struct error *err);
