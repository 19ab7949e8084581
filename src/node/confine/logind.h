/* logind.h: what systemd's login manager does to jobs when their owner logs out. */
#pragma once

#include "model/node.h"

struct logind_settings {
    bool kills_processes; /* KillUserProcesses */
    bool removes_ipc;     /* RemoveIPC */
};

/* All false where there is no login manager. */
struct logind_settings logind_read_settings(void);
/* Has the user's own systemd outlive the last logout, unless it does already. False if that takes an admin.
 */
bool logind_ensure_linger(void);
/* Adds a line if a logout could harm this agent's jobs, or if lingering was turned on to prevent that. */
void logind_check(struct arena *arena, machine_check_vector *checks);
