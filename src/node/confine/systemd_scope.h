/* systemd_scope.h: getting a cgroup of one's own from systemd. */
#pragma once

#include <stdbool.h>

/* Whether the group is a scope that systemd keeps for itself, as a login's or a terminal's is. A service's is
 * never left, and neither is one that another scheduler has made for a job. */
bool systemd_scope_is_needed(const char *group_path);
/* Asks the system's manager, or the user's, to move this process to a new scope with Delegate=yes. */
bool systemd_scope_enter(void);
