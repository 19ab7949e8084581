/* job_request.h: a job as Slurm's options describe it, while they are being read.
 *
 * Options come in levels: directives, then variables, then the command line. Each overrides the last. */
#pragma once

#include "cli/common/options.h"
#include "model/job.h"

/* What the options of one level have said, where that affects how the next one of that level is read. */
struct option_level {
    const char *memory_option;
    uint32_t mail_events;
};

struct job_request {
    struct submission submission;
    struct option_level level; /* Zero it before each level. */
    string_vector variables;   /* NAME=VALUE, for the job's steps to read. */

    const char *clusters, *user, *group;
    const char *export, *export_file, *propagate;
    bool get_user_env;
    bool has_distribution;
    enum distribution distribution;
    uint32_t plane_size;

    /* These take effect in job_request_finish. */
    const char *node_file;
    uint32_t gpus_per_socket;
    bool use_min_nodes;
    bool gpus_from_gres; /* A later --gres replaces them, even if it names no GPUs. */

    bool test_only, quiet, verbose, help, version;
};

/* The tables that sbatch, salloc and srun share. Their target starts with a struct job_request. */
extern const struct option_table job_options, resource_options, unsupported_job_options;

/* Settles what depends on several options, once all are read. */
bool job_request_finish(struct arena *arena, struct job_request *request, struct error *err);
/* Appends the file's names in order, with repeats. NAME*3 stands for three. */
bool job_request_read_host_file(struct arena *arena, const char *path, string_vector *names,
                                struct error *err);
/* A host list as it is, or if it has a slash, the names in that file. */
bool job_request_read_hosts(struct arena *arena, const char **hosts, struct error *err);

/* For the tables' own functions. */

/* Puts Slurm's words for a bad value before the error's sentence, and gives false. */
bool job_option_invalid(const struct option_call *call, struct error *err);
/* The same, where all there is to say is what the value should have been. */
bool job_option_expected(const struct option_call *call, const char *expected, struct error *err);
bool job_option_read_open_mode(const struct option_call *call, enum open_mode *mode, struct error *err);
/* Gives the value to the job's steps, in the variable named after the option: --gpu-bind in SLURM_GPU_BIND.
 */
bool job_option_pass_on(const struct option_call *call, struct error *err);
