/* streams.h: a script's or a task's input and output files. Call these only as the job's owner. */
#pragma once

#include "base/error.h"
#include "model/job.h"

struct stream_paths {
    const char *in, *out, *err;
};

/* An output file, with what output_file_prepare needs to know of it. */
struct output_target {
    const char *path, *pattern;
    const struct job *job;
    bool truncates;
};

struct stream_paths streams_locate(struct arena *arena, const struct job *job, const char *user,
                                   const char *node);
/* Makes them this process's standard streams, and makes any folders that the output needs. */
bool streams_open(const struct stream_paths *paths, const struct job *job, struct error *err);
/* Opens one output file as `stream_fd`, and makes its folder if need be. */
bool streams_open_output(const struct output_target *target, int stream_fd, struct error *err);
bool streams_open_input(const char *path, struct error *err);
/* Adds a line of rota's own to the job's errors, if it can without waiting. */
void streams_note(const struct stream_paths *paths, bool may_create, const char *line);
