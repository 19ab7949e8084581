/* usage_facts.h: what a job or a step has used, for sacct and sstat. */
#pragma once

#include "cli/slurm/listing/job_facts.h"

/* A step's own, or all of a job's. Zero until some of it has been reported. */
struct usage usage_of(const struct row *row);

fact usage_total_cpu, usage_user_cpu, usage_system_cpu;

/* The rest are for steps, and have no value until the step has been measured. */
fact usage_mean_cpu, usage_mean_memory, usage_mean_read, usage_mean_written, usage_mean_faults;
fact usage_max_memory, usage_max_memory_task, usage_max_memory_node, usage_max_virtual_memory;
fact usage_tres_in_total, usage_tres_in_mean, usage_tres_in_max, usage_tres_out_total, usage_tres_out_mean;
/* Only totals are kept of the rest, so the least and the most are known only where there is one task. */
fact usage_single_task_cpu, usage_single_task_read, usage_single_task_written, usage_single_task_faults,
    usage_single_task_virtual_memory;
fact usage_single_task_tres_in, usage_single_task_tres_out, usage_single_task_node, usage_single_task_task;
