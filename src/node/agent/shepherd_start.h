/* shepherd_start.h: starts a shepherd's process. */
#pragma once

#include "node/common/spool.h"

#include <sys/types.h>

/* Starts a shepherd that holds the lock on the named record. Returns a socket to the shepherd, or -1. */
int shepherd_start(const char *program, const struct spool *spool, const char *record_name, pid_t *pid,
                   struct error *err);
