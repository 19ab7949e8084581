/* job_states.h: parses the lists of job states that squeue, sacct and scancel take. */
#pragma once

#include "model/job.h"

#define JOB_STATES_ALL (JOB_STATE_BIT(JOB_STATE_COUNT) - 1)
#define JOB_STATES_LIVE (JOB_STATE_BIT(JOB_COMPLETED) - 1)
/* This bit stands for the states that Slurm has and rota does not. It matches no job, but keeps the set from
 * being empty, which would mean "any state". */
#define JOB_STATES_UNUSED (1U << 31)

/* Adds the states of a comma-separated list to *states. Each item is a name or a code, in upper or lower
 * case. "all" adds every state. */
bool job_states_parse(const char *list, uint32_t *states, struct error *err);
