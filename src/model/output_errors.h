/* output_errors.h: picks out of a job's errors the lines that say what went wrong. */
#pragma once

#include "base/record.h"
#include "model/known_errors.h"

#define MAX_QUOTED_LINES 8U

/* What is known about the run that wrote the errors. A zeroed search is for a failed run of one task. */
struct error_search {
    struct maybe rank;         /* The first of several ranks to fail. */
    bool has_succeeded;        /* The run exited with 0, so only a traceback counts as a cause. */
    const char *script_folder; /* The folder of the script's copy on the node. May be NULL. */
};

/* Any of the lines may be NULL. Colours are taken out of them, but other control characters are not. */
struct output_errors {
    const char *cause;     /* The line that best explains why the run failed. */
    string_vector context; /* The cause, among the lines that its rank wrote around it. */
    bool cause_is_old;     /* The run wrote much after that line, so it may have recovered. */
    /* The first command or environment that the shell did not find, unless that line is the cause. */
    const char *setup;
    const char *last_line; /* The last line that is the program's own. */
    /* These say that the line is about a file or a module which was sought beside the script's copy. */
    bool cause_is_beside_script, setup_is_beside_script;
    /* The run wrote enough after the cause that something else may have ended it. */
    bool cause_is_doubtful;
    const char *path; /* The file that holds these lines, unless it is the error file. */
};

extern const struct record_type output_errors_type;

struct output_errors output_errors_find(struct arena *arena, struct bytes text, struct error_search search);
/* Returns whether the cause is a known error of this kind, and is not old. */
bool output_errors_are(const struct output_errors *errors, enum known_error_kind kind);
/* Returns the last lines that are not blank, as a terminal would show them. */
string_vector output_errors_last_lines(struct arena *arena, struct bytes text, size_t count);
