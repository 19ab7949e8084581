#include "model/idle_gpus.h"

RECORD_TYPE(idle_gpus, FIELD(idle_gpus, job), FIELD(idle_gpus, attempt), FIELD(idle_gpus, valid_ms));

int64_t idle_gpus_end_after_ms(int64_t idle_gpu_time_s)
{
    return 1250 * idle_gpu_time_s;
}
