/* step_watch.h: follows a step until it ends. It copies the step's streams, passes on the user's signals, and
 * reports how the tasks end. */
#pragma once

#include "cli/slurm/interactive/attended_job.h"
#include "cli/slurm/interactive/task_output.h"
#include "cli/slurm/interactive/task_states.h"
#include "cli/slurm/interactive/terminal.h"
#include "client/step_session.h"

/* What the command does when it gets SIGINT. */
enum interrupt_action {
    /* Prints the tasks' states. A second SIGINT within a second is passed on to the tasks. */
    INTERRUPT_REPORTS,
    INTERRUPT_PASSES,
    INTERRUPT_STOPS,
};

/* Where the output of a later part goes, in a step of several parts. */
struct part_outputs {
    uint32_t first_rank;
    struct task_output out, errors;
};

struct step_watch {
    struct attended_job *attended_job;
    /* If the ticket only attaches to the step, a signal ends this command and leaves the step running. */
    const struct step_ticket *ticket;
    int input_fd; /* Negative if the step gets no input. */
    struct task_output out, errors;
    /* The terminal is in raw mode while the step runs. It may be NULL. */
    const struct terminal *terminal;
    enum interrupt_action on_interrupt;
    /* The tasks print their own errors, so their failures are not reported again. */
    bool tasks_report_failures;
    bool was_stopped; /* Becomes true if the tasks were stopped, and did not end by themselves. */
    VECTOR(struct part_outputs) later_outputs; /* These are in the order of their ranks. */
    /* In a step of several parts, the controller's steps that are not known to have ended. The first that was
     * made comes first. */
    run_id_vector part_steps;
};

/* Each function returns the end of the task that had the highest status. If the step itself fails, the
 * function reports the failure and returns an end that stands for it. */
struct task_end step_watch_launch(struct step_watch *watch, const struct step_grant *grant,
                                  const struct step_launch *launch);
struct task_end step_watch_launch_parts(struct step_watch *watch, const struct step_parts *parts);
struct task_end step_watch_attach(struct step_watch *watch, const struct step_grant *grant);
