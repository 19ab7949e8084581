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
/* Whether the job reads no input, and writes to no file that other tasks of its array share. */
bool streams_are_plain(const struct stream_paths *paths, const struct job *job);
/* Does what streams_open does for such a job, but only if each file is a regular one in a folder that exists.
 * This function is safe in the child of a vfork, and safe to repeat. */
bool streams_open_plain(const struct stream_paths *paths, const struct job *job);
/* Opens one output file as `stream_fd`, and makes the file's folder if that is missing. */
bool streams_open_output(const struct output_target *target, int stream_fd, struct error *err);
bool streams_open_input(const char *path, struct error *err);
/* Adds a line from rota to the job's error file, unless the write would block. */
void streams_note(const struct stream_paths *paths, bool may_create, const char *line);
