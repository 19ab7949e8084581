/* job_request.h: holds a job as Slurm's options describe it, while the options are being read.
 *
 * The options come in three levels: directives, then environment variables, then the command line. Each level
 * overrides the levels before it. */
#pragma once

#include "cli/common/options.h"
#include "cli/slurm/submit/distribution.h"
#include "model/job.h"

/* What the options of the current level have said so far, where that affects how a later option of the same
 * level is read. */
struct option_level {
    const char *memory_option;
    uint32_t mail_events;
    const char *node_gpus_option; /* Either --gres or --gpus-per-node. */
};

/* The ways of asking for GPUs. Each may name a type. */
enum gpu_option {
    GPUS_IN_ALL,
    GPUS_PER_NODE,
    GPUS_PER_TASK,
    GPUS_BY_MEMORY,
};

struct job_request {
    struct submission submission;
    struct option_level level; /* The caller zeroes this member before each level. */
    string_vector variables;   /* NAME=VALUE entries for the job's steps to read. */

    const char *clusters, *user, *group;
    const char *export, *export_file, *propagate;
    bool get_user_env;
    struct task_distribution distribution;

    /* These members take effect in job_request_finish. */
    const char *node_file;
    uint32_t gpus_per_socket;
    bool use_min_nodes;
    /* The GPUs came from --gres, so a later --gres replaces them even if it names no GPUs. */
    bool gpus_from_gres;
    bool node_gpus_differ; /* --gres and --gpus-per-node gave different counts at one level. */
    const char *gpu_types[GPUS_BY_MEMORY + 1];
    bool declines_gpus; /* The last option about GPUs asked for none. */

    bool test_only, quiet, verbose, help, version;
};

/* sbatch, salloc and srun share these tables. The target of each must start with a struct job_request. */
extern const struct option_table job_options, resource_options, unsupported_job_options;

/* Works out whatever depends on several options. Call this function after all the options have been read. */
bool job_request_finish(struct arena *arena, struct job_request *request, struct error *err);
/* Appends the host names in the file, in order and with their repeats. NAME*3 stands for the name three
 * times. */
bool job_request_read_host_file(struct arena *arena, const char *path, string_vector *names,
                                struct error *err);
/* If *hosts contains a slash, it is a path, and is replaced by the host list in that file. Otherwise *hosts
 * is left unchanged. */
bool job_request_read_hosts(struct arena *arena, const char **hosts, struct error *err);

/* The remaining functions are for the `apply` functions of option tables. */

/* Puts Slurm's words for a bad value in front of the error's text, and returns false. */
bool job_option_invalid(const struct option_call *call, struct error *err);
/* Fills the error with Slurm's words for a bad value and with what the value should have been. Returns
 * false. */
bool job_option_expected(const struct option_call *call, const char *expected, struct error *err);
bool job_option_read_open_mode(const struct option_call *call, enum open_mode *mode, struct error *err);
/* Passes the option's value to the job's steps, in a variable that is named after the option. For example,
 * --gpu-bind sets SLURM_GPU_BIND. */
bool job_option_pass_on(const struct option_call *call, struct error *err);
