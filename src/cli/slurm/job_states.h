/* job_states.h: lists of job states, as squeue, sacct and scancel take them. */
#pragma once

#include "model/job.h"

#define JOB_STATES_ALL (JOB_STATE_BIT(JOB_STATE_COUNT) - 1)
#define JOB_STATES_LIVE (JOB_STATE_BIT(JOB_COMPLETED) - 1)
/* Stands for Slurm's states that no job of rota's is ever in. It keeps the set from meaning "any". */
#define JOB_STATES_UNUSED (1U << 31)

/* Adds each name or code of a comma-separated list, in any case, to *states. "all" adds every state. */
bool job_states_parse(const char *list, uint32_t *states, struct error *err);
