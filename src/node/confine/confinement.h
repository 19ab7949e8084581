/* confinement.h: the state and the functions that are shared by the files which implement confine.h. */
#pragma once

#include "node/confine/confine.h"
#include "node/confine/cores.h"
#include "node/confine/idleness.h"
#include "node/confine/oom.h"

struct confinement {
    struct arena arena;
    const struct spool *spool;
    struct run_id run;
    const struct confine_plan *plan;
    struct shared_state *shared;
    struct cgroup group;
    struct confine_spares *spares;
    bool has_outsiders; /* Processes that are not the shepherd's descendants may join the run. */
    bool hides_gpus;    /* The run cannot open the GPUs that are not the job's. */

    /* The CPUs and GPUs of the run, which is the job or one step. */
    cpu_unit_vector cpus;
    u32_vector gpus;
    struct confine_step step;
    bool dies_whole; /* With --oom-kill-step, one kill for memory ends the whole step. */

    struct meter meter;
    struct gpu_meter gpu_meter;
    struct oom_watch oom;
    struct idleness idleness;
    uint64_t reported_bytes; /* The memory use that was last reported to the agent. */
    bool owes_report;
    int64_t job_start_ms, sample_at_ms, point_at_ms;
    struct thread_set before_loan; /* The job's previous threads. Valid while `is_rebinding` is set. */
    bool is_rebinding;
    struct maybe freeze_by_ms; /* Set while the processes are stopping, before the cgroup is frozen. */

    /* These descriptors are opened at the first sample, or at `watch_at_ms`. The shortest runs end before
     * either. */
    struct maybe watch_at_ms;
    int poll_fd, listen_fd, alarm_fd;
    const char *socket_path;
};

/* In sampling.c. */
void sampling_open(struct confinement *confinement);
void sampling_start_clock(struct confinement *confinement);
/* Brings the next sample forward. */
void sampling_schedule_soon(struct confinement *confinement, int64_t now_ms);
void sampling_sample(struct confinement *confinement);
void sampling_look_for_kills(struct confinement *confinement);
void sampling_finish(struct confinement *confinement, struct arena *arena, struct usage *usage,
                     const struct usage_series **series);

/* In memory_limit.c. All of these functions but the first do nothing for a job that has reserved memory. */
void memory_limit_open(struct confinement *confinement);
void memory_limit_enter(const struct confinement *confinement); /* Call this in a new child. */
void memory_limit_update(struct confinement *job, const struct confine_update *update);
void memory_limit_apply(struct confinement *confinement); /* Call this after a sample. */
/* Returns the limit that the run must not pass before the next sample, or 0. */
uint64_t memory_limit_watched_bytes(const struct confinement *confinement, bool grew);

/* In binding.c. */
void binding_open_job(struct confinement *job);
void binding_take_cpus(struct confinement *step);
void binding_return_cpus(struct confinement *step);
void binding_enter(const struct confinement *confinement); /* Call this in a new child. */
/* Call this function after a change to the job's CPUs or to its loan. */
void binding_revise(struct confinement *job, const u32_vector *loan);
/* Moves the job's threads from the CPUs in `before_loan` to the CPUs that the job has now. */
void binding_move_threads(struct confinement *job);

/* In gpus.c. */
u64_vector gpus_denied_files(struct arena *arena, const struct confine_plan *plan);

/* In snapshot.c. Describes the processes and CPUs in the latest process tree. */
void snapshot_describe(const struct confinement *confinement, struct arena *arena,
                       struct usage_snapshot *snapshot);
