/* srun_options.h: defines srun's options and environment variables, and the struct that they fill. */
#pragma once

#include "cli/slurm/interactive/attended_request.h"
#include "model/step_launch.h"

#include <signal.h>

struct srun_request {
    struct attended_request shared;
    struct step_launch launch; /* Only the members that options set are filled. */
    const char *job_id, *het_groups;
    struct maybe relative;
    bool exact, overlap, external_launcher;

    const char *input, *output, *error;
    enum open_mode open_mode;
    bool label;
    struct maybe terminal_fd; /* The descriptor of --pty. */

    bool multi_prog, preserve_env, list_mpi;
    const char *broadcast_path; /* The path of --bcast. An empty path lets srun choose the name. */
    const char *prolog, *epilog;
    bool disable_status, quit_on_interrupt;
    sigset_t ignored_signals;
};

extern const struct attended_options srun_options;
