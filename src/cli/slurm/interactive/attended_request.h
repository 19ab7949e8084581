/* attended_request.h: reads the options that salloc and srun share. Their jobs are called attended, because
 * the command waits for its job to start and stays connected until the job ends. */
#pragma once

#include "cli/common/command.h"
#include "cli/slurm/submit/job_request.h"

struct attended_request {
    struct job_request job;
    uint32_t timeout_s; /* The timeout of --immediate, or 0 to wait for ever. */
};

struct attended_options {
    struct option_table own;
    /* This prefix replaces SBATCH_ in the names of the shared options' variables. */
    const char *prefix;
    const char *command;
};

/* `target` must start with a struct attended_request. */
struct option_parser attended_request_parser(struct arena *arena, const struct attended_options *options,
                                             void *target);
/* Applies the environment variables and then the command line, and copies the parser's warnings to the spec.
 * If --uid was given, the process runs as that user from then on. */
bool attended_request_read(const struct invocation *cmd, struct option_parser *parser, struct error *err);
