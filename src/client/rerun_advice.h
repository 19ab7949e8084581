/* rerun_advice.h: words the `rota rerun` command that follows the advice of a job's findings. */
#pragma once

#include "client/diagnosis.h"

struct rerun_advice {
    const char *job; /* The job or the tasks, as in "12" or "12_[3,6]". NULL if no command is advised. */
    bool only_failed;
    string_vector options; /* The options of sbatch. */
};

/* Returns the command for the group's own jobs. */
struct rerun_advice rerun_advice_for_group(struct arena *arena, const struct explanation_group *group);
/* Returns the one command for all that the groups say has failed, if there is such a command. */
struct rerun_advice rerun_advice_for_all(struct arena *arena, const explanation_group_vector *groups);
/* Returns the command as it is typed in a shell. */
const char *rerun_advice_command(struct arena *arena, const struct rerun_advice *advice);
