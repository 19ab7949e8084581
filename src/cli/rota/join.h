/* join.h: does the work of `rota up` and `rota down` in the folder of a node that has joined a cluster
 * elsewhere. */
#pragma once

#include "cli/common/command.h"
#include "cli/rota/daemons.h"
#include "wire/trust_messages.h"

/* Both functions expect the folder to be locked, and the settings to be loaded. */
bool join_resume(const struct invocation *cmd, const struct up_settings *settings, struct error *err);
bool join_stop(struct arena *arena, const struct up_settings *settings, const struct agent_stop *stop,
               struct error *err);
