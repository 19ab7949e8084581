/* usage_facts.h: what a job or a step has used, for sacct and sstat. */
#pragma once

#include "cli/slurm/listing/job_facts.h"

/* A step's own, or all of a job's. Zero until some of it has been reported. */
struct usage usage_of(const struct row *row);

fact usage_total_cpu, usage_user_cpu, usage_system_cpu;

/* The rest are for steps, and have no value until the step has been measured. */
fact usage_mean_cpu, usage_mean_memory, usage_mean_read, usage_mean_written, usage_mean_faults;
fact usage_most_memory, usage_most_memory_task, usage_most_memory_node, usage_most_virtual_memory;
fact usage_tres_in_total, usage_tres_in_mean, usage_tres_in_most, usage_tres_out_total, usage_tres_out_mean;
/* Only totals are kept of the rest, so the least and the most are known only where there is one task. */
fact usage_lone_cpu, usage_lone_read, usage_lone_written, usage_lone_faults, usage_lone_virtual_memory;
fact usage_lone_tres_in, usage_lone_tres_out, usage_lone_node, usage_lone_task;
