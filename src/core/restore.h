/* restore.h: after a restore from a backup, taking in the jobs that nodes have started since it was made. */
#pragma once

#include "core/core.h"

bool core_was_restored(const struct core *core);
/* Whether the run was started between the backup and the restore. Such a run is never stopped as a stranger.
 */
bool core_run_postdates_backup(const struct core *core, const char *node, const struct run_id *run);
/* Fails with ERR_TRY_LATER while a node that has not been heard from may still bring in such a job. */
bool core_check_job_known(const struct core *core, uint64_t id, struct error *err);
/* Whether the node is connecting for the first time since a restore, and so should describe its jobs. */
bool core_node_may_have_newer_jobs(const struct core *core, const char *name);
/* Call it before core_node_connected, with the jobs as they were launched on the node. Those that are newer
 * than the backup become running jobs like any other. Returns their ids. */
u64_vector core_adopt_jobs(struct core *core, int64_t now_ms, const char *node, const run_id_vector *runs,
                           const job_vector *launched, struct arena *arena);
/* Releases the jobs that are held because of a restore, and says how many there were. */
uint64_t core_release_restored_jobs(struct core *core, int64_t now_ms);
