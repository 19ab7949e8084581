/* import.h: adds another scheduler's ended jobs to the history. */
#pragma once

#include "store/store.h"
#include "wire/maintenance_requests.h"

/* Makes the batch's `next_id` durable, even if the batch has nothing else to write. */
void batch_keep_next_id(struct batch *batch, uint64_t next_id);

/* Adds the attempts that the history lacks, with their steps, in one commit. Looking and writing are one
 * call, so no attempt is added twice, however many imports run at once. */
bool store_import(struct store *store, const struct history_import *import, struct arena *arena,
                  struct import_result *result, struct error *err);
