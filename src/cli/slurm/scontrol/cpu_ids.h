/* cpu_ids.h: finds which CPUs jobs hold on each node, for `scontrol --details show job`. */
#pragma once

#include "cli/slurm/listing/value.h"
#include "client/client.h"

/* Fills the map for the rows that are running jobs. The map's values are in the arena, and the caller frees
 * the map. */
bool cpu_ids_fetch(struct client *client, struct arena *arena, const row_vector *rows, struct map *ids,
                   struct error *err);
/* Returns a list such as "0-3,8", or NULL if the node did not say. Accepts a NULL map. */
const char *cpu_ids_find(const struct map *ids, const struct job *job, const char *node);
