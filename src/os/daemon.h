/* daemon.h: how a daemon makes sure that no other copy of it is running, and tells `rota up` whether it has
 * started. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* Locks the file for the life of this process, and writes the process's id there. Fails with ERR_BUSY if
 * another process holds the lock. The lock ends however the process ends, and no child inherits it. */
bool daemon_claim_pid_file(const char *path, struct error *err);
/* Whether a process holds the lock on a pid file. `pid` gets the holder's id, and may be NULL. Never call
 * this on your own pid file, since closing the file would release your lock. */
bool daemon_is_running(const char *pid_path, pid_t *pid);
/* Whether the process has been sent SIGKILL, and is only waiting for the kernel to tear it down. */
bool daemon_is_dying(pid_t pid);

/* Reports that the daemon is serving (`failure` is NULL) or why it is not, on the descriptor that its parent
 * passed as --ready-fd. Then closes the descriptor. A negative descriptor is ignored. */
void daemon_report_start(int *ready_fd, const struct error *failure);
/* The parent calls this to read the daemon's report. Returns true if the daemon is serving. */
bool daemon_await_start(int ready_fd, struct error *err);
