/* attended_request.h: the options of salloc and srun, which wait for their job and then stay with it. */
#pragma once

#include "cli/common/command.h"
#include "cli/slurm/submit/job_request.h"

struct attended_request {
    struct job_request job;
    uint32_t timeout_s; /* --immediate. 0: wait for ever. */
};

/* A variable that stands for an option of the shared tables. */
struct option_variable {
    const char *variable, *option;
};

struct attended_options {
    struct option_table own;
    const char *prefix; /* Takes the place of SBATCH_ in the names of the shared options' variables. */
    const struct option_variable *variables;
    size_t variable_count;
};

/* `target` starts with a struct attended_request. */
struct option_parser attended_request_parser(struct arena *arena, const struct attended_options *options,
                                             void *target);
/* Applies the variables and then the command line. The parser's warnings are moved to the spec.
 * With --uid, the process is that user's from then on. */
bool attended_request_read(const struct invocation *cmd, const struct attended_options *options,
                           struct option_parser *parser, struct error *err);
