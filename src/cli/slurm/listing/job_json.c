#include "cli/slurm/listing/job_json.h"

#include "base/signal_name.h"
#include "cli/slurm/listing/job_facts.h"
#include "cli/slurm/listing/tres.h"
#include "model/step_status.h"

#include <string.h>

/* Slurm's NO_VAL, which a plain integer has when it is not set. */
#define NOT_SET_32 INT64_C(0xfffffffe)

void json_write_exit_code(struct json_document *document, uint32_t code, uint32_t signal)
{
    json_write_text(document, "{\"status\": [", signal ? "SIGNALED" : code ? "ERROR" : "SUCCESS");
    buffer_add(&document->out, "], \"return_code\": ");
    json_write_value(document, AS_OPTIONAL, value_number(code));
    buffer_add(&document->out, ", \"signal\": {\"id\": ");
    json_write_value(document, AS_OPTIONAL, value_nonzero(signal));
    json_write_text(document, ", \"name\": ", signal ? signal_name_of(signal) : NULL);
    buffer_add(&document->out, "}}");
}

static void exit_code(struct json_document *document, const struct row *row)
{
    json_write_exit_code(document, (uint32_t)fact_exit_code(row).number,
                         (uint32_t)fact_exit_signal(row).number);
}

void json_write_derived_exit_code(struct json_document *document, const struct row *row)
{
    uint32_t status = job_worst_step_status(row->job);
    json_write_exit_code(document, status >> 8, status & UINT8_MAX);
}

FACT(json_is_held, value_number(row->job->hold != HOLD_NONE));
FACT(json_distribution, value_text(text_or(fact_layout(row).text, "Unknown")));
static FACT(sharing, value_text(row->job->spec->resources.exclusive ? "none" : NULL));
static FACT(switches, value_number(row->job->spec->resources.max_switches));
static FACT(switch_wait, value_maybe(VALUE_NUMBER, row->job->spec->resources.switch_wait_s));
static FACT(tasks_per_gpu, value_number(row->job->spec->resources.tasks_per_gpu));
static FACT(time_before_suspension, row->job->state == JOB_SUSPENDED ? fact_elapsed(row) : NO_VALUE);
static FACT(task_or_none, value_number(maybe_or(row->job->task, NOT_SET_32)));

static struct value step_tres(const struct row *row)
{
    struct tres tres = tres_of_row(row);
    return tres_value(row->view, &tres, false);
}

struct flag {
    bool is_set;
    const char *name;
};

static struct value set_flags(const struct row *row, const struct flag *flags, size_t count)
{
    struct buffer *out = view_scratch(row->view);
    for (size_t i = 0; i < count; i++) {
        if (flags[i].is_set) {
            buffer_separate(out, ",");
            buffer_add(out, flags[i].name);
        }
    }
    return value_buffer(out);
}

static struct value flags(const struct row *row)
{
    const struct job_spec *spec = row->job->spec;
    const struct flag all[] = {
        { maybe_or(spec->cancel_if_stranded, 0), "KILL_INVALID_DEPENDENCY" },
        { !maybe_or(spec->cancel_if_stranded, 1), "NO_KILL_INVALID_DEPENDENCY" },
        { spec->resources.spread, "SPREAD_JOB" },
        { row->job->het_size, "HETEROGENEOUS_JOB" },
        { spec->resources.tasks, "EXACT_TASK_COUNT_REQUESTED" },
        { spec->resources.cpus_per_task, "EXACT_CPU_COUNT_REQUESTED" },
        { row->job->allocation, "JOB_WAS_RUNNING" },
        { spec->resources.memory.basis != MEMORY_NONE, "EXACT_MEMORY_REQUESTED" },
        { row->job->dependency, "DEPENDENT" },
    };
    return set_flags(row, all, COUNT_OF(all));
}

/* The schema's names for these events are not those of --mail-type. */
static struct value mail_type(const struct row *row)
{
    uint32_t events = row->job->spec->mail_events;
    const struct flag all[] = {
        { events & MAIL_BEGIN, "BEGIN" },
        { events & MAIL_END, "END" },
        { events & MAIL_FAIL, "FAIL" },
        { events & MAIL_REQUEUE, "REQUEUE" },
        { events & MAIL_TIME_LIMIT, "TIME=100%" },
        { events & MAIL_TIME_90, "TIME=90%" },
        { events & MAIL_TIME_80, "TIME=80%" },
        { events & MAIL_TIME_50, "TIME=50%" },
        { events & MAIL_ARRAY_TASKS, "ARRAY_TASKS" },
        { events & MAIL_INVALID_DEPEND, "INVALID_DEPENDENCY" },
    };
    return set_flags(row, all, COUNT_OF(all));
}

/* The schema makes this number a real. */
static void billing(struct json_document *document, const struct row *row)
{
    if (!row->job->allocation) {
        buffer_add(&document->out, "{\"set\": false, \"infinite\": false, \"number\": 0.0}");
        return;
    }
    json_write_number(document,
                      "{\"set\": true, \"infinite\": false, \"number\": ", (int64_t)job_billing(row->job));
    buffer_add(&document->out, ".0}");
}

/* A job has the same priority in each of the partitions that it waits for. */
static void priorities(struct json_document *document, const struct row *row)
{
    const char *list = text_or(job_partition(row->job), "");
    string_vector partitions = text_split(row->view->arena, strchr(list, ',') ? list : NULL, ",");
    buffer_add(&document->out, "[");
    vector_each (partition, &partitions) {
        json_write_comma(document);
        json_write_text(document, "{\"partition\": ", *partition);
        json_write_number(document, ", \"priority\": ", row->job->priority);
        buffer_add(&document->out, "}");
    }
    buffer_add(&document->out, "]");
}

static void gres_detail(struct json_document *document, const struct row *row)
{
    buffer_add(&document->out, "[");
    for (size_t i = 0; row->job->allocation && i < row->job->allocation->node_allocs.count; i++) {
        struct buffer *text = view_scratch(row->view);
        node_alloc_format_gres(&row->job->allocation->node_allocs.items[i], text);
        if (text->size) {
            json_write_comma(document);
            json_write_text(document, "", text->data);
        }
    }
    buffer_add(&document->out, "]");
}

/* Returns what the running steps withhold from other steps, on each of the job's nodes. */
static const struct node_alloc *used_by_steps(struct arena *arena, const struct allocation *allocation)
{
    size_t count = allocation->node_allocs.count;
    struct node_alloc *used = arena_alloc(arena, count * sizeof *used);
    vector_each (step, &allocation->steps) {
        size_t i = 0;
        vector_each (alloc, &step->node_allocs) {
            while (i < count && !text_equal(allocation->node_allocs.items[i].node, alloc->node))
                i++;
            if (i == count)
                break;
            used[i].cpus += step->takes_cpus ? alloc->cpus : 0;
            used[i].memory_bytes += step->takes_memory ? alloc->memory_bytes : 0;
        }
    }
    return used;
}

/* Each node chooses a job's cores itself, so the list of sockets is empty. */
static void allocation(struct json_document *document, const struct row *row)
{
    const struct node_alloc *used = used_by_steps(row->view->arena, row->job->allocation);
    buffer_add(&document->out, "[");
    for (size_t i = 0; i < row->job->allocation->node_allocs.count; i++) {
        const struct node_alloc *alloc = &row->job->allocation->node_allocs.items[i];
        json_write_comma(document);
        json_write_number(document, "{\"index\": ", (int64_t)i);
        json_write_text(document, ", \"name\": ", alloc->node);
        json_write_number(document, ", \"cpus\": {\"count\": ", alloc->cpus);
        json_write_number(document, ", \"used\": ", used[i].cpus);
        json_write_number(document, "}, \"memory\": {\"used\": ", value_bytes(used[i].memory_bytes).number);
        json_write_number(document, ", \"allocated\": ", value_bytes(alloc->memory_bytes).number);
        buffer_add(&document->out, "}, \"sockets\": []}");
    }
    buffer_add(&document->out, "]");
}

static FACT(has_whole_nodes, value_number(row->job->spec->resources.exclusive));
static FACT(node_selection, value_text(has_whole_nodes(row).number ? "RESERVED" : "ONE_ROW"));

static const struct json_field resource_fields[] = {
    { "select_type", AS_CONSTANT, .constant = "[\"CORE\", \"MEMORY\"]" },
    { "cpus", AS_INTEGER, { fact_cpus } },
    { "threads_per_core", AS_OPTIONAL, { fact_min_threads } },
    { "nodes.count", AS_INTEGER, { fact_node_count } },
    { "nodes.select_type", AS_LIST, { node_selection } },
    { "nodes.list", AS_TEXT, { fact_nodes } },
    { "nodes.whole", AS_BOOLEAN, { has_whole_nodes } },
    { "nodes.allocation", AS_WRITTEN, .write = allocation },
};

static void resources(struct json_document *document, const struct row *row)
{
    static const struct json_field_table table = JSON_FIELD_TABLE(resource_fields, STAMPS_NONE);
    if (row->job->allocation)
        json_write_row(document, &table, row);
    else
        buffer_add(&document->out, "{}");
}

static const struct json_field job_json_fields[] = {
    { "account", AS_TEXT, { fact_account } },
    { "accrue_time", AS_SET, { fact_eligible_time } },
    { "admin_comment", AS_TEXT },
    { "allocating_node", AS_TEXT, { fact_submit_host } },
    { "array_job_id", AS_OPTIONAL, { fact_array_id } },
    { "array_task_id", AS_OPTIONAL, { fact_task } },
    { "array_max_tasks", AS_SET, { fact_throttle } },
    { "array_task_string", AS_TEXT, { fact_task_list } },
    { "association_id", AS_INTEGER },
    { "batch_features", AS_TEXT },
    { "batch_flag", AS_BOOLEAN, { fact_is_batch } },
    { "batch_host", AS_TEXT, { fact_batch_host } },
    { "billable_tres", AS_WRITTEN, .write = billing },
    { "burst_buffer", AS_TEXT },
    { "burst_buffer_state", AS_TEXT },
    { "cluster", AS_TEXT, { fact_cluster } },
    { "cluster_features", AS_TEXT },
    { "command", AS_TEXT, { fact_command } },
    { "comment", AS_TEXT, { fact_comment } },
    { "container", AS_TEXT },
    { "container_id", AS_TEXT },
    { "contiguous", AS_BOOLEAN },
    { "core_spec", AS_INTEGER },
    { "cores_per_socket", AS_OPTIONAL, { fact_min_cores } },
    { "cpu_frequency_governor", AS_OPTIONAL },
    { "cpu_frequency_maximum", AS_OPTIONAL },
    { "cpu_frequency_minimum", AS_OPTIONAL },
    { "cpus", AS_OPTIONAL, { fact_cpus } },
    { "cpus_per_task", AS_OPTIONAL, { fact_cpus_per_task } },
    { "cpus_per_tres", AS_TEXT, { fact_cpus_per_tres } },
    { "cron", AS_TEXT },
    { "current_working_directory", AS_TEXT, { fact_work_dir } },
    { "deadline", AS_SET, { fact_deadline } },
    { "delay_boot", AS_SET },
    { "dependency", AS_TEXT, { fact_dependency } },
    { "derived_exit_code", AS_WRITTEN, .write = json_write_derived_exit_code },
    { "eligible_time", AS_SET, { fact_eligible_time } },
    { "end_time", AS_SET, { fact_end_time } },
    { "excluded_nodes", AS_TEXT, { fact_excluded_nodes } },
    { "exit_code", AS_WRITTEN, .write = exit_code },
    { "extra", AS_TEXT, { fact_extra } },
    { "failed_node", AS_TEXT },
    { "features", AS_TEXT, { fact_features } },
    { "federation_origin", AS_TEXT },
    { "federation_siblings_active", AS_TEXT },
    { "federation_siblings_viable", AS_TEXT },
    { "flags", AS_LIST, { flags } },
    { "gres_detail", AS_WRITTEN, .write = gres_detail },
    { "group_id", AS_INTEGER, { fact_gid } },
    { "group_name", AS_TEXT, { fact_group } },
    { "het_job_id", AS_SET, { fact_het_id } },
    { "het_job_id_set", AS_TEXT, { fact_het_id_set } },
    { "het_job_offset", AS_SET, { fact_het_offset } },
    { "hold", AS_BOOLEAN, { json_is_held } },
    { "job_id", AS_INTEGER, { fact_raw_id } },
    { "job_resources", AS_WRITTEN, .write = resources },
    { "job_size_str", AS_LIST },
    { "job_state", AS_LIST, { fact_state } },
    { "last_sched_evaluation", AS_SET },
    { "licenses", AS_TEXT, { fact_licenses } },
    { "mail_type", AS_LIST, { mail_type } },
    { "mail_user", AS_TEXT, { fact_mail_user } },
    { "max_cpus", AS_SET },
    { "max_nodes", AS_OPTIONAL, { fact_max_nodes } },
    { "maximum_switch_wait_time", AS_INTEGER, { switch_wait } },
    { "mcs_label", AS_TEXT },
    { "memory_per_cpu", AS_OPTIONAL, { fact_memory_per_cpu } },
    { "memory_per_node", AS_OPTIONAL, { fact_memory_per_node } },
    { "memory_per_tres", AS_TEXT, { fact_memory_per_tres } },
    { "minimum_cpus_per_node", AS_OPTIONAL, { fact_min_cpus } },
    { "minimum_tmp_disk_per_node", AS_OPTIONAL, { fact_min_tmp_disk } },
    { "name", AS_TEXT, { fact_name } },
    { "network", AS_TEXT },
    { "nice", AS_INTEGER, { fact_nice } },
    { "node_count", AS_OPTIONAL, { fact_node_count } },
    { "nodes", AS_TEXT, { fact_nodes } },
    { "partition", AS_TEXT, { fact_partition } },
    { "power.flags", AS_LIST },
    { "pre_sus_time", AS_SET, { time_before_suspension } },
    { "preempt_time", AS_SET, { fact_preempt_time } },
    { "preemptable_time", AS_SET },
    { "prefer", AS_TEXT, { fact_prefer } },
    { "priority", AS_OPTIONAL, { fact_priority } },
    { "priority_by_partition", AS_WRITTEN, .write = priorities },
    { "profile", AS_CONSTANT, .constant = "[\"NOT_SET\"]" },
    { "qos", AS_TEXT, { fact_qos } },
    { "reboot", AS_BOOLEAN },
    { "requeue", AS_BOOLEAN, { fact_requeue } },
    { "required_nodes", AS_TEXT, { fact_required_nodes } },
    { "required_switches", AS_INTEGER, { switches } },
    { "resize_time", AS_SET },
    { "restart_cnt", AS_INTEGER, { fact_restarts } },
    { "resv_name", AS_TEXT, { fact_reservation } },
    { "scheduled_nodes", AS_TEXT },
    { "selinux_context", AS_TEXT },
    { "shared", AS_LIST, { sharing } },
    { "sockets_per_board", AS_INTEGER },
    { "sockets_per_node", AS_OPTIONAL, { fact_min_sockets } },
    { "standard_error", AS_TEXT, { fact_stderr } },
    { "standard_input", AS_TEXT, { fact_stdin } },
    { "standard_output", AS_TEXT, { fact_stdout } },
    { "start_time", AS_SET, { fact_start_time } },
    { "state_description", AS_TEXT, { fact_failure } },
    { "state_reason", AS_TEXT, { fact_reason } },
    { "submit_time", AS_SET, { fact_submit_time } },
    { "suspend_time", AS_SET, { fact_suspend_time } },
    { "system_comment", AS_TEXT, { fact_failure } },
    { "tasks", AS_OPTIONAL, { fact_tasks } },
    { "tasks_per_board", AS_SET },
    { "tasks_per_core", AS_CONSTANT, .constant = JSON_INFINITE },
    { "tasks_per_node", AS_OPTIONAL, { fact_tasks_per_node } },
    { "tasks_per_socket", AS_CONSTANT, .constant = JSON_INFINITE },
    { "tasks_per_tres", AS_SET, { tasks_per_gpu } },
    { "thread_spec", AS_CONSTANT, .constant = "32766" },
    { "threads_per_core", AS_OPTIONAL, { fact_min_threads } },
    { "time_limit", AS_MINUTES, { fact_time_limit } },
    { "time_minimum", AS_MINUTES, { fact_min_time } },
    { "tres_alloc_str", AS_TEXT, { fact_tres_allocated } },
    { "tres_bind", AS_TEXT },
    { "tres_freq", AS_TEXT },
    { "tres_per_job", AS_TEXT, { fact_tres_per_job } },
    { "tres_per_node", AS_TEXT, { fact_tres_per_node } },
    { "tres_per_socket", AS_TEXT },
    { "tres_per_task", AS_TEXT, { fact_tres_per_task } },
    { "tres_req_str", AS_TEXT, { fact_tres_requested } },
    { "user_id", AS_INTEGER, { fact_uid } },
    { "user_name", AS_TEXT, { fact_user } },
    { "wckey", AS_TEXT, { fact_wckey } },
};

static const struct json_field state_json_fields[] = {
    { "job_id", AS_TEXT, { fact_id } },
    { "state", AS_LIST, { fact_state } },
};

static const struct json_field step_json_fields[] = {
    { "id", AS_TEXT, { fact_id } },
    { "array.job_id", AS_INTEGER, { fact_array_id } },
    { "array.task_id", AS_INTEGER, { task_or_none } },
    { "cluster", AS_TEXT, { fact_cluster } },
    { "container", AS_TEXT },
    { "container_id", AS_TEXT },
    { "cpu.frequency.min", AS_OPTIONAL },
    { "cpu.frequency.max", AS_OPTIONAL },
    { "cpu.frequency.governor", AS_OPTIONAL },
    { "name", AS_TEXT, { fact_name } },
    { "network", AS_TEXT },
    { "nodes", AS_TEXT, { fact_nodes } },
    { "number_cpus", AS_INTEGER, { fact_cpus } },
    { "number_tasks", AS_INTEGER, { fact_tasks } },
    { "partition", AS_TEXT, { fact_partition } },
    { "reserved_ports", AS_TEXT },
    { "srun.host", AS_TEXT },
    { "srun.pid", AS_INTEGER },
    { "start_time", AS_SET, { fact_start_time } },
    { "state", AS_LIST, { fact_state } },
    { "submit_line", AS_TEXT, { fact_submit_line } },
    { "task.distribution", AS_TEXT, { json_distribution } },
    { "time.limit", AS_MINUTES, { fact_time_limit } },
    { "time.running", AS_SET, { fact_elapsed } },
    { "time.start", AS_SET, { fact_start_time } },
    { "tres.allocation", AS_TEXT, { step_tres } },
    { "tres.binding", AS_TEXT },
    { "tres.frequency", AS_TEXT },
    { "tres.per.cpu", AS_TEXT },
    { "tres.per.memory", AS_TEXT },
    { "tres.per.node", AS_TEXT },
    { "tres.per.socket", AS_TEXT },
    { "tres.per.step", AS_TEXT },
    { "tres.per.task", AS_TEXT },
    { "user", AS_TEXT, { fact_user } },
};

const struct json_field_table json_job = JSON_FIELD_TABLE(job_json_fields, STAMPS_UPDATE_AND_BACKFILL);
const struct json_field_table json_job_state = JSON_FIELD_TABLE(state_json_fields, STAMPS_NONE);
const struct json_field_table json_step = JSON_FIELD_TABLE(step_json_fields, STAMPS_UPDATE);
