/* step_watch.h: staying with a step to its end: its streams, the user's signals, and news of its tasks. */
#pragma once

#include "cli/slurm/interactive/held_job.h"
#include "cli/slurm/interactive/task_output.h"
#include "cli/slurm/interactive/task_states.h"
#include "cli/slurm/interactive/terminal.h"
#include "client/step_session.h"

/* What SIGINT does. */
enum interrupt_action {
    INTERRUPT_REPORTS, /* Says how the tasks are. A second within a second is passed on. */
    INTERRUPT_PASSES,
    INTERRUPT_STOPS,
};

struct step_watch {
    struct held_job *held_job;
    const struct step_ticket
        *ticket;  /* One that only attaches leaves the step running when it is signalled. */
    int input_fd; /* Negative: none. */
    struct task_output out, errors;
    const struct terminal *terminal; /* Is made raw meanwhile. May be NULL. */
    enum interrupt_action on_interrupt;
    bool tasks_speak; /* They explain their own failures. */
    bool was_stopped; /* Is set if the tasks were not left to end by themselves. */
};

/* Each returns how the worst task ended, or what stands for that after a failure, which it has reported. */
struct task_end step_watch_launch(struct step_watch *watch, const struct step_grant *grant,
                                  const struct step_launch *launch);
struct task_end step_watch_attach(struct step_watch *watch, const struct step_grant *grant);
