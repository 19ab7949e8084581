/* task_states.h: records which of a step's tasks have ended and how, and describes them in srun's words. This
 * file does no I/O. */
#pragma once

#include "base/ranges.h"

struct task_end {
    uint32_t exit_code, signal;
    bool out_of_memory;
};

/* The tasks that ended alike on one node. */
struct task_group {
    char *node;
    struct task_end end;
    struct ranges ranks;
};

typedef VECTOR(struct task_group) task_group_vector;

/* A zeroed struct means that no task has ended. */
struct task_states {
    struct ranges exited, failed;
    struct task_end worst;
    task_group_vector unreported; /* These are failures. */
    bool lists_successes;
    task_group_vector unreported_successes;
};

/* Returns the status as a shell would: the exit code, or 128 plus the signal's number. */
int task_end_status(struct task_end end);

/* Returns the ranks as srun lists them, as in "0,2-4". */
const char *task_ranks_text(struct arena *arena, const struct ranges *ranks);

void task_states_add(struct task_states *task_states, uint32_t rank, const char *node, struct task_end end);
/* Returns lines that describe the failures since the last call. Tasks that failed alike on one node share a
 * line, as in "n1: tasks 0-2: Killed". */
string_vector task_states_take_failures(struct task_states *task_states, struct arena *arena);
/* Does the same for the tasks that succeeded while `lists_successes` was set: "n1: task 3: Completed". */
string_vector task_states_take_successes(struct task_states *task_states, struct arena *arena);
/* Returns a line for each state that has any tasks, as in "tasks 1-3: running". `tasks` is the number of
 * tasks in the step. */
string_vector task_states_describe(const struct task_states *task_states, uint32_t tasks,
                                   struct arena *arena);
void task_states_free(struct task_states *task_states);
