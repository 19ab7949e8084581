/* array_repair.h: working out an array's recent changes again, after their entry was found damaged. Without
 * that entry, a block's record may list tasks that have run, and the array's record lacks their outcomes.
 *
 * Call these once every record has been loaded, and before core_loaded. */
#pragma once

#include "core/core.h"

/* Returns the ids of the live arrays for which no recent changes were loaded. */
u64_vector core_arrays_to_check(const struct core *core, struct arena *arena);
/* Returns whether an ended attempt is of a live array that has no outcome for one of the attempt's tasks. */
bool core_array_lacks_outcome(const struct core *core, const struct job *ended);
/* `ended` holds the array's attempts that pass that test, oldest first. Returns whether anything was wrong.
 */
bool core_repair_array(struct core *core, uint64_t id, const job_vector *ended);
