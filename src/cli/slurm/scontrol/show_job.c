/* This file holds the templates for the records of `scontrol show job` and `scontrol show step`. */
#include "base/hostlist.h"
#include "base/size.h"
#include "cli/slurm/listing/job_facts.h"
#include "cli/slurm/listing/sacct_facts.h"
#include "cli/slurm/listing/tres.h"
#include "cli/slurm/scontrol/cpu_ids.h"
#include "cli/slurm/scontrol/show_record.h"

static const char *describe_alloc(struct arena *arena, const struct scontrol_view *how, const struct job *job,
                                  const struct node_alloc *alloc)
{
    AUTO_BUFFER struct buffer gres = { 0 };
    node_alloc_format_gres(alloc, &gres);
    return arena_printf(arena, "CPU_IDs=%s Mem=%" PRIu64 " GRES=%s",
                        text_or(cpu_ids_find(how->cpu_ids, job, alloc->node), "N/A"),
                        alloc->memory_bytes / MIB, buffer_text(&gres));
}

/* Nodes that follow each other and hold the same share a line. */
static void write_allocs(const struct scontrol_view *how, const struct row *row, const char *line_break,
                         struct buffer *out)
{
    const struct job *job = row->job;
    if (!job->allocation || job_state_is_final(job->state))
        return;
    AUTO_ARENA struct arena arena = { 0 };
    string_vector names = { 0 }, texts = { 0 };
    vector_each (alloc, &job->allocation->node_allocs) {
        arena_push(&arena, &names, alloc->node);
        arena_push(&arena, &texts, describe_alloc(&arena, how, job, alloc));
    }
    for (size_t first = 0, end = 0; first < names.count; first = end) {
        while (end < names.count && text_equal(texts.items[end], texts.items[first]))
            end++;
        buffer_printf(out, "%s  Nodes=", line_break);
        hostlist_fold(&(string_vector){ names.items + first, end - first, 0 }, out);
        buffer_add(out, " ");
        text_append_printable(out, texts.items[first]);
    }
}

static struct value held_gres(const struct row *row)
{
    struct tres tres = tres_allocated(row->view->arena, row->job);
    struct buffer *out = view_scratch(row->view);
    vector_each (gres, &tres.gres) {
        buffer_separate(out, ",");
        buffer_printf(out, "%s:%" PRIu64, gres->name, gres->count);
    }
    return value_buffer(out);
}

static struct value node_range(const struct row *row)
{
    struct value min = fact_node_count(row), max = fact_max_nodes(row);
    if (row->job->allocation || max.number <= min.number)
        return min;
    return value_printf(row, "%" PRId64 "-%" PRId64, min.number, max.number);
}

static FACT(seconds_before_suspension,
            value_number(fact_suspend_time(row).number ? fact_elapsed(row).number : 0));
static FACT(last_considered, row->job->allocation ? fact_start_time(row) : fact_submit_time(row));

static const struct record_line job_lines[] = {
    { "JobId={}", .facts = { fact_raw_id } },
    { " HetJobId={} HetJobOffset={}", { fact_het_id, fact_het_offset }, .when = fact_het_id },
    { " ArrayJobId={} ArrayTaskId={}", { fact_array_id, fact_tasks_shown }, .when = fact_tasks_shown },
    { " ArrayTaskThrottle={}", { fact_throttle }, .when = fact_throttle },
    { " JobName={(null)}", .facts = { fact_name } },
    { "HetJobIdSet={}", { fact_het_id_set }, .when = fact_het_id },
    { "UserId={}({}) GroupId={}({}) MCS_label=N/A", .facts = { fact_user, fact_uid, fact_group, fact_gid } },
    { "Priority={} Nice={} Account={(null)} QOS={(null)}",
      .facts = { fact_priority, fact_nice, fact_account, fact_qos } },
    { " WCKey={}", { fact_wckey }, .when = fact_wckey },
    { "JobState={} Reason={} Dependency={(null)}", .facts = { fact_state, fact_reason, fact_dependency } },
    { "Requeue={} Restarts={} BatchFlag={} Reboot=0 ExitCode={}",
      .facts = { fact_requeue, fact_restarts, fact_is_batch, fact_exit_status } },
    { "DerivedExitCode={}", { sacct_worst_step_status }, .detail = true },
    { "RunTime={} TimeLimit={} TimeMin={N/A}", .facts = { fact_elapsed, fact_time_limit, fact_min_time } },
    { "SubmitTime={} EligibleTime={Unknown}", .facts = { fact_submit_time, fact_eligible_time } },
    { "AccrueTime={Unknown}", .facts = { fact_eligible_time } },
    { "StartTime={Unknown} EndTime={Unknown} Deadline={N/A}",
      .facts = { fact_start_time, fact_end_time, fact_deadline } },
    { "SuspendTime={None} SecsPreSuspend={} LastSchedEval={} Scheduler=Main",
      .facts = { fact_suspend_time, seconds_before_suspension, last_considered } },
    { "PreemptTime={}", { fact_preempt_time }, .when = fact_preempt_time },
    { "Partition={(null)} AllocNode:Sid={(null)}:0", .facts = { fact_partition, fact_submit_host } },
    { "ReqNodeList={(null)} ExcNodeList={(null)}", .facts = { fact_required_nodes, fact_excluded_nodes } },
    { "NodeList={}", .facts = { fact_nodes } },
    { "BatchHost={}", { fact_batch_host }, .when = fact_batch_host },
    { "NumNodes={} NumCPUs={} NumTasks={} CPUs/Task={}",
      .facts = { node_range, fact_cpus, fact_tasks, fact_cpus_per_task } },
    { " ReqB:S:C:T=0:{0}:{*}:{*}", .facts = { fact_min_sockets, fact_min_cores, fact_min_threads } },
    /* Slurm 23.02 replaced TRES with ReqTRES and AllocTRES. Tools read either form, so all three are
     * printed. */
    { "TRES={}", .facts = { fact_tres } },
    { "ReqTRES={}", .facts = { fact_tres_requested } },
    { "AllocTRES={(null)}", .facts = { fact_tres_allocated } },
    { "Socks/Node={*} NtasksPerN:B:S:C={}:0:*:* CoreSpec=*",
      .facts = { fact_min_sockets, fact_tasks_per_node } },
    { "JOB_GRES={(null)}", { held_gres }, .when = fact_batch_host, .detail = true },
    { .write = write_allocs, .detail = true },
    { "MinCPUsNode={}", .facts = { fact_min_cpus } },
    { " MinMemoryCPU={}", { fact_memory_per_cpu }, .when = fact_memory_per_cpu },
    { " MinMemoryNode={}", { fact_memory_per_node }, .when = fact_memory_per_node },
    { " MinTmpDiskNode={}", .facts = { fact_min_tmp_disk } },
    { "Features={(null)} DelayBoot=00:00:00", .facts = { fact_features } },
    { "Prefer={}", { fact_prefer }, .when = fact_prefer },
    { "OverSubscribe={} Contiguous=0 Licenses={(null)} Network=(null)",
      .facts = { fact_oversubscribe, fact_licenses } },
    { " Reservation={}", { fact_reservation }, .when = fact_reservation },
    { "Command={(null)}", .facts = { fact_command } },
    { "WorkDir={}", .facts = { fact_work_dir } },
    { "GitCommit={}", { fact_git_commit }, .when = fact_git_commit },
    { "SystemComment={} ", { fact_failure }, .when = fact_failure },
    { "Comment={} ", { fact_comment }, .when = fact_comment },
    { "Extra={} ", { fact_extra }, .when = fact_extra },
    { "StdErr={}", { fact_stderr }, .when = fact_stderr },
    { "StdIn={}", { fact_stdin }, .when = fact_stdin },
    { "StdOut={}", { fact_stdout }, .when = fact_stdout },
    { .text = "Power=" },
    { "CpusPerTres={}", { fact_cpus_per_tres }, .when = fact_cpus_per_tres },
    { "MemPerTres={}", { fact_memory_per_tres }, .when = fact_memory_per_tres },
    { "TresPerJob={}", { fact_tres_per_job }, .when = fact_tres_per_job },
    { "TresPerNode={}", { fact_tres_per_node }, .when = fact_tres_per_node },
    { "TresPerTask={}", { fact_tres_per_task }, .when = fact_tres_per_task },
    { "MailUser={} MailType={}", { fact_mail_user, fact_mail_type }, .when = fact_mail_type },
};

static const struct record_line step_lines[] = {
    { "StepId={} UserId={} StartTime={} TimeLimit={}",
      .facts = { fact_id, fact_uid, fact_start_time, fact_time_limit } },
    { "State={} Partition={} NodeList={}", .facts = { fact_state, fact_partition, fact_nodes } },
    { "Nodes={} CPUs={} Tasks={} Name={} Network=(null)",
      .facts = { fact_node_count, fact_cpus, fact_tasks, fact_name } },
    { "TRES={}", .facts = { fact_tres } },
    { .text = "ResvPorts=(null)" },
    { .text = "CPUFreqReq=Default" },
    { " Dist={}", { fact_layout }, .when = fact_layout },
    { .text = "SrunHost:Pid=(null):0" },
};

const struct record_form job_form = RECORD_FORM(job_lines), step_form = RECORD_FORM(step_lines);
