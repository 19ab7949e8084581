#include "model/idle_gpus.h"

#include "base/duration.h"

RECORD_TYPE(idle_gpus, FIELD(idle_gpus, job), FIELD(idle_gpus, attempt), FIELD(idle_gpus, valid_ms));

int64_t idle_gpus_end_after_ms(int64_t idle_gpu_time_s)
{
    return 1250 * idle_gpu_time_s;
}

const char *idle_gpus_warning(struct arena *arena, const char *node, int64_t idle_gpu_time_s)
{
    return arena_printf(
        arena,
        "rota: warning: this job's GPUs on %s have been idle for %s; once that reaches %s, the job is ended "
        "if others wait for them",
        node, duration_text(idle_gpu_time_s).text,
        duration_text((int64_t)number_divide_up((uint64_t)idle_gpus_end_after_ms(idle_gpu_time_s), 1000))
            .text);
}
