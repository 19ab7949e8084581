/* step_launch.h: describes what a step's tasks run, and how. srun sends the launch straight to the nodes, so
 * the controller never sees it. */
#pragma once

#include "model/binding.h"
#include "model/job_spec.h"
#include "model/mpi_mode.h"

/* One line of a --multi-prog file. In the line's words, %t becomes the rank, and %o becomes the rank's
 * position in `ranks`. */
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

/* Rank 0 gets a terminal for all three streams, and all of its output arrives as STREAM_OUT. */
struct terminal_request {
    struct window_size size;
    struct bytes modes; /* A struct termios with the terminal's first settings. May be empty. */
};

struct step_launch {
    /* The program and its arguments. The program is looked for in the task's PATH. */
    string_vector words;
    VECTOR(struct task_program) programs; /* A rank that is named here runs its own program instead. */
    /* The nodes add the job's and the step's variables to this context, and take the owner's groups from the
     * job. */
    struct job_context context;
    /* An absolute path. On a node that lacks the folder, the tasks print a warning and start in /tmp. */
    const char *work_dir;
    /* With DISTRIBUTION_ARBITRARY, this gives each rank's node, as an index among the step's nodes. */
    u32_vector task_nodes;

    /* These are patterns, as in output_path.h, for files that each task opens on its own node. With NULL, the
     * stream goes through srun's session. If all tasks share one file, leave the path NULL and have srun open
     * the file. */
    const char *stdin_path, *stdout_path, *stderr_path;
    bool append;
    bool label_files; /* Lines in those files start with the rank. */
    /* Output is passed on as it comes. Otherwise, a step of several tasks passes it on in whole lines. */
    bool unbuffered;
    enum input_route input;
    uint32_t input_rank;
    const struct terminal_request *terminal;

    bool kill_on_bad_exit;
    uint32_t wait_s; /* How long the other tasks may outlast the first task to exit. 0 means for ever. */
    enum mpi_mode mpi;
    const char *cpu_bind, *memory_bind; /* These are as the user wrote them. */
    const char *gpu_bind; /* See gpu_binding.h. With NULL, every task sees all of the step's GPUs. */
    const char *task_prolog, *task_epilog;
    string_vector overrides; /* Each is a NAME=VALUE that wins even if the nodes set the same name. */
    /* The task gets the variables of the job's script in place of a step's. In a batch job, it also gets the
     * job's own context in place of `context`. */
    bool as_script;
    bool runs_helper; /* The program is one of rota's own, from the node's libexec. */
    enum cpu_distribution socket_distribution;
    enum cpu_distribution core_distribution;
    /* If several steps are launched together, the ranks and the nodes of each are numbered on from these. */
    uint32_t first_rank;
    uint32_t first_node;
};

extern const struct record_type task_program_type, window_size_type, terminal_request_type, step_launch_type;
