/* systemd_scope.h: getting a cgroup of one's own from systemd. */
#pragma once

#include <stdbool.h>

/* Moves this process from `group_path` to a new scope with Delegate=yes, if that gains it v2's controllers or
 * saves it from a logout. True if it has moved. It leaves only a scope that systemd keeps for itself, as a
 * login's or a terminal's is: never a service, nor a group that another scheduler has made for a job. */
bool systemd_scope_enter(const char *group_path, bool wants_controllers);
