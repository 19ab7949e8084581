/* qsub_spec.h: holds the parts of a job that only Grid Engine or PBS set or show. Their meaning has already
 * been translated into the job's spec. Most members keep the user's own spelling, for qstat to show and for
 * qalter to start from. */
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
    const char *shell; /* The value of -S. With NULL, the script's first line chooses the shell. */
    string_vector resources, soft_resources; /* Each is a NAME=VALUE from -l. */
    const char *queues;                      /* The queues from -q, separated by commas. */
    const char *stdin_path, *stdout_path, *stderr_path;
    /* "oe" sends errors to the output file, "eo" sends output to the error file, and NULL keeps them
     * apart. */
    const char *join;
    const char *account, *project;
    const char *predecessors; /* The value of -hold_jid or -W depend. */
    /* `task_step` is 0 for a job that is not an array. */
    uint32_t first_task, last_task, task_step;
    int32_t priority;
    bool chose_work_dir; /* The user chose a working folder. Otherwise the job starts in the home folder. */

    /* These members are for Grid Engine. */
    const char *parallel_environment, *slot_range;
    const char *array_predecessors;
    string_vector context; /* Each is a NAME=VALUE from -ac. */
    bool notify;           /* The job is warned with SIGUSR2 before it is killed. */

    /* These members are for PBS. */
    const char *server;      /* The server name that ends the job's id. */
    uint32_t ranks_per_task; /* How many lines of the node file each of the job's tasks gets. */
    bool torque_array;       /* The array tasks' file names end in "-INDEX" rather than ".INDEX". */
};

extern const struct record_type qsub_spec_type;

/* Returns DIALECT_SLURM for NULL, which is what a job from sbatch has. */
enum dialect qsub_dialect(const struct qsub_spec *qsub);
/* Returns the first signal that a job gets when it is stopped. */
int qsub_stop_signal(const struct qsub_spec *qsub);
/* Returns Grid Engine's name for a machine type from uname, such as "lx-amd64" for "x86_64". */
struct short_text qsub_architecture(const char *machine);
