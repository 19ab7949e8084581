/* sqlite_checkpoints.h: copying the write-ahead log into the database beside the commits, not inside one. */
#pragma once

#include "os/thread.h"

#include <sqlite3.h>

/* Start one as zeroes. */
struct checkpoints {
    const char *path;
    pthread_t copier;
    bool copying;
    int rounds; /* Begun since the log last started over. */
};

/* Takes the place of the connection's own checkpoints. The database must admit a second connection. */
void checkpoints_take_over(struct checkpoints *checkpoints, sqlite3 *db);
/* Call it before the connection makes a checkpoint or is closed. */
void checkpoints_await(struct checkpoints *checkpoints);
