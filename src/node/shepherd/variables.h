/* variables.h: the environment that a batch script starts with. No I/O. */
#pragma once

#include "node/shepherd/environment.h"
#include "wire/agent_messages.h"

struct variable_facts {
    const struct launch *launch; /* With a spec, and a share for this node. */
    const struct job_context *context;
    const struct agent_welcome *cluster;
    string_vector login; /* What the owner's login sets, if the context asks for that. */
    const char *user, *host_name;
    const char *cluster_dir, *commands_folder;
    const char *run_mark;
    uint32_t script_pid;
};

/* As execve takes it. */
const char **variables_for_script(struct arena *arena, const struct variable_facts *facts);
/* The part that is Slurm's dialect. */
void variables_add_slurm(struct environment *environment, const struct variable_facts *facts);
/* The devices of a share, as "0,2". */
const char *variables_gpu_list(struct arena *arena, const struct share *share);
