/* batch_options.h: defines the options that only sbatch has. */
#pragma once

#include "cli/slurm/submit/job_request.h"

struct batch_request {
    /* This member must come first, because the shared tables use the struct as a job_request. */
    struct job_request job;
    const char *wrap;
    const char *each; /* The path from --each. */
    bool parsable, wait, ignore_pbs;
    bool has_retries;
};

/* Returns a parser for all of sbatch's options. The parser stops at the script's name. */
struct option_parser batch_options_parser(struct arena *arena, struct batch_request *request);
/* Applies the defaults that only a batch job has, and then calls job_request_finish. */
bool batch_options_finish(struct arena *arena, struct batch_request *request, struct error *err);
