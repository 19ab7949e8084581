#include "cli/slurm/listing/squeue_fields.h"

#include "base/duration.h"
#include "base/size.h"
#include "cli/slurm/listing/job_facts.h"
#include "cli/slurm/listing/sacct_facts.h"

static struct value max_switches(const struct row *row)
{
    return value_number(row->job->spec->resources.max_switches);
}

static struct value switch_wait(const struct row *row)
{
    return value_maybe(VALUE_DURATION, row->job->spec->resources.switch_wait_s);
}

static struct value nodes_or_reason(const struct row *row)
{
    enum job_state state = row->job->state;
    if (state != JOB_PENDING && state != JOB_FAILED && state != JOB_TIMEOUT && state != JOB_DEADLINE &&
        state != JOB_OUT_OF_MEMORY)
        return fact_nodes(row);
    struct buffer *out = view_scratch(row->view);
    buffer_add(out, "(");
    buffer_add(out, job_reason_name(row->job->reason));
    buffer_add(out, ")");
    return value_buffer(out);
}

static struct value end_time(const struct row *row)
{
    struct value end = fact_end_time(row);
    return end.kind == VALUE_ABSENT && row->job->allocation ? value_ranked(INT64_MAX, value_text("NONE"))
                                                            : end;
}

static struct value time_left(const struct row *row)
{
    int64_t limit_s = row->job->time_limit_s;
    return value_of(VALUE_DURATION,
                    limit_s >= DURATION_UNLIMITED ? limit_s : limit_s - fact_elapsed(row).number);
}

static struct value pending_time(const struct row *row)
{
    const struct job *job = row->job;
    int64_t until_ms = job->allocation ? job->allocation->start_ms : maybe_or(job->end_ms, row->view->now_ms);
    return value_number(until_ms / 1000 - job->submit_ms / 1000);
}

static struct value sockets_cores_threads(const struct row *row)
{
    struct value counts[] = { fact_min_sockets(row), fact_min_cores(row), fact_min_threads(row) };
    struct buffer *out = view_scratch(row->view);
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        buffer_separate(out, ":");
        value_format(row->view, counts[i].number ? counts[i] : value_text("*"), out);
    }
    return value_buffer(out);
}

/* The size is never shown as a fraction, so that the text can be given to --mem again. rota shows 1536M where
 * Slurm shows 1.50G. */
static struct value min_memory(const struct row *row)
{
    struct value memory = fact_min_memory(row);
    if (!memory.number || row->view->original_units)
        return memory;
    return value_ranked(memory.number,
                        value_printf(row, "%s", size_text((uint64_t)memory.number * MIB).text));
}

static FACT(priority_fraction, value_of(VALUE_FRACTION, row->job->priority));

static const struct field job_fields[] = {
    { "Account", "ACCOUNT", .get = fact_account, .absent = "(null)", .letter = 'a' },
    { "AccrueTime", "ACCRUE_TIME", .get = fact_eligible_time, .absent = "N/A" },
    { "admin_comment", "ADMIN_COMMENT", .absent = "(null)" },
    { "AllocNodes", "ALLOC_NODES", .get = fact_submit_host, .absent = "(null)" },
    { "AllocSID", "ALLOC_SID", .absent = "0" },
    { "ArrayJobID", "ARRAY_JOB_ID", .get = fact_family, .letter = 'F' },
    { "ArrayTaskID", "ARRAY_TASK_ID", .get = fact_tasks_shown, .absent = "N/A", .letter = 'K' },
    { "AssocID", "ASSOC_ID", .absent = "0" },
    { "BatchFlag", "BATCH_FLAG", .get = fact_is_batch },
    { "BatchHost", "EXEC_HOST", .get = fact_batch_host, .absent = "n/a", .letter = 'B' },
    { "BoardsPerNode", "BOARDS_PER_NODE", .absent = "0" },
    { "BurstBuffer", "BURST_BUFFER", .absent = "(null)" },
    { "BurstBufferState", "BURST_BUFFER_STATE", .absent = "(null)" },
    { "Cluster", "CLUSTER", .get = fact_cluster },
    { "ClusterFeature", "CLUSTER_FEATURES", .absent = "(null)" },
    { "Command", "COMMAND", .get = fact_command, .absent = "(null)", .letter = 'o' },
    { "Comment", "COMMENT", .get = fact_comment, .absent = "(null)", .letter = 'k' },
    { "Container", "CONTAINER", .absent = "(null)" },
    { "ContainerID", "CONTAINERID", .absent = "(null)" },
    { "Contiguous", "CONTIGUOUS", .absent = "0", .letter = 'O' },
    { "Cores", "CORES_PER_SOCKET", .get = fact_min_cores, .absent = "*", .letter = 'I' },
    { "CoreSpec", "CORE_SPEC", .absent = "N/A", .letter = 'X' },
    { "cpus-per-task", "CPUS_PER_TASK", .get = fact_cpus_per_task },
    { "cpus-per-tres", "CPUS_PER_TRES", .get = fact_cpus_per_tres, .absent = "N/A" },
    { "CronJob", "CRON_JOB", .absent = "No" },
    { "Deadline", "DEADLINE", .get = fact_deadline, .absent = "N/A" },
    { "DelayBoot", "DELAY_BOOT", .absent = "0:00" },
    { "Dependency", "DEPENDENCY", .get = fact_dependency, .absent = "(null)", .letter = 'E' },
    { "DerivedEC", "DERIVED_EC", .get = sacct_worst_step_status },
    { "EligibleTime", "ELIGIBLE_TIME", .get = fact_eligible_time, .absent = "N/A" },
    { "EndTime", "END_TIME", .get = end_time, .absent = "N/A", .letter = 'e' },
    { "ExcNodes", "EXC_NODES", .get = fact_excluded_nodes, .letter = 'x' },
    { "exit_code", "EXIT_CODE", .get = fact_exit_status },
    { "Feature", "FEATURES", .get = fact_features, .absent = "(null)", .letter = 'f' },
    { "Gres", "TRES_PER_NODE", .get = fact_tres_per_node, .absent = "N/A" },
    { "GroupID", "GROUP", .get = fact_gid, .letter = 'G' },
    { "GroupName", "GROUP", .get = fact_group, .letter = 'g' },
    { "HetJobID", "HET_JOB_ID", .get = fact_het_id, .absent = "N/A" },
    { "HetJobIDSet", "HET_JOB_ID_SET", .get = fact_het_id_set, .absent = "N/A" },
    { "HetJobOffset", "HET_JOB_OFFSET", .get = fact_het_offset, .absent = "N/A" },
    { "JobArrayID", "JOBID", .get = fact_id, .letter = 'i' },
    { "JobID", "JOBID", .get = fact_raw_id, .letter = 'A' },
    { "LastSchedEval", "LAST_SCHED_EVAL", .absent = "N/A" },
    { "Licenses", "LICENSES", .get = fact_licenses, .absent = "(null)", .letter = 'W' },
    { "MaxCPUs", "MAX_CPUS", .get = fact_cpus },
    { "MaxNodes", "MAX_NODES", .get = fact_max_nodes },
    { "MCSLabel", "MCSLABEL", .absent = "(null)" },
    { "mem-per-tres", "MEM_PER_TRES", .get = fact_memory_per_tres, .absent = "N/A" },
    { "MinCpus", "MIN_CPUS", .get = fact_min_cpus, .letter = 'c' },
    { "MinMemory", "MIN_MEMORY", .get = min_memory, .letter = 'm' },
    { "MinTime", "TIME_MIN", .get = fact_min_time, .absent = "0:00" },
    { "MinTmpDisk", "MIN_TMP_DISK", .get = fact_min_tmp_disk, .letter = 'd' },
    { "Name", "NAME", .get = fact_name, .absent = "(null)", .letter = 'j' },
    { "Network", "NETWORK", .absent = "(null)" },
    { "Nice", "NICE", .get = fact_nice, .letter = 'y' },
    { "NodeList", "NODELIST", .get = fact_nodes, .letter = 'N' },
    { "NTPerBoard", "NTASKS_PER_BOARD", .absent = "0" },
    { "NTPerCore", "NTASKS_PER_CORE", .absent = "N/A" },
    { "NTPerNode", "NTASKS_PER_NODE", .get = fact_tasks_per_node },
    { "NTPerSocket", "NTASKS_PER_SOCKET", .absent = "N/A" },
    { "NumCPUs", "CPUS", .get = fact_cpus, .letter = 'C' },
    { "NumNodes", "NODES", .get = fact_node_count, .letter = 'D' },
    { "NumTasks", "TASKS", .get = fact_tasks },
    { "Origin", "ORIGIN", .absent = "NA" },
    { "OriginRaw", "ORIGIN_RAW", .absent = "NA" },
    { "OverSubscribe", "OVER_SUBSCRIBE", .get = fact_oversubscribe, .letter = 'h' },
    { "Partition", "PARTITION", .get = fact_partition, .absent = "(null)", .letter = 'P' },
    { "PendingTime", "PENDING_TIME", .get = pending_time },
    { "PreemptTime", "PREEMPT_TIME", .get = fact_preempt_time, .absent = "N/A" },
    { "Prefer", "PREFER", .get = fact_prefer, .absent = "(null)" },
    { "Priority", "PRIORITY", .get = priority_fraction, .letter = 'p' },
    { "PriorityLong", "PRIORITY", .get = fact_priority, .letter = 'Q' },
    { "Profile", "PROFILE", .absent = "NotSet" },
    { "QOS", "QOS", .get = fact_qos, .absent = "(null)", .letter = 'q' },
    { "Reason", "REASON", .get = fact_reason, .letter = 'r' },
    { "ReasonList", "NODELIST(REASON)", .get = nodes_or_reason, .letter = 'R' },
    { "Reboot", "REBOOT", .absent = "0" },
    { "ReqNodes", "REQ_NODES", .get = fact_required_nodes, .letter = 'n' },
    { "ReqSwitch", "REQ_SWITCH", .get = max_switches },
    { "Requeue", "REQUEUE", .get = fact_requeue },
    { "Reservation", "RESERVATION", .get = fact_reservation, .absent = "(null)", .letter = 'v' },
    { "ResizeTime", "RESIZE_TIME", .absent = "N/A" },
    { "RestartCnt", "RESTART_COUNT", .get = fact_restarts },
    { "SchedNodes", "SCHEDNODES", .absent = "(null)", .letter = 'Y' },
    { "SCT", "S:C:T", .get = sockets_cores_threads, .letter = 'z' },
    { "SegmentSize", "SEGMENT_SIZE", .absent = "0" },
    { "SelectJobInfo", "", .letter = 's' },
    { "SiblingsActive", "ACTIVE_SIBLINGS", .absent = "NA" },
    { "SiblingsActiveRaw", "ACTIVE_SIBLINGS_RAW", .absent = "NA" },
    { "SiblingsViable", "VIABLE_SIBLINGS", .absent = "NA" },
    { "SiblingsViableRaw", "VIABLE_SIBLINGS_RAW", .absent = "NA" },
    { "Sockets", "SOCKETS_PER_NODE", .get = fact_min_sockets, .absent = "*", .letter = 'H' },
    { "SPerBoard", "SOCKETS_PER_BOARD", .absent = "0" },
    { "StartTime", "START_TIME", .get = fact_start_time, .absent = "N/A", .letter = 'S' },
    { "State", "STATE", .get = fact_state, .letter = 'T' },
    { "StateCompact", "ST", .get = fact_state_code, .letter = 't' },
    { "StdErr", "STDERR", .get = fact_stderr },
    { "StdIn", "STDIN", .get = fact_stdin },
    { "StdOut", "STDOUT", .get = fact_stdout },
    { "SubmitTime", "SUBMIT_TIME", .get = fact_submit_time, .letter = 'V' },
    { "system_comment", "SYSTEM_COMMENT", .get = fact_failure, .absent = "(null)" },
    { "Threads", "THREADS_PER_CORE", .get = fact_min_threads, .absent = "*", .letter = 'J' },
    { "TimeLeft", "TIME_LEFT", .get = time_left, .letter = 'L' },
    { "TimeLimit", "TIME_LIMIT", .get = fact_time_limit, .letter = 'l' },
    { "TimeUsed", "TIME", .get = fact_elapsed, .letter = 'M' },
    { "tres-alloc", "TRES_ALLOC", .get = fact_tres, .absent = "N/A" },
    { "tres-bind", "TRES_BIND", .absent = "N/A" },
    { "tres-freq", "TRES_FREQ", .absent = "N/A" },
    { "tres-per-job", "TRES_PER_JOB", .get = fact_tres_per_job, .absent = "N/A" },
    { "tres-per-node", "TRES_PER_NODE", .get = fact_tres_per_node, .absent = "N/A", .letter = 'b' },
    { "tres-per-socket", "TRES_PER_SOCKET", .absent = "N/A" },
    { "tres-per-task", "TRES_PER_TASK", .get = fact_tres_per_task, .absent = "N/A" },
    { "UserID", "UID", .get = fact_uid, .letter = 'U' },
    { "UserName", "USER", .get = fact_user, .letter = 'u' },
    { "Wait4Switch", "WAIT4SWITCH", .get = switch_wait, .absent = "0:00" },
    { "WCKey", "WCKEY", .get = fact_wckey, .absent = "(null)", .letter = 'w' },
    { "WorkDir", "WORK_DIR", .get = fact_work_dir, .absent = "(null)", .letter = 'Z' },
    /* These are older names, which Slurm still takes. */
    { "CPUsPerTask", "CPUS_PER_TASK", .get = fact_cpus_per_task },
    { "PackJobID", "HET_JOB_ID", .get = fact_het_id, .absent = "N/A" },
    { "PackJobIDSet", "HET_JOB_ID_SET", .get = fact_het_id_set, .absent = "N/A" },
    { "PackJobOffset", "HET_JOB_OFFSET", .get = fact_het_offset, .absent = "N/A" },
    { "Shared", "OVER_SUBSCRIBE", .get = fact_oversubscribe },
    { "Tres", "TRES_ALLOC", .get = fact_tres, .absent = "N/A" },
};

static const struct field step_fields[] = {
    { "ArrayJobID", "ARRAY_JOB_ID", .get = fact_array_id },
    { "ArrayTaskID", "ARRAY_TASK_ID", .get = fact_task, .absent = "N/A" },
    { "Cluster", "CLUSTER", .get = fact_cluster },
    { "Container", "CONTAINER", .absent = "(null)" },
    { "ContainerID", "CONTAINERID", .absent = "(null)" },
    { "CPUFreq", "CPU_FREQ", .absent = "0-0:0" },
    { "cpus-per-tres", "CPUS_PER_TRES", .absent = "(null)" },
    { "Gres", "TRES_PER_NODE", .absent = "(null)" },
    { "JobID", "JOB_ID", .get = fact_raw_id },
    { "mem-per-tres", "MEM_PER_TRES", .absent = "(null)" },
    { "Name", "NAME", .get = fact_name },
    { "Network", "NETWORK", .absent = "(null)" },
    { "Nodes", "NODELIST", .get = fact_nodes, .letter = 'N' },
    { "NumCPUs", "NUM_CPUS", .get = fact_cpus },
    { "NumTasks", "TASKS", .get = fact_tasks, .letter = 'A' },
    { "Partition", "PARTITION", .get = fact_partition, .letter = 'P' },
    { "ResvPorts", "RESERVED_PORTS", .absent = "(null)" },
    { "StartTime", "START_TIME", .get = fact_start_time, .letter = 'S' },
    { "StdErr", "STDERR", .get = fact_stderr },
    { "StdIn", "STDIN", .get = fact_stdin },
    { "StdOut", "STDOUT", .get = fact_stdout },
    { "StepID", "STEPID", .get = fact_id, .letter = 'i' },
    { "StepName", "NAME", .get = fact_name, .letter = 'j' },
    { "StepState", "STATE", .get = fact_state },
    { "TimeLimit", "TIME_LIMIT", .get = fact_time_limit, .letter = 'l' },
    { "TimeUsed", "TIME", .get = fact_elapsed, .letter = 'M' },
    { "tres-bind", "TRES_BIND", .absent = "(null)" },
    { "tres-freq", "TRES_FREQ", .absent = "(null)" },
    { "tres-per-job", "TRES_PER_JOB", .absent = "(null)" },
    { "tres-per-node", "TRES_PER_NODE", .absent = "(null)", .letter = 'b' },
    { "tres-per-socket", "TRES_PER_SOCKET", .absent = "(null)" },
    { "tres-per-step", "TRES_PER_STEP", .absent = "(null)" },
    { "tres-per-task", "TRES_PER_TASK", .absent = "(null)" },
    { "UserID", "UID", .get = fact_uid, .letter = 'U' },
    { "UserName", "USER", .get = fact_user, .letter = 'u' },
};

const struct field_table squeue_job_fields = { "job", job_fields, COUNT_OF(job_fields),
                                               "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" };
const struct field_table squeue_step_fields = { "job step", step_fields, COUNT_OF(step_fields),
                                                "bijluAMNPSU" };
