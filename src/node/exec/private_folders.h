/* private_folders.h: gives a job a /tmp and a /dev/shm of its own, in a mount namespace.
 *
 * The job's shepherd holds the namespace open but stays outside it. The script, the steps and adopted logins
 * all enter that one namespace. */
#pragma once

#include "node/common/spool.h"

/* A zeroed struct means that the job has no private folders, and the functions below then do nothing. */
struct private_folders {
    char *store; /* The folder on the node's disk that holds the job's files. */
    int namespace_fd;
    struct short_text namespace_path; /* Other processes open the shepherd's descriptor by this path. */
};

/* Makes the namespace, if the site asks for one. Only root can do so. */
bool private_folders_open(struct private_folders *private, const struct agent_welcome *cluster,
                          const struct spool *spool, uint64_t job, struct error *err);
/* Moves the calling process into the namespace, and to its `/`. Call this function before giving up root. */
bool private_folders_enter(const struct private_folders *private, struct error *err);
/* Removes the job's files. Call this function once the job's processes are gone. */
void private_folders_close(struct private_folders *private);
/* Starts a child that removes a store, and returns the child or -1. */
pid_t private_folders_start_removal(const char *store);
