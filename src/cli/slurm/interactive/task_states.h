/* task_states.h: which of a step's tasks have ended and how, in srun's words. No I/O. */
#pragma once

#include "base/ranges.h"

struct task_end {
    uint32_t exit_code, signal;
    bool out_of_memory;
};

struct task_failure {
    char *node;
    struct task_end end;
    struct ranges ranks;
};

/* A zeroed roll is empty. */
struct task_states {
    struct ranges exited, failed;
    struct task_end worst;
    VECTOR(struct task_failure) unreported;
};

/* As a shell has it: the exit code, or 128 and the signal. */
int task_end_status(struct task_end end);

void task_states_add(struct task_states *task_states, uint32_t rank, const char *node, struct task_end end);
/* The failures since the last call, with those that are alike on one line: "n1: tasks 0-2: Killed". */
string_vector task_states_take_failures(struct task_states *task_states, struct arena *arena);
/* A line for each state that some of that many tasks are in: "tasks 1-3: running". */
string_vector task_states_describe(const struct task_states *task_states, uint32_t tasks,
                                   struct arena *arena);
void task_states_free(struct task_states *task_states);
