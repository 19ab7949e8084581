/* batch_options.h: the options that only a job with a script has. */
#pragma once

#include "cli/slurm/submit/job_request.h"

struct batch_request {
    struct job_request job; /* First, since the shared tables take this for their target. */
    const char *wrap;
    bool parsable, wait, ignore_pbs;
    bool has_retries;
};

/* A parser of all of sbatch's options, which stops at the script's name. */
struct option_parser batch_options_parser(struct arena *arena, struct batch_request *request);
/* As job_request_finish, with the defaults that only a job with a script has. */
bool batch_options_finish(struct arena *arena, struct batch_request *request, struct error *err);
