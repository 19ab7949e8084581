/* restore.h: adopting jobs after a restore from a backup. Nodes may be running jobs that started after the
 * backup was made, and that the restored store knows nothing of. */
#pragma once

#include "core/core.h"

bool core_was_restored(const struct core *core);
/* Returns whether the run started between the backup and the restore. Such a run is never stopped for being
 * unknown. */
bool core_run_postdates_backup(const struct core *core, const char *node, const struct run_id *run);
/* Fails with ERR_TRY_LATER if the id is newer than the backup, and a node that has yet to connect may still
 * be running that job. */
bool core_check_job_known(const struct core *core, uint64_t id, struct error *err);
/* Returns whether the node is connecting for the first time since a restore, and so should describe its
 * jobs. */
bool core_node_may_have_newer_jobs(const struct core *core, const char *name);
/* Adopts the node's jobs that are newer than the backup, which become ordinary running jobs, and returns
 * their ids. `launched` holds the jobs as they were launched on the node. Call this before
 * core_node_connected. */
u64_vector core_adopt_jobs(struct core *core, int64_t now_ms, const char *node, const run_id_vector *runs,
                           const job_vector *launched, struct arena *arena);
/* Releases the jobs that are held because of a restore, and returns how many there were. */
uint64_t core_release_restored_jobs(struct core *core, int64_t now_ms);
