#include "cli/slurm/listing/usage_facts.h"

#include "base/duration.h"
#include "base/size.h"
#include "model/step_layout.h"

#define MICROSECONDS 1000000

struct usage usage_of(const struct row *row)
{
    const struct allocation *allocation = row->job->allocation;
    if (!row->step)
        return job_usage(row->job);
    return allocation->outcome ? allocation->outcome->usage : (struct usage){ 0 };
}

static bool is_measured(const struct row *row)
{
    return row->step && row->job->allocation->outcome;
}

static struct value if_measured(const struct row *row, struct value value)
{
    return is_measured(row) ? value : NO_VALUE;
}

static uint64_t tasks_of(const struct row *row)
{
    return MAX(job_task_count(row->job), 1);
}

static uint64_t cpu_us(const struct row *row)
{
    return usage_of(row).user_us + usage_of(row).system_us;
}

/* A time of less than an hour is shown with milliseconds. */
static struct value cpu_time(const struct row *row, uint64_t time_us)
{
    uint64_t seconds = time_us / MICROSECONDS, milliseconds = time_us % MICROSECONDS / 1000;
    if (seconds >= 3600 || !milliseconds)
        return value_of(VALUE_DURATION, (int64_t)seconds);
    return value_printf(row, "%02" PRIu64 ":%02" PRIu64 ".%03" PRIu64, seconds / 60, seconds % 60,
                        milliseconds);
}

static struct value memory(const struct row *row, uint64_t bytes)
{
    if (row->view->original_units)
        return if_measured(row, value_number((int64_t)bytes));
    struct buffer *out = view_scratch(row->view);
    view_add_size(row->view, number_divide_up(bytes, KIB), 'K', out);
    return if_measured(row, value_buffer(out));
}

static struct value disk(const struct row *row, uint64_t bytes)
{
    if (!bytes || row->view->original_units || row->view->unit)
        return memory(row, bytes);
    return if_measured(row, value_printf(row, "%.2fM", (double)bytes / MIB));
}

/* A single task is its own extreme. Of several tasks, some may have run on a node that gave no figures for
 * each. */
static struct task_spread spread_of(const struct row *row)
{
    struct usage usage = usage_of(row);
    struct task_spread spread = { 0 };
    if (!is_measured(row))
        return spread;
    const uint64_t amounts[] = {
        [TASK_CPU_US] = cpu_us(row),
        [TASK_READ_BYTES] = usage.read_bytes,
        [TASK_WRITE_BYTES] = usage.write_bytes,
        [TASK_MAJOR_FAULTS] = usage.major_faults,
        [TASK_RSS_BYTES] = usage.max_rss_bytes,
        [TASK_VM_BYTES] = usage.max_vm_bytes,
    };
    if (tasks_of(row) == 1)
        task_spread_add_task(&spread, 0, amounts);
    else if (usage.task_spread && usage.task_spread->tasks == usage.tasks)
        spread = *usage.task_spread;
    return spread;
}

struct extreme usage_extreme(const struct row *row, enum task_measure measure, enum side side)
{
    struct task_spread spread = spread_of(row);
    if (!spread.tasks && measure == TASK_RSS_BYTES && side == MOST)
        return (struct extreme){ is_measured(row), usage_of(row).max_rss_bytes, usage_of(row).max_rss_task };
    struct task_extremes both = task_spread_get(&spread, measure);
    return side == MOST ? (struct extreme){ spread.tasks, both.max, both.max_rank }
                        : (struct extreme){ spread.tasks, both.min, both.min_rank };
}

/* The controller is not told the ranks' nodes under an arbitrary distribution. */
struct value usage_node(const struct row *row, struct extreme extreme)
{
    const struct job_step *step = row->step ? row->step->record : NULL;
    if (!extreme.is_known)
        return NO_VALUE;
    if (!step || step->node_allocs.count == 1)
        return fact_batch_host(row);
    AUTO_ARENA struct arena arena = { 0 };
    u32_vector node_of_rank;
    if (step->distribution == DISTRIBUTION_ARBITRARY ||
        !step_layout(&arena, step, &(u32_vector){ 0 }, &node_of_rank, &(struct error){ 0 }) ||
        extreme.rank >= node_of_rank.count)
        return NO_VALUE;
    return value_text(step->node_allocs.items[node_of_rank.items[extreme.rank]].node);
}

static struct value task_of(const struct row *row, struct extreme extreme)
{
    (void)row;
    return extreme.is_known ? value_number(extreme.rank) : NO_VALUE;
}

static struct value amount_of(const struct row *row, enum task_measure measure, enum side side)
{
    struct extreme extreme = usage_extreme(row, measure, side);
    if (!extreme.is_known)
        return NO_VALUE;
    return measure == TASK_CPU_US         ? value_of(VALUE_DURATION, (int64_t)(extreme.amount / MICROSECONDS))
           : measure == TASK_MAJOR_FAULTS ? value_number((int64_t)extreme.amount)
                                          : disk(row, extreme.amount);
}

static struct value mean_virtual_memory(const struct row *row)
{
    struct task_spread spread = spread_of(row);
    return spread.tasks ? memory(row, spread.vm_bytes.sum / spread.tasks) : NO_VALUE;
}

static struct value taken_in(const struct row *row, uint64_t parts)
{
    struct usage usage = usage_of(row);
    struct buffer *out = view_scratch(row->view);
    buffer_printf(out, "cpu=%s", duration_padded_text((int64_t)(cpu_us(row) / parts / MICROSECONDS)).text);
    if (usage.gpu_energy_ms)
        buffer_printf(out, ",energy=%" PRIu64, usage.gpu_energy_mj / 1000 / parts);
    buffer_printf(out, ",fs/disk=%" PRIu64, usage.read_bytes / parts);
    if (usage.gpus && !usage_lacks_gpu_memory(&usage)) {
        buffer_add(out, ",gres/gpumem=");
        view_add_size(row->view, usage.gpu_memory_peak_bytes / parts / MIB, 'M', out);
    }
    if (usage.gpu_watched_ms)
        buffer_printf(out, ",gres/gpuutil=%.0f",
                      100.0 * (double)(usage.gpu_busy_ms * usage.gpus) /
                          (double)(usage.gpu_watched_ms * parts));
    buffer_add(out, ",mem=");
    view_add_size(row->view, number_divide_up(usage.task_rss_bytes / parts, KIB), 'K', out);
    buffer_printf(out, ",pages=%" PRIu64, usage.major_faults / parts);
    return if_measured(row, value_buffer(out));
}

enum tres_detail {
    AMOUNT,
    NODE,
    TASK,
};

static void add_amount(const struct row *row, enum task_measure measure, uint64_t amount, struct buffer *out)
{
    if (measure == TASK_CPU_US)
        buffer_add(out, duration_padded_text((int64_t)(amount / MICROSECONDS)).text);
    else if (measure == TASK_RSS_BYTES)
        view_add_size(row->view, number_divide_up(amount, KIB), 'K', out);
    else
        buffer_printf(out, "%" PRIu64, amount);
}

/* Lists the extremes of what tasks took in, or gave out, as in "cpu=00:01:00,mem=2G" or "cpu=n1,mem=n2". */
static struct value tres_extremes(const struct row *row, bool is_out, enum side side, enum tres_detail detail)
{
    static const char *const names[] = { [TASK_CPU_US] = "cpu",
                                         [TASK_READ_BYTES] = "fs/disk",
                                         [TASK_WRITE_BYTES] = "fs/disk",
                                         [TASK_RSS_BYTES] = "mem",
                                         [TASK_MAJOR_FAULTS] = "pages" };
    static const enum task_measure order[] = { TASK_CPU_US, TASK_READ_BYTES, TASK_WRITE_BYTES, TASK_RSS_BYTES,
                                               TASK_MAJOR_FAULTS };
    /* GPUs are measured for the step as a whole, so only a single task's list can include them. */
    if (!is_out && detail == AMOUNT && tasks_of(row) == 1)
        return taken_in(row, 1);
    AUTO_BUFFER struct buffer list = { 0 };
    for (const enum task_measure *measure = order; measure < order + COUNT_OF(order); measure++) {
        struct extreme extreme = usage_extreme(row, *measure, side);
        struct value place = detail == NODE ? usage_node(row, extreme) : task_of(row, extreme);
        if (is_out != (*measure == TASK_WRITE_BYTES) || place.kind == VALUE_ABSENT)
            continue;
        buffer_separate(&list, ",");
        buffer_printf(&list, "%s=", names[*measure]);
        if (detail == AMOUNT)
            add_amount(row, *measure, extreme.amount, &list);
        else
            value_format(row->view, place, &list);
    }
    return list.size ? value_printf(row, "%s", list.data) : NO_VALUE;
}

static struct value given_out(const struct row *row, uint64_t parts)
{
    return if_measured(row, value_printf(row, "fs/disk=%" PRIu64, usage_of(row).write_bytes / parts));
}

/* Energy is that of the GPUs, in joules. Without a measurement, a step shows 0 and a job nothing, as in
 * Slurm. */
static struct value energy(const struct row *row, bool is_raw)
{
    struct usage usage = usage_of(row);
    uint64_t joules = usage.gpu_energy_mj / 1000;
    if (!usage.gpu_energy_ms && !row->step)
        return NO_VALUE;
    if (is_raw || joules < 1000 || row->view->original_units)
        return value_number((int64_t)joules);
    const char *unit = "KMGTP";
    double amount = (double)joules / 1000;
    for (; amount >= 1000 && unit[1]; unit++)
        amount /= 1000;
    return value_printf(row, "%.2f%c", amount, *unit);
}

FACT(usage_energy, energy(row, false));
FACT(usage_energy_raw, energy(row, true));
FACT(usage_total_cpu, cpu_time(row, cpu_us(row)));
FACT(usage_user_cpu, cpu_time(row, usage_of(row).user_us));
FACT(usage_system_cpu, cpu_time(row, usage_of(row).system_us));

FACT(usage_mean_cpu,
     if_measured(row, value_of(VALUE_DURATION, (int64_t)(cpu_us(row) / tasks_of(row) / MICROSECONDS))));
FACT(usage_mean_memory, memory(row, usage_of(row).task_rss_bytes / tasks_of(row)));
FACT(usage_mean_read, disk(row, usage_of(row).read_bytes / tasks_of(row)));
FACT(usage_mean_written, disk(row, usage_of(row).write_bytes / tasks_of(row)));
FACT(usage_mean_faults,
     if_measured(row, value_number((int64_t)(usage_of(row).major_faults / tasks_of(row)))));

FACT(usage_max_memory, memory(row, usage_of(row).max_rss_bytes));
FACT(usage_max_virtual_memory, memory(row, usage_of(row).max_vm_bytes));

FACT(usage_tres_in_total, taken_in(row, 1));
FACT(usage_tres_in_mean, taken_in(row, tasks_of(row)));
FACT(usage_tres_out_total, given_out(row, 1));
FACT(usage_tres_out_mean, given_out(row, tasks_of(row)));

FACT(usage_mean_virtual_memory, mean_virtual_memory(row));

FACT(usage_min_cpu, amount_of(row, TASK_CPU_US, LEAST));
FACT(usage_min_cpu_node, usage_node(row, usage_extreme(row, TASK_CPU_US, LEAST)));
FACT(usage_min_cpu_task, task_of(row, usage_extreme(row, TASK_CPU_US, LEAST)));
FACT(usage_max_read, amount_of(row, TASK_READ_BYTES, MOST));
FACT(usage_max_read_node, usage_node(row, usage_extreme(row, TASK_READ_BYTES, MOST)));
FACT(usage_max_read_task, task_of(row, usage_extreme(row, TASK_READ_BYTES, MOST)));
FACT(usage_max_written, amount_of(row, TASK_WRITE_BYTES, MOST));
FACT(usage_max_written_node, usage_node(row, usage_extreme(row, TASK_WRITE_BYTES, MOST)));
FACT(usage_max_written_task, task_of(row, usage_extreme(row, TASK_WRITE_BYTES, MOST)));
FACT(usage_max_faults, amount_of(row, TASK_MAJOR_FAULTS, MOST));
FACT(usage_max_faults_node, usage_node(row, usage_extreme(row, TASK_MAJOR_FAULTS, MOST)));
FACT(usage_max_faults_task, task_of(row, usage_extreme(row, TASK_MAJOR_FAULTS, MOST)));
FACT(usage_max_memory_node, usage_node(row, usage_extreme(row, TASK_RSS_BYTES, MOST)));
FACT(usage_max_memory_task, task_of(row, usage_extreme(row, TASK_RSS_BYTES, MOST)));
FACT(usage_max_virtual_memory_node, usage_node(row, usage_extreme(row, TASK_VM_BYTES, MOST)));
FACT(usage_max_virtual_memory_task, task_of(row, usage_extreme(row, TASK_VM_BYTES, MOST)));

FACT(usage_tres_in_min, tres_extremes(row, false, LEAST, AMOUNT));
FACT(usage_tres_in_min_node, tres_extremes(row, false, LEAST, NODE));
FACT(usage_tres_in_min_task, tres_extremes(row, false, LEAST, TASK));
FACT(usage_tres_in_max, tres_extremes(row, false, MOST, AMOUNT));
FACT(usage_tres_in_max_node, tres_extremes(row, false, MOST, NODE));
FACT(usage_tres_in_max_task, tres_extremes(row, false, MOST, TASK));
FACT(usage_tres_out_min, tres_extremes(row, true, LEAST, AMOUNT));
FACT(usage_tres_out_min_node, tres_extremes(row, true, LEAST, NODE));
FACT(usage_tres_out_min_task, tres_extremes(row, true, LEAST, TASK));
FACT(usage_tres_out_max, tres_extremes(row, true, MOST, AMOUNT));
FACT(usage_tres_out_max_node, tres_extremes(row, true, MOST, NODE));
FACT(usage_tres_out_max_task, tres_extremes(row, true, MOST, TASK));
