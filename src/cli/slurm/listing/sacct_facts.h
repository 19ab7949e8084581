/* sacct_facts.h: what only accounting says about a job or a step. */
#pragma once

#include "cli/slurm/listing/job_facts.h"

fact account_raw_id, account_state, account_exit_status, account_start, account_end, account_limit_minutes;
fact account_worst_step_status;
fact account_elapsed_s, account_cpu_time, account_cpu_time_s;
fact account_wait, account_cpu_wait, account_cpu_wait_s; /* From eligible to started. */
fact account_nodes, account_allocated_nodes, account_requested_nodes, account_requested_cpus;
fact account_requested_memory, account_requested_tres, account_allocated_tres;

/* Whether the exit status is the row's own: Slurm puts the signal that stopped a job on its steps alone. */
bool account_has_exit_status(const struct row *row);
