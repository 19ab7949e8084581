/* environment.h: builds the environment that a batch script or a task starts with. This module does no
 * I/O. */
#pragma once

#include "model/slurm_variables.h"
#include "wire/agent_messages.h"

struct environment_facts {
    const struct launch *launch; /* The launch must have a spec, and a node allocation for this node. */
    const struct job_context *context;
    const struct agent_welcome *cluster;
    string_vector login; /* The variables that the owner's login sets, if the context asks for a login. */
    const char *user, *host_name;
    const char *cluster_dir, *commands_folder;
    const char *run_mark;
    uint32_t script_pid;
    const char *machine; /* The architecture, as uname gives it. */
    const char *script_path, *scratch_folder, *host_file;
    /* The job may have changed size since its launch. If this is NULL, the launch's allocation is described.
     */
    const struct allocation *allocation;
};

struct variables environment_for_script(struct arena *arena, const struct environment_facts *facts);
struct variables environment_for_task(struct arena *arena, const struct environment_facts *facts,
                                      const struct task_description *task);
/* Adds the variables of Grid Engine or PBS. */
void environment_add_qsub(struct variables *environment, const struct environment_facts *facts);
