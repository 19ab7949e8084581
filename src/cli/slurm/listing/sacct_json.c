#include "cli/slurm/listing/sacct_json.h"

#include "base/size.h"
#include "cli/slurm/listing/job_json.h"
#include "cli/slurm/listing/sacct_facts.h"
#include "cli/slurm/listing/sacct_options.h"
#include "cli/slurm/listing/tres.h"
#include "cli/slurm/listing/usage_facts.h"

/* Slurm fixes the ids below 1000, and numbers the others in each cluster. rota numbers only those of GPUs. */
enum tres_id {
    ID_NONE = 0,
    ID_CPU = 1,
    ID_MEMORY = 2,
    ID_ENERGY = 3,
    ID_NODE = 4,
    ID_BILLING = 5,
    ID_DISK = 6,
    ID_VIRTUAL_MEMORY = 7,
    ID_PAGES = 8,
    ID_GPU = 1001,
    ID_GPU_MEMORY = 1002,
    ID_GPU_USE = 1003,
};

struct amount {
    const char *type, *name;
    enum tres_id id;
    uint64_t count;
    /* In a minimum or a maximum, these say which task had the amount. */
    const char *node;
    uint32_t task;
};

static void add_amount(struct json_document *document, struct amount amount)
{
    if (!amount.count)
        return;
    json_write_comma(document);
    json_write_text(document, "{\"type\": ", amount.type);
    json_write_text(document, ", \"name\": ", amount.name);
    json_write_number(document, ", \"id\": ", amount.id);
    json_write_number(document, ", \"count\": ", (int64_t)amount.count);
    if (amount.node) {
        json_write_number(document, ", \"task\": ", amount.task);
        json_write_text(document, ", \"node\": ", amount.node);
    }
    buffer_add(&document->out, "}");
}

static void write_tres(struct json_document *document, struct arena *arena, struct tres tres)
{
    buffer_add(&document->out, "[");
    add_amount(document, (struct amount){ "cpu", NULL, ID_CPU, tres.cpus });
    add_amount(document, (struct amount){ "mem", NULL, ID_MEMORY, number_divide_up(tres.memory_bytes, MIB) });
    add_amount(document, (struct amount){ "node", NULL, ID_NODE, tres.nodes });
    add_amount(document, (struct amount){ "billing", NULL, ID_BILLING, tres.billing });
    vector_each (gres, &tres.gres)
        add_amount(document,
                   (struct amount){ "gres", gres->name, gres_is_gpu(gres) ? ID_GPU : ID_NONE, gres->count });
    vector_each (kind, &tres.gpu_types)
        add_amount(document, (struct amount){ "gres", arena_printf(arena, "gpu:%s", kind->type), ID_NONE,
                                              kind->count });
    add_amount(document, (struct amount){ "gres", "gpumem", ID_GPU_MEMORY, tres.gpu_memory_bytes / MIB });
    vector_each (license, &tres.licenses)
        add_amount(document, (struct amount){ "license", license->name, ID_NONE, license->count });
    buffer_add(&document->out, "]");
}

static WRITER(allocated, write_tres(document, row->view->arena, tres_of_row(row)));

static WRITER(requested, write_tres(document, row->view->arena, tres_requested(row->view->arena, row->job)));

/* Slurm's JSON puts what a step used or read under "requested", and what the step wrote under "consumed". */
enum direction {
    TAKEN_IN,
    WRITTEN,
};

static const struct measure {
    const char *type, *name;
    enum tres_id id;
    enum task_measure measure;
    uint32_t unit;
    enum direction direction;
} measures[] = {
    { "cpu", NULL, ID_CPU, TASK_CPU_US, 1000, TAKEN_IN },
    { "mem", NULL, ID_MEMORY, TASK_RSS_BYTES, 1, TAKEN_IN },
    { "fs", "disk", ID_DISK, TASK_READ_BYTES, 1, TAKEN_IN },
    { "vmem", NULL, ID_VIRTUAL_MEMORY, TASK_VM_BYTES, 1, TAKEN_IN },
    { "pages", NULL, ID_PAGES, TASK_MAJOR_FAULTS, 1, TAKEN_IN },
    { "fs", "disk", ID_DISK, TASK_WRITE_BYTES, 1, WRITTEN },
};

static uint32_t tasks_of(const struct row *row)
{
    return MAX(job_task_count(row->job), 1);
}

/* GPUs are measured for the step as a whole. Each amount is divided into `parts`. */
static void add_gpu_use(struct json_document *document, const struct usage *usage, uint32_t parts,
                        const char *node)
{
    uint64_t percent =
        usage->gpu_watched_ms ? 100 * usage->gpu_busy_ms * usage->gpus / usage->gpu_watched_ms : 0;
    add_amount(document,
               (struct amount){ "energy", NULL, ID_ENERGY, usage->gpu_energy_mj / 1000 / parts, node });
    add_amount(document, (struct amount){ "gres", "gpumem", ID_GPU_MEMORY,
                                          usage->gpu_memory_peak_bytes / parts, node });
    add_amount(document, (struct amount){ "gres", "gpuutil", ID_GPU_USE, percent / parts, node });
}

/* Writes the step's totals, each divided into `parts`. `node` is given if they stand for a single task's
 * extremes. */
static void write_totals(struct json_document *document, const struct row *row, enum direction direction,
                         uint32_t parts, const char *node)
{
    struct usage usage = usage_of(row);
    const uint64_t totals[TASK_MEASURE_COUNT] = {
        [TASK_CPU_US] = usage_cpu_us(&usage),
        [TASK_READ_BYTES] = usage.read_bytes,
        [TASK_WRITE_BYTES] = usage.write_bytes,
        [TASK_MAJOR_FAULTS] = usage.major_faults,
        [TASK_RSS_BYTES] = usage.task_rss_bytes,
        [TASK_VM_BYTES] = usage.task_spread    ? usage.task_spread->vm_bytes.sum
                          : tasks_of(row) == 1 ? usage.max_vm_bytes
                                               : 0,
    };
    buffer_add(&document->out, "[");
    for (const struct measure *each = measures; each < measures + COUNT_OF(measures); each++) {
        if (each->direction == direction)
            add_amount(document, (struct amount){ each->type, each->name, each->id,
                                                  totals[each->measure] / each->unit / parts, node });
    }
    if (direction == TAKEN_IN)
        add_gpu_use(document, &usage, parts, node);
    buffer_add(&document->out, "]");
}

static void write_extremes(struct json_document *document, const struct row *row, enum direction direction,
                           enum side side)
{
    if (tasks_of(row) == 1) {
        write_totals(document, row, direction, 1, fact_batch_host(row).text);
        return;
    }
    buffer_add(&document->out, "[");
    for (const struct measure *each = measures; each < measures + COUNT_OF(measures); each++) {
        if (each->direction != direction)
            continue;
        struct extreme extreme = usage_extreme(row, each->measure, side);
        if (extreme.is_known)
            add_amount(document,
                       (struct amount){ each->type, each->name, each->id, extreme.amount / each->unit,
                                        text_or(usage_node(row, extreme).text, ""), extreme.rank });
    }
    buffer_add(&document->out, "]");
}

static WRITER(taken_in, write_totals(document, row, TAKEN_IN, 1, NULL));
static WRITER(mean_taken_in, write_totals(document, row, TAKEN_IN, tasks_of(row), NULL));
static WRITER(least_taken_in, write_extremes(document, row, TAKEN_IN, LEAST));
static WRITER(most_taken_in, write_extremes(document, row, TAKEN_IN, MOST));
static WRITER(written, write_totals(document, row, WRITTEN, 1, NULL));
static WRITER(mean_written, write_totals(document, row, WRITTEN, tasks_of(row), NULL));
static WRITER(least_written, write_extremes(document, row, WRITTEN, LEAST));
static WRITER(most_written, write_extremes(document, row, WRITTEN, MOST));

static void write_seconds(struct json_document *document, uint64_t time_us)
{
    json_write_number(document, "{\"seconds\": ", (int64_t)(time_us / 1000000));
    json_write_number(document, ", \"microseconds\": ", (int64_t)(time_us % 1000000));
    buffer_add(&document->out, "}");
}

static WRITER(user_time, write_seconds(document, usage_of(row).user_us));

static WRITER(system_time, write_seconds(document, usage_of(row).system_us));

static void total_time(struct json_document *document, const struct row *row)
{
    struct usage usage = usage_of(row);
    write_seconds(document, usage_cpu_us(&usage));
}

static void exit_code(struct json_document *document, const struct row *row)
{
    bool shown = sacct_has_exit_status(row);
    json_write_exit_code(document, shown ? (uint32_t)fact_exit_code(row).number : 0,
                         shown ? (uint32_t)fact_exit_signal(row).number : 0);
}

static void node_names(struct json_document *document, const struct row *row)
{
    buffer_add(&document->out, "[");
    vector_each (alloc, &row->job->allocation->node_allocs) {
        json_write_comma(document);
        json_write_text(document, "", alloc->node);
    }
    buffer_add(&document->out, "]");
}

static FACT(canceller, row->job->cancelled_by.set
                           ? value_text(view_user_name(row->view, (uint32_t)row->job->cancelled_by.value))
                           : NO_VALUE);
static FACT(member_partition, value_text(row->job->spec->member_partition));
static FACT(start_flags, value_text(row->job->allocation ? "START_RECEIVED" : "NONE"));
static FACT(stdin_pattern, value_text(row->job->spec->stdin_path));
static FACT(stdout_pattern, value_text(row->job->spec->stdout_path));
static FACT(stderr_pattern, value_text(row->job->spec->stderr_path));

static const struct json_field step_json_fields[] = {
    { "step.id", AS_TEXT, { sacct_raw_id } },
    { "step.name", AS_TEXT, { fact_name } },
    { "state", AS_LIST, { fact_state } },
    { "exit_code", AS_WRITTEN, .write = exit_code },
    { "kill_request_user", AS_TEXT, { canceller } },
    { "pid", AS_TEXT },
    { "CPU.governor", AS_CONSTANT, .constant = "\"0\"" },
    { "CPU.requested_frequency.min", AS_SET },
    { "CPU.requested_frequency.max", AS_SET },
    { "nodes.count", AS_INTEGER, { fact_node_count } },
    { "nodes.range", AS_TEXT, { fact_nodes } },
    { "nodes.list", AS_WRITTEN, .write = node_names },
    { "statistics.CPU.actual_frequency", AS_INTEGER },
    { "statistics.energy.consumed", AS_SET, { usage_energy_raw } },
    { "task.distribution", AS_TEXT, { json_distribution } },
    { "tasks.count", AS_INTEGER, { fact_tasks } },
    { "time.elapsed", AS_INTEGER, { fact_elapsed } },
    { "time.end", AS_SET, { sacct_end } },
    { "time.start", AS_SET, { sacct_start } },
    { "time.suspended", AS_INTEGER, { fact_suspended } },
    { "time.system", AS_WRITTEN, .write = system_time },
    { "time.total", AS_WRITTEN, .write = total_time },
    { "time.user", AS_WRITTEN, .write = user_time },
    { "tres.allocated", AS_WRITTEN, .write = allocated },
    { "tres.requested.max", AS_WRITTEN, .write = most_taken_in },
    { "tres.requested.min", AS_WRITTEN, .write = least_taken_in },
    { "tres.requested.average", AS_WRITTEN, .write = mean_taken_in },
    { "tres.requested.total", AS_WRITTEN, .write = taken_in },
    { "tres.consumed.max", AS_WRITTEN, .write = most_written },
    { "tres.consumed.min", AS_WRITTEN, .write = least_written },
    { "tres.consumed.average", AS_WRITTEN, .write = mean_written },
    { "tres.consumed.total", AS_WRITTEN, .write = written },
};

static void steps(struct json_document *document, const struct row *row)
{
    static const struct json_field_table table = JSON_FIELD_TABLE(step_json_fields, STAMPS_NONE);
    const struct sacct *sacct = document->context;
    row_vector rows = { 0 };
    if (!sacct->no_steps)
        steps_add_rows(row->view->arena, row, &sacct->refs, &rows);
    buffer_add(&document->out, "[");
    vector_each (step, &rows) {
        json_write_comma(document);
        json_write_row(document, &table, step);
    }
    buffer_add(&document->out, "]");
}

static const struct json_field job_json_fields[] = {
    { "account", AS_TEXT, { fact_account } },
    { "allocation_nodes", AS_INTEGER, { sacct_allocated_nodes } },
    { "array.job_id", AS_INTEGER, { fact_array_id } },
    { "array.task_id", AS_OPTIONAL, { fact_task } },
    { "array.task", AS_TEXT, { fact_task_list } },
    { "array.limits.max.running.tasks", AS_INTEGER, { fact_throttle } },
    { "association.account", AS_TEXT, { fact_account } },
    { "association.cluster", AS_TEXT, { fact_cluster } },
    { "association.partition", AS_TEXT, { member_partition } },
    { "association.user", AS_TEXT, { fact_user } },
    { "association.id", AS_INTEGER },
    { "block", AS_TEXT },
    { "cluster", AS_TEXT, { fact_cluster } },
    { "comment.administrator", AS_TEXT },
    { "comment.job", AS_TEXT, { fact_comment } },
    { "comment.system", AS_TEXT, { fact_failure } },
    { "constraints", AS_TEXT, { fact_features } },
    { "container", AS_TEXT },
    { "derived_exit_code", AS_WRITTEN, .write = json_write_derived_exit_code },
    { "exit_code", AS_WRITTEN, .write = exit_code },
    { "extra", AS_TEXT, { fact_extra } },
    { "failed_node", AS_TEXT },
    { "flags", AS_LIST, { start_flags } },
    { "group", AS_TEXT, { fact_group } },
    { "het.job_id", AS_INTEGER, { fact_het_id } },
    { "het.job_offset", AS_OPTIONAL, { fact_het_offset } },
    { "hold", AS_BOOLEAN, { json_is_held } },
    { "job_id", AS_INTEGER, { fact_raw_id } },
    { "kill_request_user", AS_TEXT, { canceller } },
    { "licenses", AS_TEXT, { fact_licenses } },
    { "mcs.label", AS_TEXT },
    { "name", AS_TEXT, { fact_name } },
    { "nodes", AS_TEXT, { sacct_nodes } },
    { "partition", AS_TEXT, { fact_partition } },
    { "priority", AS_OPTIONAL, { fact_priority } },
    { "qos", AS_TEXT, { fact_qos } },
    { "qosreq", AS_TEXT, { fact_qos } },
    { "reservation.id", AS_INTEGER },
    { "reservation.name", AS_TEXT, { fact_reservation } },
    { "required.CPUs", AS_INTEGER, { sacct_requested_cpus } },
    { "required.memory_per_cpu", AS_OPTIONAL, { fact_memory_per_cpu } },
    { "required.memory_per_node", AS_OPTIONAL, { fact_memory_per_node } },
    { "restart_cnt", AS_INTEGER, { fact_restarts } },
    { "script", AS_TEXT },
    { "state.current", AS_LIST, { fact_state } },
    { "state.reason", AS_TEXT, { fact_reason } },
    { "stderr", AS_TEXT, { stderr_pattern } },
    { "stderr_expanded", AS_TEXT, { fact_stderr } },
    { "stdin", AS_TEXT, { stdin_pattern } },
    { "stdin_expanded", AS_TEXT, { fact_stdin } },
    { "stdout", AS_TEXT, { stdout_pattern } },
    { "stdout_expanded", AS_TEXT, { fact_stdout } },
    { "steps", AS_WRITTEN, .write = steps },
    { "submit_line", AS_TEXT, { fact_submit_line } },
    { "time.elapsed", AS_INTEGER, { fact_elapsed } },
    { "time.eligible", AS_INTEGER, { fact_eligible_time } },
    { "time.end", AS_INTEGER, { sacct_end } },
    { "time.limit", AS_MINUTES, { fact_time_limit } },
    { "time.planned", AS_OPTIONAL, { sacct_wait } },
    { "time.start", AS_INTEGER, { sacct_start } },
    { "time.submission", AS_INTEGER, { fact_submit_time } },
    { "time.suspended", AS_INTEGER, { fact_suspended } },
    { "time.system", AS_WRITTEN, .write = system_time },
    { "time.total", AS_WRITTEN, .write = total_time },
    { "time.user", AS_WRITTEN, .write = user_time },
    { "tres.allocated", AS_WRITTEN, .write = allocated },
    { "tres.requested", AS_WRITTEN, .write = requested },
    { "used_gres", AS_TEXT },
    { "user", AS_TEXT, { fact_user } },
    { "wckey.wckey", AS_TEXT, { fact_wckey } },
    { "wckey.flags", AS_LIST },
    { "working_directory", AS_TEXT, { fact_work_dir } },
};

const struct json_field_table sacct_json_job = JSON_FIELD_TABLE(job_json_fields, STAMPS_NONE);
