/* machine.h: the description of this machine that the agent sends in each hello. */
#pragma once

#include "node/agent/state.h"

/* Prepares the spool, examines the machine, and fills in the agent's `machine` and `boot_id`. */
bool machine_describe(struct agent *agent, struct error *err);
