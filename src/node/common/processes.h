/* processes.h: finds and signals a job's processes through /proc. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>
#include <sys/types.h>

/* One process, as /proc/PID/stat describes it. */
struct process {
    pid_t pid, parent, group, session;
    char name[16], state;
    bool is_being_killed;
    uint64_t ignored_signals, caught_signals; /* Signal N is bit N - 1. */
    uint32_t threads;
    uint32_t last_cpu;
    /* The counters include the children that the process has reaped. */
    uint64_t user_us, system_us, major_faults;
    uint64_t rss_bytes, vm_bytes;
    bool chosen; /* A mark for the caller's own use. */
};

typedef VECTOR(struct process) process_vector;

bool process_catches(const struct process *process, int signal);
bool process_ignores(const struct process *process, int signal);
bool processes_read(pid_t pid, struct process *process);
bool processes_read_thread(pid_t pid, pid_t thread, struct process *process);
bool processes_has_argument(pid_t pid, const char *argument);
bool processes_has_variable(pid_t pid, const char *name);
/* Lists every process on the machine, in the order of their ids. */
process_vector processes_list(struct arena *arena);

/* Signals each descendant of this process once, except for the children in `spared` and their descendants.
 * The process group `first_group`, unless it is 0, gets the signal first. */
void processes_signal_all_but(const u32_vector *spared, int signal, pid_t first_group);
/* Kills what is left of a run whose shepherd has died: the processes that were started with `mark` in their
 * environment, the processes in `session` unless that is 0, and all of their descendants. Returns false if no
 * such process was alive. */
bool processes_kill_strays(const char *mark, pid_t session);
/* Reaps a child that leads a process group. If the child outlasts the timeout, this function sends the group
 * SIGTERM, sends SIGKILL after the grace, and returns false. */
bool processes_await(pid_t child, int64_t timeout_ms, int64_t grace_ms);
