#include "cli/slurm/listing/job_json.h"

#include "base/signal_name.h"
#include "cli/slurm/listing/job_facts.h"

#include <string.h>

static struct value exit_kind(const struct row *row)
{
    if (fact_exit_signal(row).number)
        return value_text("SIGNALED");
    return value_text(fact_exit_code(row).number ? "ERROR" : "SUCCESS");
}

static FACT(signal_name, value_text(signal_name_of((uint32_t)fact_exit_signal(row).number)));
static FACT(is_held, value_number(row->job->hold != HOLD_NONE));
static FACT(sharing, value_text(row->job->spec->resources.exclusive ? "none" : NULL));

json_t *json_exit_code(const struct row *row)
{
    static const struct json_field fields[] = {
        { "status", AS_LIST, { exit_kind } },
        { "return_code", AS_OPTIONAL, { fact_exit_code } },
        { "signal.id", AS_OPTIONAL, { fact_exit_signal } },
        { "signal.name", AS_TEXT, { signal_name } },
    };
    return json_from_row(&(struct json_field_table)JSON_FIELD_TABLE(fields), row);
}

static json_t *gres_detail(const struct row *row)
{
    json_t *list = json_array();
    for (size_t i = 0; row->job->allocation && i < row->job->allocation->node_allocs.count; i++) {
        struct buffer *out = view_scratch(row->view);
        node_alloc_format_gres(&row->job->allocation->node_allocs.items[i], out);
        if (out->size)
            json_array_append_new(list, json_from_text(out->data));
    }
    return list;
}

static json_t *allocation(const struct row *row)
{
    json_t *list = json_array();
    for (size_t i = 0; row->job->allocation && i < row->job->allocation->node_allocs.count; i++) {
        const struct node_alloc *alloc = &row->job->allocation->node_allocs.items[i];
        json_array_append_new(list, json_pack("{sIsos{sI}s{sI}}", "index", (json_int_t)i, "name",
                                              json_from_text(alloc->node), "cpus", "count",
                                              (json_int_t)alloc->cpus, "memory", "allocated",
                                              (json_int_t)value_bytes(alloc->memory_bytes).number));
    }
    return list;
}

static json_t *resources(const struct row *row)
{
    static const struct json_field fields[] = {
        { "cpus", AS_INTEGER, { fact_cpus } },
        { "nodes.count", AS_INTEGER, { fact_node_count } },
        { "nodes.list", AS_TEXT, { fact_nodes } },
        { "nodes.allocation", AS_BUILT, .build = allocation },
    };
    return row->job->allocation ? json_from_row(&(struct json_field_table)JSON_FIELD_TABLE(fields), row)
                                : json_object();
}

static const struct json_field job_json_fields[] = {
    { "account", AS_TEXT, { fact_account } },
    { "accrue_time", AS_TIME, { fact_eligible_time } },
    { "allocating_node", AS_TEXT, { fact_submit_host } },
    { "array_job_id", AS_OPTIONAL, { fact_array_id } },
    { "array_task_id", AS_OPTIONAL, { fact_task } },
    { "array_max_tasks", AS_OPTIONAL, { fact_throttle } },
    { "array_task_string", AS_TEXT, { fact_task_list } },
    { "batch_flag", AS_BOOLEAN, { fact_is_batch } },
    { "batch_host", AS_TEXT, { fact_batch_host } },
    { "cluster", AS_TEXT, { fact_cluster } },
    { "command", AS_TEXT, { fact_command } },
    { "comment", AS_TEXT, { fact_comment } },
    { "cpus", AS_OPTIONAL, { fact_cpus } },
    { "cpus_per_task", AS_OPTIONAL, { fact_cpus_per_task } },
    { "cpus_per_tres", AS_TEXT, { fact_cpus_per_tres } },
    { "current_working_directory", AS_TEXT, { fact_work_dir } },
    { "deadline", AS_TIME, { fact_deadline } },
    { "dependency", AS_TEXT, { fact_dependency } },
    { "eligible_time", AS_TIME, { fact_eligible_time } },
    { "end_time", AS_TIME, { fact_end_time } },
    { "excluded_nodes", AS_TEXT, { fact_excluded_nodes } },
    { "exit_code", AS_BUILT, .build = json_exit_code },
    { "extra", AS_TEXT, { fact_extra } },
    { "features", AS_TEXT, { fact_features } },
    { "gres_detail", AS_BUILT, .build = gres_detail },
    { "group_id", AS_INTEGER, { fact_gid } },
    { "group_name", AS_TEXT, { fact_group } },
    { "hold", AS_BOOLEAN, { is_held } },
    { "job_id", AS_INTEGER, { fact_raw_id } },
    { "job_resources", AS_BUILT, .build = resources },
    { "job_state", AS_LIST, { fact_state } },
    { "licenses", AS_TEXT, { fact_licenses } },
    { "mail_type", AS_LIST, { fact_mail_type } },
    { "mail_user", AS_TEXT, { fact_mail_user } },
    { "max_nodes", AS_OPTIONAL, { fact_max_nodes } },
    { "memory_per_cpu", AS_OPTIONAL, { fact_memory_per_cpu } },
    { "memory_per_node", AS_OPTIONAL, { fact_memory_per_node } },
    { "memory_per_tres", AS_TEXT, { fact_memory_per_tres } },
    { "minimum_cpus_per_node", AS_OPTIONAL, { fact_min_cpus } },
    { "minimum_tmp_disk_per_node", AS_OPTIONAL, { fact_min_tmp_disk } },
    { "name", AS_TEXT, { fact_name } },
    { "nice", AS_INTEGER, { fact_nice } },
    { "node_count", AS_OPTIONAL, { fact_node_count } },
    { "nodes", AS_TEXT, { fact_nodes } },
    { "partition", AS_TEXT, { fact_partition } },
    { "preempt_time", AS_TIME, { fact_preempt_time } },
    { "prefer", AS_TEXT, { fact_prefer } },
    { "priority", AS_OPTIONAL, { fact_priority } },
    { "qos", AS_TEXT, { fact_qos } },
    { "requeue", AS_BOOLEAN, { fact_requeue } },
    { "required_nodes", AS_TEXT, { fact_required_nodes } },
    { "restart_cnt", AS_INTEGER, { fact_restarts } },
    { "resv_name", AS_TEXT, { fact_reservation } },
    { "shared", AS_LIST, { sharing } },
    { "standard_error", AS_TEXT, { fact_stderr } },
    { "standard_input", AS_TEXT, { fact_stdin } },
    { "standard_output", AS_TEXT, { fact_stdout } },
    { "start_time", AS_TIME, { fact_start_time } },
    { "state_description", AS_TEXT, { fact_failure } },
    { "state_reason", AS_TEXT, { fact_reason } },
    { "submit_time", AS_TIME, { fact_submit_time } },
    { "suspend_time", AS_TIME, { fact_suspend_time } },
    { "tasks", AS_OPTIONAL, { fact_tasks } },
    { "tasks_per_node", AS_OPTIONAL, { fact_tasks_per_node } },
    { "time_limit", AS_MINUTES, { fact_time_limit } },
    { "time_minimum", AS_MINUTES, { fact_min_time } },
    { "tres_alloc_str", AS_TEXT, { fact_tres_allocated } },
    { "tres_per_job", AS_TEXT, { fact_tres_per_job } },
    { "tres_per_node", AS_TEXT, { fact_tres_per_node } },
    { "tres_per_task", AS_TEXT, { fact_tres_per_task } },
    { "tres_req_str", AS_TEXT, { fact_tres_requested } },
    { "user_id", AS_INTEGER, { fact_uid } },
    { "user_name", AS_TEXT, { fact_user } },
    { "wckey", AS_TEXT, { fact_wckey } },
};

static const struct json_field step_json_fields[] = {
    { "id", AS_TEXT, { fact_id } },
    { "array.job_id", AS_INTEGER, { fact_array_id } },
    { "array.task_id", AS_OPTIONAL, { fact_task } },
    { "cluster", AS_TEXT, { fact_cluster } },
    { "name", AS_TEXT, { fact_name } },
    { "nodes", AS_TEXT, { fact_nodes } },
    { "number_cpus", AS_INTEGER, { fact_cpus } },
    { "number_tasks", AS_INTEGER, { fact_tasks } },
    { "partition", AS_TEXT, { fact_partition } },
    { "start_time", AS_TIME, { fact_start_time } },
    { "state", AS_LIST, { fact_state } },
    { "user", AS_TEXT, { fact_user } },
};

const struct json_field_table json_job = JSON_FIELD_TABLE(job_json_fields);
const struct json_field_table json_step = JSON_FIELD_TABLE(step_json_fields);
