/* persistence.h: turning the core's changes into writes to the store, and building a core from what is
 * stored. */
#pragma once

#include "core/core.h"
#include "store/store.h"

void persistence_save(const struct changes *changes, struct batch *batch);
/* Sets *core even on failure. The new core takes `config`. */
bool persistence_load(struct store *store, struct config *config, uint64_t epoch, int64_t now_ms,
                      struct core **core, struct error *err);
