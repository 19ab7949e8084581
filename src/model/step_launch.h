/* step_launch.h: what a step's tasks run, and how. It goes from srun to the nodes, past the controller. */
#pragma once

#include "model/job_spec.h"
#include "model/mpi_mode.h"

/* A line of --multi-prog. In its words, %t becomes the rank and %o the rank's place in `ranks`. */
struct task_program {
    u32_vector ranks;
    string_vector words;
};

enum input_route {
    INPUT_TO_ALL = 0,
    INPUT_TO_NONE = 1,
    INPUT_TO_RANK = 2,
};

struct window_size {
    uint32_t rows, columns;
};

/* Rank 0 gets a terminal for all three streams, and its output comes as STREAM_OUT. */
struct terminal_request {
    struct window_size size;
    struct bytes modes; /* A struct termios to start from. Optional. */
};

struct step_launch {
    string_vector words;                  /* The program, looked for in the task's PATH, and its arguments. */
    VECTOR(struct task_program) programs; /* A rank that is named here runs this instead. */
    /* The nodes add the job's and the step's variables. They take the owner's groups from the job. */
    struct job_context context;
    const char *work_dir;  /* Absolute. On a node that lacks it, tasks say so and start in /tmp. */
    u32_vector task_nodes; /* For DISTRIBUTION_ARBITRARY: each rank's index among the step's nodes. */

    /* Patterns, as in output_path.h, that each task opens on its own node. NULL: the stream goes through
     * the session. For one file that all tasks share, leave it NULL and have srun open the file. */
    const char *stdin_path, *stdout_path, *stderr_path;
    bool append;
    bool label_files; /* Lines in those files start with the rank. */
    bool unbuffered;  /* Pass output on as it comes. Otherwise, with several tasks, in whole lines. */
    enum input_route input;
    uint32_t input_rank;
    const struct terminal_request *terminal;

    bool kill_on_bad_exit;
    uint32_t wait_s; /* How long the other tasks may outlast the first to exit. 0: for ever. */
    enum mpi_mode mpi;
    const char *cpu_bind, *memory_bind, *gpu_bind; /* As the user wrote them. */
    const char *task_prolog, *task_epilog;
    string_vector overrides; /* NAME=VALUE. These stand even where the nodes set the same name. */
};

extern const struct record_type task_program_type, window_size_type, terminal_request_type, step_launch_type;
