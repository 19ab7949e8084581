/* log_reading.h: fetches pieces of one stream of a job's output. The job's node is asked first. If this host
 * turns out to have the same file, as it does with shared homes, the bulk is read here, and so does not pass
 * through the controller. */
#pragma once

#include "client/diagnosis.h"

/* The caller sets the first three members. */
struct log_reading {
    struct client *client;
    const struct job *job;
    enum stream stream;
    const struct log_piece *also_here; /* The node's answer about a file that this host has too, or NULL. */
    struct arena arena;
};

const struct log_piece *log_reading_fetch(struct log_reading *reading, uint64_t offset, uint32_t max_bytes,
                                          struct arena *arena, struct error *err);
/* Finds the offset at which the last lines of the file's first `size` bytes begin. */
bool log_reading_find_last_lines(struct log_reading *reading, uint32_t lines, uint64_t size, uint64_t *offset,
                                 struct error *err);
void log_reading_free(struct log_reading *reading);
