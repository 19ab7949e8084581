/* job_facts.h: declares the facts about a job or a step that are shared by squeue, sacct, scontrol and their
 * JSON. value.h explains what a fact is. */
#pragma once

#include "cli/slurm/listing/steps.h"

/* squeue and scontrol cut a list of an array's tasks to this many bytes, unless SLURM_BITSTR_LEN gives
 * another limit. */
#define TASK_LIST_LIMIT 64

fact fact_id;     /* "12", "12_3", "12_[4-9%2]", "12+1" or "12_3.batch" */
fact fact_raw_id; /* The id of the job's own record, which differs for each array task. */
fact fact_family, fact_array_id, fact_task, fact_task_list, fact_tasks_shown, fact_throttle;
fact fact_het_id, fact_het_offset, fact_het_id_set;
fact fact_name, fact_user, fact_uid, fact_group, fact_gid, fact_cluster, fact_partition;
fact fact_account, fact_qos, fact_reservation, fact_wckey, fact_comment, fact_extra;

fact fact_state, fact_state_code, fact_reason, fact_dependency, fact_priority, fact_nice;
fact fact_requeue, fact_restarts, fact_exit_code, fact_exit_signal;
fact fact_exit_status; /* "CODE:SIGNAL" */
fact fact_failure, fact_is_batch, fact_layout;

fact fact_submit_time, fact_eligible_time, fact_deadline, fact_suspend_time, fact_preempt_time;
/* Each is the actual time if there is one, and otherwise the expected time. */
fact fact_start_time, fact_end_time;
fact fact_elapsed, fact_suspended, fact_time_limit, fact_min_time;

fact fact_nodes, fact_batch_host, fact_node_count, fact_max_nodes, fact_cpus, fact_tasks;
fact fact_cpus_per_task, fact_min_cpus, fact_tasks_per_node, fact_min_memory, fact_min_tmp_disk;
fact fact_memory_per_cpu, fact_memory_per_node;
fact fact_min_sockets, fact_min_cores, fact_min_threads, fact_oversubscribe;
fact fact_features, fact_prefer, fact_required_nodes, fact_excluded_nodes, fact_licenses;
/* fact_tres is the allocated amount once the job has started, and the requested amount before then. */
fact fact_tres, fact_tres_requested, fact_tres_allocated;
fact fact_tres_per_job, fact_tres_per_node, fact_tres_per_task, fact_cpus_per_tres, fact_memory_per_tres;

fact fact_command, fact_git_commit, fact_work_dir, fact_stdin, fact_stdout, fact_stderr;
fact fact_submit_host, fact_submit_line, fact_mail_user, fact_mail_type;

/* Appends the generic resources that a node allocation holds, as in "gpu:a100:2(IDX:0-1)". */
void node_alloc_format_gres(const struct node_alloc *alloc, struct buffer *out);
