/* usage_facts.h: declares the facts about what a job or a step has used, for sacct and sstat. value.h
 * explains what a fact is. */
#pragma once

#include "cli/slurm/listing/job_facts.h"

/* Returns a step's own usage, or the total for a job's row. The usage is zero until a node has reported
 * some. */
struct usage usage_of(const struct row *row);

/* The task that used the least or the most of something. */
struct extreme {
    bool is_known;
    uint64_t amount;
    uint32_t rank;
};

enum side {
    LEAST,
    MOST,
};

struct extreme usage_extreme(const struct row *row, enum task_measure measure, enum side side);
/* Returns the node of an extreme's task, if that is known. */
struct value usage_node(const struct row *row, struct extreme extreme);

fact usage_total_cpu, usage_user_cpu, usage_system_cpu, usage_energy, usage_energy_raw;

/* The remaining facts are for steps, and have no value until the step has been measured. */
fact usage_mean_cpu, usage_mean_memory, usage_mean_read, usage_mean_written, usage_mean_faults;
fact usage_mean_virtual_memory;
fact usage_tres_in_total, usage_tres_in_mean, usage_tres_out_total, usage_tres_out_mean;
/* Each line has the least or the most that one task used, that task's node, and its rank. */
fact usage_min_cpu, usage_min_cpu_node, usage_min_cpu_task;
fact usage_max_read, usage_max_read_node, usage_max_read_task;
fact usage_max_written, usage_max_written_node, usage_max_written_task;
fact usage_max_faults, usage_max_faults_node, usage_max_faults_task;
fact usage_max_memory, usage_max_memory_node, usage_max_memory_task;
fact usage_max_virtual_memory, usage_max_virtual_memory_node, usage_max_virtual_memory_task;
fact usage_tres_in_min, usage_tres_in_min_node, usage_tres_in_min_task;
fact usage_tres_in_max, usage_tres_in_max_node, usage_tres_in_max_task;
fact usage_tres_out_min, usage_tres_out_min_node, usage_tres_out_min_task;
fact usage_tres_out_max, usage_tres_out_max_node, usage_tres_out_max_task;
