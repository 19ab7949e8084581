/* gpu_survey.h: decides which figures of which GPUs to read, so that watching them costs little.
 *
 * A GPU's processes and their memory are cheap to read, and a share is enforced by them, so every round reads
 * them. The other figures cost ten times as much. They share a budget, and the most overdue is read first.
 * The driver averages most of them between two calls, so reading them seldom loses detail but no work. */
#pragma once

#include "node/confine/gpu_sensors.h"

/* Fill in the first member, and leave the rest zeroed. */
struct gpu_survey {
    const struct gpu_sensors *(*sensors_of)(const struct gpu_device *gpu);
    VECTOR(struct surveyed_gpu) gpus;
    int64_t round_ms;  /* When the previous round was made. */
    int64_t budget_us; /* The CPU time that may be spent now. */
};

/* Makes one round over the devices, which must have numbers. A GPU that does not answer is left out. */
gpu_reading_vector gpu_survey_round(struct gpu_survey *survey, const gpu_device_vector *devices,
                                    int64_t now_ms, struct arena *arena);
void gpu_survey_free(struct gpu_survey *survey);
