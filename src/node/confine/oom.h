/* oom.h: noticing kills for memory, naming their victim, and making them where no cgroup does. */
#pragma once

#include "node/confine/board.h"
#include "node/confine/tally.h"

/* Fill in the first group, and leave the rest zeroed. */
struct oom_watch {
    const struct cgroup *group;
    struct board *board;
    uint64_t limit_bytes; /* One that no cgroup enforces, or 0. */
    uint32_t job_kills;   /* How many the job had at the last look. */

    uint32_t kills; /* Of this run's processes. A job's take in its steps'. */
    struct casualty victim;
    struct casualty killed; /* One that was seen to die of SIGKILL since the last look. */
};

uint32_t oom_count_job_kills(const struct oom_watch *watch);
/* Notes a member that is dying. */
void oom_note_census(struct oom_watch *watch, const struct census *census);
/* For a child that SIGKILL has ended, before it is reaped. */
void oom_note_killed(struct oom_watch *watch, const struct census *census, pid_t child);
/* Counts any new kills. The census should be from before them. */
void oom_look(struct oom_watch *watch, const struct census *census);
/* Kills the largest process if the sample is over the limit. */
void oom_enforce(struct oom_watch *watch, const struct tally *tally);

/* Follows one record of the kernel's log. `found` becomes the latest victim from a group of that name. */
void oom_read_log_record(const char *record, const char *group_name, struct casualty *found);
