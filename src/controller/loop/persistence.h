/* persistence.h: the core to the store, and back. */
#pragma once

#include "core/core.h"
#include "store/store.h"

void persistence_save(const struct changes *changes, struct batch *batch);
/* Sets *core, which takes `config`, whatever the result. */
bool persistence_load(struct store *store, struct config *config, uint64_t epoch, int64_t now_ms,
                      struct core **core, struct error *err);
