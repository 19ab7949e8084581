/* log_stream.h: reads the output of a set of jobs as it grows, from whichever nodes the jobs run on. */
#pragma once

#include "client/job_tracker.h"

struct log_choice {
    bool follow; /* Go on until the jobs have ended, through new attempts and restarts of the controller. */
    bool only_output, only_errors;
    bool only_failed; /* Read only the jobs that have ended in a state other than COMPLETED. */
    uint32_t lines;   /* Start this many lines from the end of each file. 0 starts at the beginning. */
};

struct log_sink {
    /* Called once for each file, with the first job that was seen to write to the file. The result is
     * passed to `write`. */
    void *(*open)(void *context, const struct job *job, enum stream stream);
    /* Receives the bytes as the job wrote them. `at_end` means that one job is done with the file, though
     * other jobs may not be. */
    void (*write)(void *file, struct bytes data, bool at_end);
    /* Reports that one job's output cannot be read. The other jobs are still read. */
    void (*fail)(void *context, const struct job *job, const struct error *err);
};

struct log_stream;

/* Borrows the tracker, which must be open, and the sink. */
struct log_stream *log_stream_new(struct tracker *tracker, struct log_choice choice,
                                  const struct log_sink *sink, void *context);
/* Passes any new output to the sink. Call this again after *pause_ms, unless *pause_ms is unset. */
bool log_stream_advance(struct log_stream *logs, struct maybe *pause_ms, struct error *err);
void log_stream_free(struct log_stream *logs);
