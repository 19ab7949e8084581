/* idleness.h: measures how long a run has done no work, and records the state in which it was stopped. */
#pragma once

#include "node/confine/meter.h"

/* A zeroed struct is ready for a run that has just started. */
struct idleness {
    int64_t worked_ms, checked_ms; /* When work was last seen, and when the counters below were taken. */
    struct work_counters {
        uint64_t cpu_us, read_bytes, write_bytes, gpu_ms;
    } counters;
    bool is_frozen;
    /* Stopping a run makes it work, so these keep what was true just before. */
    bool is_stopping, lost_python_output;
    uint64_t idle_ms;
    const char *waits;
};

/* Call this after a sample, at intervals of a second or more. */
void idleness_check(struct idleness *idleness, const struct meter *meter);
/* The time for which a run is frozen does not count as idleness. */
void idleness_note_freeze(struct idleness *idleness, bool is_frozen);
/* Call this before any signal is sent to the whole run. The arena must outlive the struct. */
void idleness_note_signal(struct idleness *idleness, const struct meter *meter, int signal, const char *node,
                          struct arena *arena);
/* Fills in the usage's `idle_ms`, `waits` and `lost_python_output`, for a run that goes on or has ended. */
void idleness_describe(const struct idleness *idleness, const struct meter *meter, const char *node,
                       struct arena *arena, struct usage *usage);
void idleness_finish(const struct idleness *idleness, const struct meter *meter, struct arena *arena,
                     struct usage *usage);
