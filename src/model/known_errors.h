/* known_errors.h: holds the one table of well-known lines in a job's errors, with what each line means. */
#pragma once

#include <stddef.h>

enum known_error_kind {
    KNOWN_HARMLESS, /* The line looks like an error, but is never why a job fails. */
    KNOWN_LAUNCHER, /* The line is part of a launcher's report that one of its ranks has failed. */
    KNOWN_EFFECT,   /* The line reports the failure of another process. */
    /* Programs often go on after these two kinds of line, so such a line counts only at the end. */
    KNOWN_MINOR,
    KNOWN_MISSING_FILE,
    KNOWN_SETUP, /* A shell goes on after this line, without the command or the environment that it wanted. */
    KNOWN_FATAL,
    KNOWN_MISSING_MODULE,
    /* The advice for the last three kinds depends on the job's GPUs, so their rows have none. */
    KNOWN_GPU_MEMORY,
    KNOWN_NO_GPU,
    KNOWN_GPU_ORDINAL,
};

struct known_error {
    enum known_error_kind kind;
    const char *sign;   /* A line matches if it contains this text. */
    const char *advice; /* May be NULL. */
    const char *shape;  /* If this is given, the whole line must match it too. See base/pattern.h. */
};

extern const struct known_error known_errors[];
extern const size_t known_error_count;

/* Returns the first row that matches, or NULL. Accepts NULL. */
const struct known_error *known_errors_match(const char *line);
