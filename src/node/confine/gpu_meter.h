/* gpu_meter.h: measures a run's use of its GPUs from the agent's readings, and kills a job that passes its
 * share of a GPU's memory. A job's figures include those of its steps. */
#pragma once

#include "node/confine/gpu_owners.h"

#include <stdatomic.h>

enum {
    GPU_METER_SHARED_BYTES = 64 << 10
};

/* What the job's shepherd writes for the shepherds of its steps. */
struct gpu_meter_shared {
    _Atomic uint32_t version; /* The version is odd while the readings are being written. */
    _Atomic size_t size;
    char readings[GPU_METER_SHARED_BYTES]; /* The body of a MSG_CONFINE_UPDATE. */
    _Atomic uint32_t kills;                /* How often the job has been killed for passing its share. */
    struct gpu_shortage shortage;
    _Atomic uint32_t idle_warnings; /* How often IdleGpuTime has warned the job. */
    _Atomic uint64_t idle_warning_ms;
};

struct gpu_meter {
    VECTOR(struct gpu_tally) tallies; /* There is one for each of the run's GPUs that the agent found. */
    struct gpu_owners owners;
    struct maybe poll_at_ms;       /* When a step next looks at what its job's shepherd has written. */
    uint32_t kills, idle_warnings; /* The shared counts, as far as this run has acted on them. */
};

struct confinement;

/* Starts the measurements afresh. */
void gpu_meter_start(struct confinement *confinement, int64_t now_ms);
void gpu_meter_take_readings(struct confinement *job, const gpu_reading_vector *readings);
/* A step calls this function at `poll_at_ms`. */
void gpu_meter_poll(struct confinement *step, int64_t now_ms);
/* Brings the GPU figures of the run's meter up to date. */
void gpu_meter_settle(struct confinement *confinement, int64_t now_ms);
/* Returns the use of each of a job's GPUs, or nothing for a step. */
gpu_use_vector gpu_meter_list_use(const struct confinement *confinement, struct arena *arena, int64_t now_ms);
void gpu_meter_describe(const struct confinement *confinement, struct arena *arena,
                        struct usage_snapshot *snapshot);
void gpu_meter_free(struct gpu_meter *meter);
