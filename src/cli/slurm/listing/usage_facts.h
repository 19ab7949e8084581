/* usage_facts.h: declares the facts about what a job or a step has used, for sacct and sstat. value.h
 * explains what a fact is. */
#pragma once

#include "cli/slurm/listing/job_facts.h"

/* Returns a step's own usage, or the total for a job's row. The usage is zero until a node has reported
 * some. */
struct usage usage_of(const struct row *row);

fact usage_total_cpu, usage_user_cpu, usage_system_cpu, usage_energy, usage_energy_raw;

/* The remaining facts are for steps, and have no value until the step has been measured. */
fact usage_mean_cpu, usage_mean_memory, usage_mean_read, usage_mean_written, usage_mean_faults;
fact usage_max_memory, usage_max_memory_task, usage_max_memory_node, usage_max_virtual_memory;
fact usage_tres_in_total, usage_tres_in_mean, usage_tres_in_max, usage_tres_out_total, usage_tres_out_mean;
/* For these measures rota keeps only the total over all tasks. The minimum and the maximum are therefore
 * known only for a step with a single task. */
fact usage_single_task_cpu, usage_single_task_read, usage_single_task_written, usage_single_task_faults,
    usage_single_task_virtual_memory;
fact usage_single_task_tres_in, usage_single_task_tres_out, usage_single_task_node, usage_single_task_task;
