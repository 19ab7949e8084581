/* cgroup_home.h: where this process may make cgroups: below its own, or in one that systemd hands over.
 *
 * ROTA_CGROUPS=v2, v1 or none leaves the other hierarchies alone. */
#pragma once

#include "wire/confine_messages.h"

/* Why v2's controllers are not in use. */
enum cgroup_obstacle {
    OBSTACLE_NONE,
    OBSTACLE_SETTING,     /* ROTA_CGROUPS */
    OBSTACLE_NOT_MOUNTED, /* Or it has no memory controller, as beside v1. */
    OBSTACLE_NOT_OURS,    /* The group cannot be written, or holds other programs. */
    OBSTACLE_NO_CONTROLLER,
};

struct cgroup_home {
    struct cgroup_paths paths;
    enum cgroup_obstacle obstacle;
};

/* The first call may move this process, and rota's others in its group, to a group of their own. */
const struct cgroup_home *cgroup_home(void);

/* A process's group, from its /proc/PID/cgroup, or NULL. `controller` names a v1 hierarchy, or is NULL for
 * v2. */
const char *cgroup_home_group(struct arena *arena, const char *membership, const char *controller);
/* That group's folder, given the process's /proc/PID/mountinfo too. NULL if it is not mounted. */
const char *cgroup_home_locate(struct arena *arena, const char *mounts, const char *membership,
                               const char *controller);
