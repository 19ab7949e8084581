/* sqlite_checkpoints.h: copying the write-ahead log into the database on a background thread, so that commits
 * need not wait for the copying. */
#pragma once

#include "os/thread.h"

#include <sqlite3.h>

/* Initialise this struct with zeroes. */
struct checkpoints {
    const char *path;
    pthread_t copier;
    bool copying;
    int rounds; /* How many background copies have begun since the log last started over. */
};

/* Replaces the connection's automatic checkpoints. The database must allow a second connection. */
void checkpoints_take_over(struct checkpoints *checkpoints, sqlite3 *db);
/* Waits for the background thread. Call this before the connection makes a checkpoint or is closed. */
void checkpoints_await(struct checkpoints *checkpoints);
