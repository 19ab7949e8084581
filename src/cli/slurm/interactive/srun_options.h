/* srun_options.h: what srun's options and variables ask for. */
#pragma once

#include "cli/slurm/interactive/attended_request.h"
#include "model/step_launch.h"

#include <signal.h>

struct srun_request {
    struct attended_request shared;
    struct step_launch launch; /* What the options say of it. */
    const char *job_id;
    struct maybe relative;
    bool exact, overlap, external_launcher;

    const char *input, *output, *error;
    enum open_mode open_mode;
    bool label;
    struct maybe terminal_fd; /* --pty */

    bool multi_prog, preserve_env, list_mpi;
    const char *broadcast_path; /* --bcast. Empty: wherever suits. */
    const char *prolog, *epilog;
    bool disable_status, quit_on_interrupt;
    sigset_t ignored_signals;
};

extern const struct attended_options srun_options;
