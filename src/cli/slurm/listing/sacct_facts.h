/* sacct_facts.h: what only accounting says about a job or a step. */
#pragma once

#include "cli/slurm/listing/job_facts.h"

fact sacct_raw_id, sacct_state, sacct_exit_status, sacct_start, sacct_end, sacct_limit_minutes;
fact sacct_worst_step_status;
fact sacct_elapsed_s, sacct_cpu_time, sacct_cpu_time_s;
fact sacct_wait, sacct_cpu_wait, sacct_cpu_wait_s; /* From eligible to started. */
fact sacct_nodes, sacct_allocated_nodes, sacct_requested_nodes, sacct_requested_cpus;
fact sacct_requested_memory, sacct_requested_tres, sacct_allocated_tres;

/* Whether the exit status is the row's own: Slurm puts the signal that stopped a job on its steps alone. */
bool sacct_has_exit_status(const struct row *row);
