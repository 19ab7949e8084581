/* logind.h: finds out what systemd's login manager does to jobs when their owner logs out, and prevents the
 * harm where it can. */
#pragma once

#include "model/node.h"

struct logind_settings {
    bool kills_processes; /* KillUserProcesses */
    bool removes_ipc;     /* RemoveIPC */
};

/* Every setting is false where there is no login manager. */
struct logind_settings logind_read_settings(void);
/* Turns on lingering, unless it is on already, so that the user's own systemd outlives the last logout.
 * Returns false if only an admin can turn it on. */
bool logind_ensure_linger(void);
/* Adds a check for `rota doctor` if a logout could harm this agent's jobs, or if lingering was turned on to
 * prevent such harm. */
void logind_check(struct arena *arena, machine_check_vector *checks);
