/* cgroup.h: the cgroups of one job or step. Where a hierarchy is missing, the functions that need it do
 * nothing and return 0.
 *
 * A script runs in its job's groups. A step gets a v2 group without controllers inside the job's group, so
 * that the step can be frozen, killed and timed alone while the job's limits still cover it. */
#pragma once

#include "base/text.h"
#include "model/run_report.h"
#include "wire/confine_messages.h"

#include <sys/types.h>

struct spare_group;

struct cgroup {
    /* The paths of the groups themselves. A step has its job's paths, except for `unified`. */
    struct cgroup_paths paths;
    const char *name;          /* The name of the job's groups. */
    const char *memory_path;   /* The group in the hierarchy that has the memory controller, or NULL. */
    const char *deferred_path; /* The path of a v2 group that cgroup_complete has yet to make. */
    bool is_step;
    int unified_fd, memory_fd;
    uint64_t inherited_bytes; /* What was still charged to a spare group when this job took it. */
};

struct cgroup_memory {
    uint64_t own_bytes; /* Anonymous and shared memory. */
    uint64_t cache_bytes, kernel_bytes;
};

struct cgroup_times {
    uint64_t user_us, system_us;
    uint64_t some_waited_us, all_waited_us; /* How long some, or all, of the processes waited for a CPU. */
    uint64_t io_stalled_us;
};

/* Returns the prefix with which the names of all of a node's groups start. */
struct short_text cgroup_prefix(const char *spool_id);
const char *cgroup_name(struct arena *arena, const char *spool_id, struct run_id run);

/* Makes a job's groups, with their paths in the arena. The spare group is either used or removed. On failure
 * no group is left behind. */
bool cgroup_make_job(struct cgroup *group, struct arena *arena, const char *name,
                     const struct confine_plan *plan, const u64_vector *denied_files,
                     struct spare_group *spare, struct error *err);
/* Turns a copy of the job's struct into the step's, with descriptors of its own. */
bool cgroup_make_step(struct cgroup *group, struct arena *arena, uint32_t step, uint32_t tasks,
                      struct error *err);
/* Where v1 limits memory, a v2 group adds nothing that a brief run needs, so the group is deferred. This
 * function makes the deferred group. If it returns true, move the run's processes in with cgroup_adopt. */
bool cgroup_complete(struct cgroup *group);
void cgroup_adopt(const struct cgroup *group, pid_t process);
void cgroup_remove(struct cgroup *group);
/* Kills the processes in a job's groups, and removes the groups. Returns false while a group is still
 * there. */
bool cgroup_clean_up(const struct cgroup_paths *parents, const char *name);

/* Forks as fork() does, with the child in the groups. */
pid_t cgroup_fork(const struct cgroup *group);
/* Moves the calling child into the groups of v1. This function is safe in the child of a vfork. */
bool cgroup_join_v1(const struct cgroup *group);
/* `list` has the form "0-3,8". */
void cgroup_set_cpus(const struct cgroup *group, const char *list);
/* If the new limit is below what the job uses, v2 kills the job. v1 keeps the earlier limit, and this
 * function then returns false. */
bool cgroup_change_memory(const struct cgroup *group, uint64_t bytes);
void cgroup_freeze(const struct cgroup *group, bool frozen);
void cgroup_kill(const struct cgroup *group);

struct cgroup_times cgroup_read_times(const struct cgroup *group);
/* These figures cover the whole job, even when they are read for a step. The peak includes file cache. v2 has
 * no peak before Linux 5.19. */
struct cgroup_memory cgroup_read_memory(const struct cgroup *group);
uint64_t cgroup_read_peak_bytes(const struct cgroup *group);
uint32_t cgroup_read_oom_kills(const struct cgroup *group);
/* Whether the job has ever reached its own memory limit. If not, any kill was caused by the machine's limit
 * or an outer group's. */
bool cgroup_has_reached_limit(const struct cgroup *group);
/* Returns a descriptor that signals when the job runs out of memory, or -1. Watch it with edge-triggered
 * epoll, for EPOLLIN and EPOLLPRI. */
int cgroup_open_oom_alarm(const struct cgroup *group);
