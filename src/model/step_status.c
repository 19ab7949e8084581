#include "model/step_status.h"

void allocation_count_step_status(struct allocation *allocation, const struct outcome *outcome)
{
    allocation->worst_step_status =
        MAX(allocation->worst_step_status, outcome->exit_code << 8 | outcome->signal);
}

/* Ended steps are counted again if the caller has fetched them, since not every stored job has the figure. */
uint32_t job_worst_step_status(const struct job *job)
{
    if (!job->allocation)
        return 0;
    struct allocation allocation = *job->allocation;
    vector_each (step, &allocation.steps) {
        if (job_state_is_final(step->state))
            allocation_count_step_status(&allocation, &step->outcome);
    }
    return allocation.worst_step_status;
}
