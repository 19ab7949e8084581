/* cgroup_home.h: finds where this process may make cgroups: below its own group, or in a group that systemd
 * delegates.
 *
 * ROTA_CGROUPS=v2, v1 or none makes the agent leave the other hierarchies alone. */
#pragma once

#include "wire/confine_messages.h"

/* Why v2's controllers are not in use. */
enum cgroup_obstacle {
    OBSTACLE_NONE,
    OBSTACLE_SETTING,     /* ROTA_CGROUPS rules v2 out. */
    OBSTACLE_NOT_MOUNTED, /* v2 is not mounted, or has no memory controller because v1 has it. */
    OBSTACLE_NOT_OURS,    /* The group cannot be written, or holds other programs. */
    OBSTACLE_NO_CONTROLLER,
};

struct cgroup_home {
    struct cgroup_paths paths;
    enum cgroup_obstacle obstacle;
};

/* The first call may move this process, and rota's other processes in the same group, to a group of their
 * own. */
const struct cgroup_home *cgroup_home(void);

/* Returns a process's group, given the text of its /proc/PID/cgroup, or NULL. `controller` names a v1
 * hierarchy, or is NULL for v2. */
const char *cgroup_home_group(struct arena *arena, const char *membership, const char *controller);
/* Returns the folder of that group, given also the text of the process's /proc/PID/mountinfo. Returns NULL if
 * the hierarchy is not mounted. */
const char *cgroup_home_locate(struct arena *arena, const char *mounts, const char *membership,
                               const char *controller);
