/* qsub_spec.h: what only Grid Engine or PBS set or show of a job. Its meaning is already in the job's spec,
 * so most of this is kept as it was written, for qstat to show and qalter to start from. */
#pragma once

#include "base/record.h"
#include "base/text.h"

enum dialect {
    DIALECT_SLURM = 0,
    DIALECT_GRID_ENGINE = 1,
    DIALECT_PBS = 2,
};

struct qsub_spec {
    enum dialect dialect;
    const char *shell;                       /* -S. NULL leaves it to the script's first line. */
    string_vector resources, soft_resources; /* -l, each NAME=VALUE. */
    const char *queues;                      /* -q, with commas. */
    const char *stdin_path, *stdout_path, *stderr_path;
    const char *join; /* "oe": errors go to the output's file. "eo": the reverse. NULL: apart. */
    const char *account, *project;
    const char *predecessors;                  /* -hold_jid, or -W depend. */
    uint32_t first_task, last_task, task_step; /* The step is 0 for a job that is no array. */
    int32_t priority;
    bool chose_work_dir; /* Rather than start in the home directory. */

    /* Grid Engine's. */
    const char *parallel_environment, *slot_range;
    const char *array_predecessors;
    string_vector context; /* -ac, each NAME=VALUE. */
    bool notify;           /* Warn with SIGUSR2 before a kill. */

    /* PBS's. */
    const char *server;      /* What the job's id ends in. */
    uint32_t ranks_per_task; /* Lines of the node file for each of the job's tasks. */
    bool torque_array;       /* Its tasks' files end in "-INDEX", not ".INDEX". */
};

extern const struct record_type qsub_spec_type;

/* NULL, which is what a job from sbatch has, gives DIALECT_SLURM. */
enum dialect qsub_dialect(const struct qsub_spec *qsub);
/* The signal that a job gets first when it is stopped. */
int qsub_stop_signal(const struct qsub_spec *qsub);
/* Grid Engine's name for what uname calls the machine: "lx-amd64" for "x86_64". */
struct short_text qsub_architecture(const char *machine);
