/* selection.h: works out which nodes a request's node lists, constraints and reservation allow. */
#pragma once

#include "core/planner/demand.h"

struct node_lists {
    const host_set *listed, *excluded;
    size_t listed_count;
};

/* Reads --nodelist and --exclude into sets. Refuses a name that no node has. */
bool selection_read_lists(struct arena *arena, const struct inventory *inventory,
                          const struct resources *asked, struct node_lists *lists, struct error *err);
/* Fills in the demand's `required` and `choices`. The demand's counts of nodes must already be set. */
bool selection_settle(struct arena *arena, struct inventory *inventory, const struct node_lists *lists,
                      struct demand *demand, struct error *err);
