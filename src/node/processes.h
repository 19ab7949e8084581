/* processes.h: finding and signalling a job's processes through /proc. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>
#include <sys/types.h>

/* Signals each descendant of this process once. The process group `first_group` gets it first. */
void processes_signal_descendants(int signal, pid_t first_group);
/* The same, without those children and their descendants. */
void processes_signal_all_but(const u32_vector *spared, int signal, pid_t first_group);
/* For a job that has lost its shepherd: kills the processes that were started with `mark` in their
 * environment, those in `session` unless that is 0, and all of their descendants. False if there was none. */
bool processes_kill_strays(const char *mark, pid_t session);
/* Reaps a child that leads a process group. If it takes too long, kills the group and returns false. */
bool processes_await(pid_t child, int64_t patience_ms);
