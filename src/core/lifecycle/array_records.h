/* array_records.h: storing an array at a cost that does not grow with how scattered its sets of tasks are.
 *
 * The array's record lists the tasks that have succeeded and failed, and a block's record lists its tasks.
 * Once those lists are long, they are stored only now and then. In between, one small entry holds the array's
 * recent changes, as a struct array: `indices` has the tasks that have left blocks whose records still list
 * them, and `succeeded` and `failed` have the tasks that have ended since the array's record was stored. */
#pragma once

#include "core/lifecycle/state.h"

/* Marks what must be stored because `taken` have left the block. */
void array_records_note_split(struct core *core, struct live_job *block, const struct ranges *taken);
/* Marks what must be stored because these tasks have ended. */
void array_records_note_end(struct core *core, struct live_array *array, const struct ranges *tasks,
                            bool succeeded);
/* Adds the array's record, or its recent changes, to the core's changes. This may mark blocks to be stored.
 */
void array_records_save(struct core *core, struct live_array *array);
/* Adds the record of an array that has ended to the core's changes, and returns that record. */
struct array array_records_save_ended(struct core *core, struct live_array *array);
void array_records_free_recent(struct live_array *array);

/* The rest is for loading, and is called in this order. */

void array_records_load_recent(struct core *core, const struct array *recent);
void array_records_update_array(const struct core *core, struct live_array *array);
/* Returns the block's true tasks. */
const char *array_records_tasks_of(const struct core *core, const struct job *block, struct arena *arena);
/* Marks the arrays that were updated to be stored whole. */
void array_records_loaded(struct core *core);
