/* log_stream.h: the output of a set of jobs as it grows, from whichever nodes they run on. */
#pragma once

#include "client/job_tracker.h"

struct log_choice {
    bool follow; /* Until the jobs have ended, through new attempts and restarts of the controller. */
    bool only_output, only_errors;
    uint32_t lines; /* Start this far from the end of each file. 0: at its beginning. */
};

struct log_sink {
    /* Once for each file, with the first job that was seen to write to it. The result is passed to `write`.
     */
    void *(*open)(void *context, const struct job *job, enum stream stream);
    /* The bytes are as the job wrote them. `at_end`: a job is done with the file, though others may not be.
     */
    void (*write)(void *file, struct bytes data, bool at_end);
    /* The other jobs are still read. */
    void (*fail)(void *context, const struct job *job, const struct error *err);
};

struct log_stream;

/* Borrows the tracker, which must be open, and the sink. */
struct log_stream *log_stream_new(struct tracker *tracker, struct log_choice choice,
                                  const struct log_sink *sink, void *context);
/* Passes on what is new. Call it again after *pause_ms, unless that is unset. */
bool log_stream_advance(struct log_stream *logs, struct maybe *pause_ms, struct error *err);
void log_stream_free(struct log_stream *logs);
