/* systemd_scope.h: asks systemd for a cgroup that is delegated to the agent. */
#pragma once

#include <stdbool.h>

/* Moves this process from `group_path` to a new scope with Delegate=yes, if the move gains v2's controllers
 * or protects the process from a logout. Returns true if the process has moved. The process leaves only a
 * scope that systemd manages itself, such as a login's or a terminal's. It never leaves a service, or a group
 * that another scheduler has made for a job. */
bool systemd_scope_enter(const char *group_path, bool wants_controllers);
