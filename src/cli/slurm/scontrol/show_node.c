/* This file holds the templates for the records of `scontrol show node` and `scontrol show partition`. */
#include "cli/slurm/listing/node_facts.h"
#include "cli/slurm/scontrol/show_record.h"

static struct value conditions(const struct row *row)
{
    struct buffer *out = view_scratch(row->view);
    node_format_conditions(row->node, "+", out);
    return value_buffer(out);
}

static struct value next_state(const struct row *row)
{
    const struct reboot *reboot = row->node->reboot;
    if (!reboot || reboot->next_state == NODE_KEEP_STATE)
        return NO_VALUE;
    return value_text(reboot->next_state == NODE_DOWN ? "DOWN" : "RESUME");
}

static const struct record_line node_lines[] = {
    { "NodeName={}", .facts = { node_name } },
    { " Arch={}", { node_architecture }, .when = node_architecture },
    { " CoresPerSocket={} ", .facts = { node_cores } },
    { "CPUAlloc={} CPUEfctv={} CPUTot={} CPULoad={N/A}",
      .facts = { node_used_cpus, node_cpus, node_cpus, node_load } },
    { "AvailableFeatures={(null)}", .facts = { node_features } },
    { "ActiveFeatures={(null)}", .facts = { node_active_features } },
    { "Gres={(null)}", .facts = { node_gres } },
    { "GresUsed={(null)}", { node_used_gres }, .detail = true },
    { "NodeAddr={} NodeHostName={} Version={(null)}", .facts = { node_host_name, node_name, node_version } },
    { "OS={} ", { node_system }, .when = node_system },
    { "RealMemory={} AllocMem={} FreeMem={N/A} Sockets={} Boards=1",
      .facts = { node_memory, node_used_memory, node_free_memory, node_sockets } },
    { "State={} ThreadsPerCore={} TmpDisk={} Weight={} Owner=N/A MCS_label=N/A",
      .facts = { conditions, node_threads, node_tmp_disk, node_weight } },
    { "NextState={}", { next_state }, .when = next_state },
    { "Partitions={} ", .facts = { node_partitions } },
    { "BootTime={None} SlurmdStartTime={None}", .facts = { node_boot_time, node_agent_time } },
    { "CfgTRES={}", .facts = { node_tres } },
    { "AllocTRES={}", .facts = { node_used_tres } },
    { .text = "CurrentWatts=0 AveWatts=0" },
    { "Reason={} [{}@{}]", { node_reason, node_reason_user, node_reason_time }, .when = node_reason },
    { "Comment={}", { node_comment }, .when = node_comment },
};

static struct value yes_or_no(bool flag)
{
    return value_text(flag ? "YES" : "NO");
}

/* Has a value only if `value` has none. A template uses this for a line that replaces another line which was
 * left out. */
static struct value unless(struct value value)
{
    return value.kind == VALUE_ABSENT ? value_number(1) : NO_VALUE;
}

static FACT(is_default, yes_or_no(row->partition->is_default));
static FACT(is_hidden, yes_or_no(row->partition->hidden));
static FACT(is_root_only, yes_or_no(row->partition->root_only));
static FACT(no_default_per_cpu, unless(partition_memory_per_cpu(row)));
static FACT(no_limit_per_cpu, unless(partition_max_memory_per_cpu(row)));

static const struct record_line partition_lines[] = {
    { "PartitionName={}", .facts = { partition_name } },
    { "AllowGroups={ALL} AllowAccounts={ALL} AllowQos={ALL}",
      .facts = { partition_groups, partition_accounts, partition_qos } },
    { " DenyAccounts={}", { partition_denied_accounts }, .when = partition_denied_accounts },
    { " DenyQos={}", { partition_denied_qos }, .when = partition_denied_qos },
    { "AllocNodes=ALL Default={} QoS={N/A}", .facts = { is_default, partition_own_qos } },
    { "DefaultTime={NONE} DisableRootJobs=NO ExclusiveUser=NO GraceTime={} Hidden={}",
      .facts = { partition_default_time, partition_grace_time, is_hidden } },
    { "MaxNodes={UNLIMITED} MaxTime={} MinNodes={} LLN=NO MaxCPUsPerNode={UNLIMITED}",
      .facts = { partition_max_nodes, partition_max_time, partition_min_nodes, partition_max_cpus } },
    { "Nodes={(null)}", .facts = { group_nodes } },
    { "PriorityJobFactor=1 PriorityTier={} RootOnly={} ReqResv=NO OverSubscribe={}",
      .facts = { partition_tier, is_root_only, partition_oversubscribe } },
    { "OverTimeLimit=NONE PreemptMode={}", .facts = { partition_preempt_mode } },
    { "State={} TotalCPUs={} TotalNodes={} SelectTypeParameters=NONE",
      .facts = { partition_state, group_cpu_count, group_node_count } },
    { "JobDefaults={(null)}", .facts = { partition_job_defaults } },
    { "DefMemPerCPU={}", { partition_memory_per_cpu }, .when = partition_memory_per_cpu },
    { "DefMemPerNode={UNLIMITED}", { partition_memory_per_node }, .when = no_default_per_cpu },
    { " MaxMemPerCPU={}", { partition_max_memory_per_cpu }, .when = partition_max_memory_per_cpu },
    { " MaxMemPerNode={UNLIMITED}", { partition_max_memory_per_node }, .when = no_limit_per_cpu },
    { "TRES={(null)}", .facts = { group_tres } },
    { "TRESBillingWeights={}", { partition_billing_weights }, .when = partition_billing_weights },
};

const struct record_form node_form = RECORD_FORM(node_lines), partition_form = RECORD_FORM(partition_lines);
