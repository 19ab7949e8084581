/* sacct_facts.h: declares the facts about a job or a step that only sacct shows. value.h explains what a fact
 * is. */
#pragma once

#include "cli/slurm/listing/job_facts.h"

fact sacct_raw_id, sacct_state, sacct_exit_status, sacct_start, sacct_end, sacct_limit_minutes;
fact sacct_worst_step_status;
fact sacct_elapsed_s, sacct_cpu_time, sacct_cpu_time_s;
/* These measure the time from when the job became eligible until it started. */
fact sacct_wait, sacct_cpu_wait, sacct_cpu_wait_s;
fact sacct_nodes, sacct_allocated_nodes, sacct_requested_nodes, sacct_requested_cpus;
fact sacct_requested_memory, sacct_requested_tres, sacct_allocated_tres;

/* Whether the row shows an exit status. Slurm shows the signal that stopped a job on the job's steps, and not
 * on the job's own row. */
bool sacct_has_exit_status(const struct row *row);
