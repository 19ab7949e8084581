#include "model/qsub_spec.h"

#include <signal.h>

RECORD_TYPE(qsub_spec, FIELD(qsub_spec, dialect), FIELD(qsub_spec, shell), FIELD(qsub_spec, resources),
            FIELD(qsub_spec, soft_resources), FIELD(qsub_spec, queues), FIELD(qsub_spec, stdin_path),
            FIELD(qsub_spec, stdout_path), FIELD(qsub_spec, stderr_path), FIELD(qsub_spec, join),
            FIELD(qsub_spec, account), FIELD(qsub_spec, project), FIELD(qsub_spec, predecessors),
            FIELD(qsub_spec, first_task), FIELD(qsub_spec, last_task), FIELD(qsub_spec, task_step),
            FIELD(qsub_spec, priority), FIELD(qsub_spec, chose_work_dir),
            FIELD(qsub_spec, parallel_environment), FIELD(qsub_spec, slot_range),
            FIELD(qsub_spec, array_predecessors), FIELD(qsub_spec, context), FIELD(qsub_spec, notify),
            FIELD(qsub_spec, server), FIELD(qsub_spec, ranks_per_task), FIELD(qsub_spec, torque_array));

enum dialect qsub_dialect(const struct qsub_spec *qsub)
{
    return qsub ? qsub->dialect : DIALECT_SLURM;
}

int qsub_stop_signal(const struct qsub_spec *qsub)
{
    if (qsub_dialect(qsub) != DIALECT_GRID_ENGINE)
        return SIGTERM;
    return qsub->notify ? SIGUSR2 : SIGKILL;
}

struct short_text qsub_architecture(const char *machine)
{
    if (text_equal(machine, "x86_64"))
        machine = "amd64";
    else if (text_equal(machine, "aarch64"))
        machine = "arm64";
    return short_text_printf("lx-%s", text_or(machine, "unknown"));
}
