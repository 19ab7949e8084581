/* dependency.h: describes the other jobs that a job waits for. */
#pragma once

#include "base/error.h"
#include "base/record.h"

enum condition_kind {
    CONDITION_AFTER = 0, /* The other job has started, or was cancelled. */
    CONDITION_AFTER_ANY = 1,
    CONDITION_AFTER_OK = 2,
    CONDITION_AFTER_NOT_OK = 3,
    CONDITION_AFTER_CORR = 4, /* The other array's task with the same index has succeeded. */
    CONDITION_SINGLETON = 5,  /* The owner's earlier jobs of the same name have ended. */
};

enum verdict {
    VERDICT_OPEN = 0,
    VERDICT_MET = 1,
    VERDICT_FAILED = 2,
};

struct condition {
    enum condition_kind kind;
    uint64_t job; /* An array's id stands for all of its tasks, unless `task` picks one. */
    struct maybe task;
    uint32_t delay_s;
    enum verdict verdict;
    int64_t met_at_ms; /* If the condition has a delay, this is when the delay runs out. */
    bool on_array;     /* `job` turned out to be an array. */
    /* The condition is met even where it would have failed, as with Grid Engine's -hold_jid_ad. */
    bool any_outcome;
};

struct dependency {
    bool any; /* One condition is enough. */
    VECTOR(struct condition) conditions;
};

extern const struct record_type condition_type, dependency_type;

/* Reads "afterok:1:2_3,singleton" or "after:4+10?afterany:5". Empty text and "0" give no conditions. */
bool dependency_parse(struct arena *arena, const char *text, struct dependency *dependency,
                      struct error *err);
/* Formats the conditions that are not met, as squeue does: each ends in "(unfulfilled)" or "(failed)". */
void dependency_format_remaining(const struct dependency *dependency, struct buffer *out);
/* Formats all the conditions as they were asked for. */
void dependency_format(const struct dependency *dependency, struct buffer *out);
