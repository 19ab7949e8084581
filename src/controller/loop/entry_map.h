/* entry_map.h: a map from text to records, which mirrors the stored entries of one kind. Free the map's
 * values with free(). */
#pragma once

#include "controller/loop/state.h"

bool entry_map_load(struct map *map, struct store *store, const struct record_type *type, struct error *err);
/* Changes the map now, and the store with the open commit. An entry that has no record removes its key. */
void entry_map_put(struct map *map, struct controller *controller, const struct entry *entry);
