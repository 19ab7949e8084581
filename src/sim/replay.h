/* replay.h: plays a workload through the same core that the controller runs, with a fake clock and fake
 * nodes. */
#pragma once

#include "model/config/config.h"
#include "sim/workload.h"

struct replay_result {
    uint64_t cpus, nodes;
    size_t refused, preemptions;
    struct error first_refusal;
};

/* The replay calls this from time to time, with the number of jobs that are done. */
typedef void replay_progress(size_t done, size_t total);

/* Replays the workload, and sets each job's `replayed`. Takes `config`. `progress` may be NULL. */
bool replay_run(struct workload *workload, struct config *config, replay_progress *progress,
                struct replay_result *result, struct error *err);
