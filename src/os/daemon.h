/* daemon.h: how a daemon proves that it is the only one, and tells `rota up` how its start went. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* Locks the file for the life of this process and writes its id there. ERR_BUSY if another has it.
 * The lock ends with the process however that ends, and no child inherits it. */
bool daemon_claim_pid_file(const char *path, struct error *err);
/* Whether a process holds that lock, and which. `pid` may be NULL. Never call it on your own file. */
bool daemon_is_running(const char *pid_path, pid_t *pid);
/* Whether the process has been sent SIGKILL, and is only waiting for the kernel to take it apart. */
bool daemon_is_dying(pid_t pid);

/* Says, on the descriptor that the starter passed as --ready-fd, that the daemon serves (`failure` is NULL)
 * or why it does not. Closes the descriptor. A negative one is ignored. */
void daemon_report_start(int *ready_fd, const struct error *failure);
/* The starter's side: reads the report to its end. */
bool daemon_await_start(int ready_fd, struct error *err);
