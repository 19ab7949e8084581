/* oom.h: notices when a process is killed for memory, and names the victim. Where no cgroup enforces a limit,
 * this module does the killing itself. */
#pragma once

#include "node/confine/meter.h"
#include "node/confine/shared_state.h"

/* Fill in the first group of members, and leave the rest zeroed. */
struct oom_watch {
    const struct cgroup *group;
    struct shared_state *shared;
    struct memory_limit limit; /* The limit that samples enforce, if any. */
    uint32_t job_kills;        /* How many kills the whole job had at the last check. */

    uint32_t kills;          /* The kills among this run's processes. A job's count includes its steps. */
    uint32_t unplaced_kills; /* The latest kills, if this step has not found their victim to be its own. */
    int64_t counted_ms;      /* When a kill was last counted, on the steady clock. */
    struct killed_process victim;
    struct memory_limit cause; /* The limit that caused the first kill. */
    uint64_t machine_kills;    /* The machine's count of kills at the last check, for a job with no cgroup. */
    struct killed_process killed; /* A process that was seen to die of SIGKILL since the last check. */
};

uint32_t oom_count_job_kills(const struct oom_watch *watch);
/* Notes any process in the tree that is dying of SIGKILL. */
void oom_note_tree(struct oom_watch *watch, const struct process_tree *tree);
/* Call this function for a child that SIGKILL has ended, before the child is reaped. */
void oom_note_killed(struct oom_watch *watch, const struct process_tree *tree, pid_t child);
/* Counts any new kills. `tree` should have been taken before those kills. */
void oom_look(struct oom_watch *watch, const struct process_tree *tree);
bool oom_is_over_limit(const struct oom_watch *watch, const struct meter *meter);
/* Kills the largest process if the sample is over the limit. */
void oom_enforce(struct oom_watch *watch, const struct meter *meter);

/* Parses one record of the kernel's log. `found` becomes the latest victim in the group named `group_name`.
 * The victim's limit is MEMORY_LIMIT_MACHINE if that group was not the one that ran out. */
void oom_read_log_record(const char *record, const char *group_name, struct killed_process *found);
