/* processes.h: finding and signalling a job's processes through /proc. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>
#include <sys/types.h>

/* From /proc/PID/stat. */
struct process {
    pid_t pid, parent, group, session;
    char name[16], state;
    bool is_being_killed;
    uint64_t ignored_signals, caught_signals; /* Signal N is bit N - 1. */
    uint32_t threads;
    uint32_t last_cpu;
    uint64_t user_us, system_us, major_faults; /* With those of the children that it has reaped. */
    uint64_t rss_bytes, vm_bytes;
    bool chosen; /* For the caller. */
};

typedef VECTOR(struct process) process_vector;

bool process_catches(const struct process *process, int signal);
bool process_ignores(const struct process *process, int signal);
bool processes_read(pid_t pid, struct process *process);
bool processes_read_thread(pid_t pid, pid_t thread, struct process *process);
bool processes_has_argument(pid_t pid, const char *argument);
/* All of the machine's, in the order of their ids. */
process_vector processes_list(struct arena *arena);

/* Signals each descendant of this process once, but for those children and their descendants. The process
 * group `first_group` gets it first. */
void processes_signal_all_but(const u32_vector *spared, int signal, pid_t first_group);
/* For a job that has lost its shepherd: kills the processes that were started with `mark` in their
 * environment, those in `session` unless that is 0, and all of their descendants. False if there was none. */
bool processes_kill_strays(const char *mark, pid_t session);
/* Reaps a child that leads a process group. If it takes too long, sends the group SIGTERM, and SIGKILL after
 * the grace, and returns false. */
bool processes_await(pid_t child, int64_t timeout_ms, int64_t grace_ms);
