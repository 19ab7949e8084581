/* site_script.h: runs the scripts that an administrator has configured, such as a Prolog or a health check,
 * as the agent's user. */
#pragma once

#include "base/error.h"
#include "model/variables.h"
#include "node/common/spool.h"
#include "wire/agent_messages.h"

#include <sys/types.h>

/* Lists the programs that a path or a pattern names, in the order in which they run. A pattern may match
 * nothing. */
bool site_script_list(struct arena *arena, const char *pattern, string_vector *paths, struct error *err);
/* Adds the variables that every script gets: the node's name, and the PATH and ROTA_DIR with which rota's
 * commands reach this cluster. */
void site_script_add_variables(struct variables *variables, const struct spool *spool);
/* Starts the script in `/` as the leader of a process group, with its output on this process's stderr.
 * `environment` ends with NULL. Returns -1 if the script cannot be started. */
pid_t site_script_start(const struct site_script *script, const char **environment, struct error *err);
/* Returns whether the script succeeded. If not, `err` says how the script ended, as in "/etc/prolog exited
 * with status 1". */
bool site_script_judge(const struct site_script *script, int wait_status, bool was_late, struct error *err);
