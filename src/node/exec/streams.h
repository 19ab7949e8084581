/* streams.h: opens the input and output files of a script or a task. Call the functions that open files only
 * as the job's owner. */
#pragma once

#include "base/error.h"
#include "model/job.h"

struct stream_paths {
    const char *in, *out, *err;
};

/* An output file, with the facts that output_file_prepare needs in order to decide whether to empty it. */
struct output_target {
    const char *path, *pattern;
    const struct job *job;
    bool truncates;
};

struct stream_paths streams_locate(struct arena *arena, const struct job *job, const char *user,
                                   const char *node);
/* Opens the files as this process's standard streams, and makes any missing folders for the output. */
bool streams_open(const struct stream_paths *paths, const struct job *job, struct error *err);
/* Opens one output file as `stream_fd`, and makes the file's folder if that is missing. */
bool streams_open_output(const struct output_target *target, int stream_fd, struct error *err);
bool streams_open_input(const char *path, struct error *err);
/* Adds a line from rota to the job's error file, unless the write would block. */
void streams_note(const struct stream_paths *paths, bool may_create, const char *line);
