#include "cli/slurm/listing/sacct_json.h"

#include "cli/slurm/listing/job_json.h"
#include "cli/slurm/listing/sacct_facts.h"
#include "cli/slurm/listing/tres.h"
#include "cli/slurm/listing/usage_facts.h"

static void add_amount(json_t *list, const char *type, const char *name, uint64_t count)
{
    if (count)
        json_array_append_new(list, json_pack("{sssosI}", "type", type, "name", json_from_text(name), "count",
                                              (json_int_t)count));
}

static json_t *tres_list(struct tres tres)
{
    json_t *list = json_array();
    add_amount(list, "cpu", NULL, tres.cpus);
    add_amount(list, "mem", NULL, (uint64_t)value_bytes(tres.memory_bytes).number);
    add_amount(list, "node", NULL, tres.nodes);
    add_amount(list, "billing", NULL, tres.billing);
    vector_each (gres, &tres.gres)
        add_amount(list, "gres", gres->name, gres->count);
    vector_each (kind, &tres.gpu_types) {
        AUTO_FREE char *name = xasprintf("gpu:%s", kind->type);
        add_amount(list, "gres", name, kind->count);
    }
    vector_each (license, &tres.licenses)
        add_amount(list, "license", license->name, license->count);
    return list;
}

static json_t *allocated(const struct row *row)
{
    return tres_list(tres_allocated(row->view->arena, row->job));
}

static json_t *requested(const struct row *row)
{
    return tres_list(tres_requested(row->view->arena, row->job));
}

/* Slurm's JSON puts what a step used or read under "requested", and what the step wrote under "consumed". */
static json_t *taken_in(const struct row *row)
{
    json_t *list = json_array();
    add_amount(list, "cpu", NULL, (usage_of(row).user_us + usage_of(row).system_us) / 1000);
    add_amount(list, "mem", NULL, usage_of(row).task_rss_bytes);
    add_amount(list, "fs", "disk", usage_of(row).read_bytes);
    return list;
}

static json_t *most_taken_in(const struct row *row)
{
    if (job_task_count(row->job) == 1)
        return taken_in(row);
    json_t *list = json_array();
    add_amount(list, "mem", NULL, usage_of(row).max_rss_bytes);
    return list;
}

static json_t *written(const struct row *row)
{
    json_t *list = json_array();
    add_amount(list, "fs", "disk", usage_of(row).write_bytes);
    return list;
}

static json_t *most_written(const struct row *row)
{
    return job_task_count(row->job) == 1 ? written(row) : json_array();
}

static json_t *split_seconds(uint64_t time_us)
{
    return json_pack("{sIsI}", "seconds", (json_int_t)(time_us / 1000000), "microseconds",
                     (json_int_t)(time_us % 1000000));
}

static json_t *user_time(const struct row *row)
{
    return split_seconds(usage_of(row).user_us);
}

static json_t *system_time(const struct row *row)
{
    return split_seconds(usage_of(row).system_us);
}

static json_t *total_time(const struct row *row)
{
    return split_seconds(usage_of(row).user_us + usage_of(row).system_us);
}

static json_t *exit_code(const struct row *row)
{
    static const struct job no_status;
    return json_exit_code(sacct_has_exit_status(row) ? row : &(struct row){ row->view, .job = &no_status });
}

static FACT(canceller, row->job->cancelled_by.set
                           ? value_text(view_user_name(row->view, (uint32_t)row->job->cancelled_by.value))
                           : NO_VALUE);

static const struct json_field job_json_fields[] = {
    { "account", AS_TEXT, { fact_account } },
    { "allocation_nodes", AS_INTEGER, { sacct_allocated_nodes } },
    { "array.job_id", AS_INTEGER, { fact_array_id } },
    { "array.task_id", AS_OPTIONAL, { fact_task } },
    { "array.task", AS_TEXT, { fact_task_list } },
    { "array.limits.max.running.tasks", AS_INTEGER, { fact_throttle } },
    { "cluster", AS_TEXT, { fact_cluster } },
    { "comment.job", AS_TEXT, { fact_comment } },
    { "comment.system", AS_TEXT, { fact_failure } },
    { "constraints", AS_TEXT, { fact_features } },
    { "exit_code", AS_BUILT, .build = exit_code },
    { "extra", AS_TEXT, { fact_extra } },
    { "group", AS_TEXT, { fact_group } },
    { "job_id", AS_INTEGER, { fact_raw_id } },
    { "kill_request_user", AS_TEXT, { canceller } },
    { "licenses", AS_TEXT, { fact_licenses } },
    { "name", AS_TEXT, { fact_name } },
    { "nodes", AS_TEXT, { sacct_nodes } },
    { "partition", AS_TEXT, { fact_partition } },
    { "priority", AS_OPTIONAL, { fact_priority } },
    { "qos", AS_TEXT, { fact_qos } },
    { "reservation.name", AS_TEXT, { fact_reservation } },
    { "required.CPUs", AS_INTEGER, { sacct_requested_cpus } },
    { "required.memory_per_cpu", AS_OPTIONAL, { fact_memory_per_cpu } },
    { "required.memory_per_node", AS_OPTIONAL, { fact_memory_per_node } },
    { "restart_cnt", AS_INTEGER, { fact_restarts } },
    { "state.current", AS_LIST, { fact_state } },
    { "state.reason", AS_TEXT, { fact_reason } },
    { "stderr_expanded", AS_TEXT, { fact_stderr } },
    { "stdin_expanded", AS_TEXT, { fact_stdin } },
    { "stdout_expanded", AS_TEXT, { fact_stdout } },
    { "submit_line", AS_TEXT, { fact_submit_line } },
    { "time.elapsed", AS_INTEGER, { fact_elapsed } },
    { "time.eligible", AS_INTEGER, { fact_eligible_time } },
    { "time.end", AS_INTEGER, { sacct_end } },
    { "time.limit", AS_MINUTES, { fact_time_limit } },
    { "time.planned", AS_OPTIONAL, { sacct_wait } },
    { "time.start", AS_INTEGER, { sacct_start } },
    { "time.submission", AS_INTEGER, { fact_submit_time } },
    { "time.suspended", AS_INTEGER, { fact_suspended } },
    { "time.system", AS_BUILT, .build = system_time },
    { "time.total", AS_BUILT, .build = total_time },
    { "time.user", AS_BUILT, .build = user_time },
    { "tres.allocated", AS_BUILT, .build = allocated },
    { "tres.requested", AS_BUILT, .build = requested },
    { "user", AS_TEXT, { fact_user } },
    { "wckey.wckey", AS_TEXT, { fact_wckey } },
    { "working_directory", AS_TEXT, { fact_work_dir } },
};

static const struct json_field step_json_fields[] = {
    { "step.id", AS_TEXT, { sacct_raw_id } },
    { "step.name", AS_TEXT, { fact_name } },
    { "state", AS_LIST, { fact_state } },
    { "exit_code", AS_BUILT, .build = exit_code },
    { "nodes.count", AS_INTEGER, { fact_node_count } },
    { "nodes.range", AS_TEXT, { fact_nodes } },
    { "tasks.count", AS_INTEGER, { fact_tasks } },
    { "time.elapsed", AS_INTEGER, { fact_elapsed } },
    { "time.end", AS_TIME, { sacct_end } },
    { "time.start", AS_TIME, { sacct_start } },
    { "time.suspended", AS_INTEGER, { fact_suspended } },
    { "time.system", AS_BUILT, .build = system_time },
    { "time.total", AS_BUILT, .build = total_time },
    { "time.user", AS_BUILT, .build = user_time },
    { "tres.allocated", AS_BUILT, .build = allocated },
    { "tres.requested.max", AS_BUILT, .build = most_taken_in },
    { "tres.requested.total", AS_BUILT, .build = taken_in },
    { "tres.consumed.max", AS_BUILT, .build = most_written },
    { "tres.consumed.total", AS_BUILT, .build = written },
};

json_t *sacct_json(const struct row *job, const row_vector *steps)
{
    json_t *object = json_from_row(&(struct json_field_table)JSON_FIELD_TABLE(job_json_fields), job),
           *list = json_array();
    vector_each (step, steps)
        json_array_append_new(
            list, json_from_row(&(struct json_field_table)JSON_FIELD_TABLE(step_json_fields), step));
    json_object_set_new(object, "steps", list);
    return object;
}
