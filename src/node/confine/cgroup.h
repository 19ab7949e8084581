/* cgroup.h: the groups of one job or step. Where a hierarchy is missing, its calls do nothing and give 0.
 *
 * A script runs in its job's groups. A step gets a v2 group inside the job's, without controllers, so that it
 * can be frozen, killed and timed alone while the job's limits cover it. */
#pragma once

#include "base/text.h"
#include "model/run_report.h"
#include "wire/confine_messages.h"

#include <sys/types.h>

struct cgroup {
    struct cgroup_paths paths; /* Of the groups themselves. A step has its job's, but for `unified`. */
    const char *name;          /* Of the job's groups. */
    const char *memory_path;   /* In whichever hierarchy has that controller, or NULL. */
    const char *deferred_path; /* Of a v2 group that cgroup_complete has yet to make. */
    bool is_step;
    int unified_fd, memory_fd;
};

struct cgroup_memory {
    uint64_t own_bytes; /* Anonymous and shared memory. */
    uint64_t cache_bytes, kernel_bytes;
};

struct cgroup_times {
    uint64_t user_us, system_us;
    uint64_t some_waited_us, all_waited_us; /* For a CPU. */
    uint64_t io_stalled_us;
};

/* All of a node's groups have names that start with this. */
struct short_text cgroup_prefix(const char *spool_id);
const char *cgroup_name(struct arena *arena, const char *spool_id, struct run_id run);

/* The paths are in the arena. On failure errno is kept, and nothing is left. */
bool cgroup_make_job(struct cgroup *group, struct arena *arena, const char *name,
                     const struct confine_plan *plan, const u32_vector *denied_minors, struct error *err);
/* Turns a copy of the job's into the step's. It opens descriptors of its own. */
bool cgroup_make_step(struct cgroup *group, struct arena *arena, uint32_t step, uint32_t tasks,
                      struct error *err);
/* Beside v1, a v2 group only adds what a brief run has no use for, so it is made later. If this has
 * made it now, move the run's processes in. */
bool cgroup_complete(struct cgroup *group);
void cgroup_adopt(const struct cgroup *group, pid_t process);
void cgroup_remove(struct cgroup *group);
/* Kills what is in a job's groups, and removes them. False while some of it is still there. */
bool cgroup_clean_up(const struct cgroup_paths *parents, const char *name);

/* As fork(), with the child in the groups. */
pid_t cgroup_fork(const struct cgroup *group);
/* `list` is as in "0-3,8". */
void cgroup_set_cpus(const struct cgroup *group, const char *list);
/* Below what the job uses, v2 kills it, and v1 keeps the earlier limit and gives false. */
bool cgroup_change_memory(const struct cgroup *group, uint64_t bytes);
void cgroup_freeze(const struct cgroup *group, bool frozen);
void cgroup_kill(const struct cgroup *group);

struct cgroup_times cgroup_read_times(const struct cgroup *group);
/* These are the whole job's, even for a step. The peak has cache in it. v2 has none before Linux 5.19. */
struct cgroup_memory cgroup_read_memory(const struct cgroup *group);
uint64_t cgroup_read_peak_bytes(const struct cgroup *group);
uint32_t cgroup_read_oom_kills(const struct cgroup *group);
/* Whether the job has ever been at its own limit. If not, a kill was for the machine's or an outer group's.
 */
bool cgroup_has_reached_limit(const struct cgroup *group);
/* A descriptor for edge-triggered epoll, with EPOLLIN and EPOLLPRI, that stirs when the job runs out of
 * memory. -1 if there is none. */
int cgroup_open_oom_alarm(const struct cgroup *group);
