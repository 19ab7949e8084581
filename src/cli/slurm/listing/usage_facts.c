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

static struct value if_single_task(const struct row *row, struct value value)
{
    return tasks_of(row) == 1 ? if_measured(row, value) : NO_VALUE;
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

struct value usage_max_memory_node(const struct row *row)
{
    const struct job_step *step = row->step ? row->step->record : NULL;
    if (!is_measured(row) || !step || step->node_allocs.count == 1)
        return if_measured(row, fact_batch_host(row));
    AUTO_ARENA struct arena arena = { 0 };
    u32_vector node_of_rank;
    uint32_t rank = usage_of(row).max_rss_task;
    if (step->distribution == DISTRIBUTION_ARBITRARY ||
        !step_layout(&arena, step, &(u32_vector){ 0 }, &node_of_rank, &(struct error){ 0 }) ||
        rank >= node_of_rank.count)
        return NO_VALUE;
    return value_text(step->node_allocs.items[node_of_rank.items[rank]].node);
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

struct value usage_tres_in_max(const struct row *row)
{
    if (tasks_of(row) == 1)
        return taken_in(row, 1);
    struct buffer *out = view_scratch(row->view);
    buffer_add(out, "mem=");
    view_add_size(row->view, number_divide_up(usage_of(row).max_rss_bytes, KIB), 'K', out);
    return if_measured(row, value_buffer(out));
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
FACT(usage_max_memory_task, if_measured(row, value_number(usage_of(row).max_rss_task)));
FACT(usage_max_virtual_memory, memory(row, usage_of(row).max_vm_bytes));

FACT(usage_tres_in_total, taken_in(row, 1));
FACT(usage_tres_in_mean, taken_in(row, tasks_of(row)));
FACT(usage_tres_out_total, given_out(row, 1));
FACT(usage_tres_out_mean, given_out(row, tasks_of(row)));

FACT(usage_single_task_cpu, if_single_task(row, usage_mean_cpu(row)));
FACT(usage_single_task_read, if_single_task(row, usage_mean_read(row)));
FACT(usage_single_task_written, if_single_task(row, usage_mean_written(row)));
FACT(usage_single_task_faults, if_single_task(row, usage_mean_faults(row)));
FACT(usage_single_task_virtual_memory, if_single_task(row, usage_max_virtual_memory(row)));
FACT(usage_single_task_tres_in, if_single_task(row, taken_in(row, 1)));
FACT(usage_single_task_tres_out, if_single_task(row, given_out(row, 1)));
FACT(usage_single_task_node, if_single_task(row, fact_batch_host(row)));
FACT(usage_single_task_task, if_single_task(row, value_number(0)));
