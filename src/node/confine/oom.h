/* oom.h: noticing kills for memory, naming their victim, and making them where no cgroup does. */
#pragma once

#include "node/confine/meter.h"
#include "node/confine/shared_state.h"

/* Fill in the first group, and leave the rest zeroed. */
struct oom_watch {
    const struct cgroup *group;
    struct shared_state *shared;
    struct memory_limit limit; /* The one that samples enforce, if any. */
    uint32_t job_kills;        /* How many the job had at the last look. */

    uint32_t kills; /* Of this run's processes. A job's take in its steps'. */
    struct killed_process victim;
    struct memory_limit cause;    /* Of the first kill. */
    uint64_t machine_kills;       /* The kernel's count at the last look, for a job with no cgroup. */
    struct killed_process killed; /* One that was seen to die of SIGKILL since the last look. */
};

uint32_t oom_count_job_kills(const struct oom_watch *watch);
/* Notes a process that is dying. */
void oom_note_tree(struct oom_watch *watch, const struct process_tree *tree);
/* For a child that SIGKILL has ended, before it is reaped. */
void oom_note_killed(struct oom_watch *watch, const struct process_tree *tree, pid_t child);
/* Counts any new kills. The process tree should be from before them. */
void oom_look(struct oom_watch *watch, const struct process_tree *tree);
bool oom_is_over_limit(const struct oom_watch *watch, const struct meter *meter);
/* Kills the largest process if the sample is over the limit. */
void oom_enforce(struct oom_watch *watch, const struct meter *meter);

/* Follows one record of the kernel's log. `found` becomes the latest victim from a group of that name,
 * with MEMORY_LIMIT_MACHINE if it was not that group which ran out. */
void oom_read_log_record(const char *record, const char *group_name, struct killed_process *found);
