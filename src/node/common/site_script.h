/* site_script.h: running the site's scripts, such as a Prolog, as the agent's user. */
#pragma once

#include "base/error.h"
#include "model/variables.h"
#include "node/common/spool.h"
#include "wire/agent_messages.h"

#include <sys/types.h>

/* The programs that a path or a pattern names, in the order in which they run. A pattern may match none. */
bool site_script_list(struct arena *arena, const char *pattern, string_vector *paths, struct error *err);
/* Adds what every script gets: its node's name, and what it needs to reach this cluster with its commands. */
void site_script_add_variables(struct variables *variables, const struct spool *spool);
/* Starts it in `/` as the leader of a process group, with its output on this process's stderr. `environment`
 * ends with NULL. -1 if it cannot be started. */
pid_t site_script_start(const struct site_script *script, const char **environment, struct error *err);
/* Whether it succeeded. If not, `err` says what became of it, as in "/etc/prolog exited with status 1". */
bool site_script_judge(const struct site_script *script, int wait_status, bool was_late, struct error *err);
