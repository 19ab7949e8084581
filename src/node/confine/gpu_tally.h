/* gpu_tally.h: credits a run with its own part of one GPU's readings. No I/O. */
#pragma once

#include "wire/confine_messages.h"

/* A sighting is a reading with its processes sorted by whose they are. */
struct gpu_sighting {
    const struct gpu_reading *reading;
    uint32_t own_processes, other_processes;
    /* The driver named a process that does not exist here, as it does inside a pid namespace. */
    bool has_hidden;
    bool has_busy_mps_server; /* An MPS server outside the run is working, for clients that are not known. */
    uint64_t own_bytes, other_bytes;
    uint32_t own_percent, other_percent;
    struct maybe rank;
    struct gpu_holder holder;
};

struct gpu_tally {
    struct gpu_use use;
    struct gpu_load load; /* The latest figures, which are taken to hold until the next are measured. */
    int64_t start_ms;
    int64_t listed_ms, busy_ms, activity_ms; /* When the figures that were last counted were measured. */
    int64_t seen_ms;                         /* When the run's processes last held memory on the GPU. */
    int64_t credited_ms;                     /* Activity and energy have been counted up to this time. */
    int64_t idle_since_ms;  /* The run has certainly done no work on the GPU from then until `busy_ms`. */
    uint64_t fullest_bytes; /* What all processes held at `fullest_ms`, when `use.holder` was noted. */
    int64_t fullest_ms;
    bool was_used, was_used_by_others; /* These cover the time since `activity_ms`. */
};

/* `use` names the GPU, and has no amounts yet. */
struct gpu_tally gpu_tally_start(struct gpu_use use, int64_t now_ms);
void gpu_tally_count(struct gpu_tally *tally, const struct gpu_sighting *sighting);
/* Returns the use up to now. The latest figures are extended only for as long as they can be trusted. */
struct gpu_use gpu_tally_total(const struct gpu_tally *tally, int64_t now_ms);
