#include "cli/slurm/listing/sacct_facts.h"

#include "base/duration.h"
#include "base/size.h"
#include "cli/slurm/listing/tres.h"

#define MICROSECONDS 1000000

bool account_has_exit_status(const struct row *row)
{
    const struct job_run *run = row->job->run;
    return row->step || !run || run->stop_cause == STOP_NONE || run->stop_cause == STOP_FINISHED;
}

struct value account_state(const struct row *row)
{
    const struct job *job = row->job;
    if (job->state == JOB_CANCELLED && job->cancelled_by.set)
        return value_printf(row, "CANCELLED by %" PRId64, job->cancelled_by.value);
    return fact_state(row);
}

struct value account_worst_step_status(const struct row *row)
{
    const struct job_run *run = row->job->run;
    uint32_t worst = 0;
    for (size_t i = 0; run && i < run->steps.count; i++)
        worst = MAX(worst, run->steps.items[i].outcome.exit_code << 8 | run->steps.items[i].outcome.signal);
    return value_printf(row, "%u:%u", worst >> 8, worst & UINT8_MAX);
}

struct value account_wait(const struct row *row)
{
    const struct job *job = row->job;
    int64_t until_ms = job->run ? job->run->start_ms : maybe_or(job->end_ms, row->view->now_ms);
    return value_of(VALUE_DURATION, MAX(until_ms / 1000 - maybe_or(job->eligible_ms, until_ms) / 1000, 0));
}

struct value account_requested_tres(const struct row *row)
{
    struct tres tres = tres_requested(row->view->arena, row->job);
    return tres_value(row->view, &tres, true);
}

struct value account_allocated_tres(const struct row *row)
{
    struct tres tres = tres_allocated(row->view->arena, row->job);
    if (row->step) {
        tres.billing = 0;
        tres.licenses.count = 0;
    }
    return tres_value(row->view, &tres, true);
}

struct value account_requested_cpus(const struct row *row)
{
    return row->step ? fact_cpus(row)
                     : value_number(resources_cpu_count(&row->job->spec->resources, row->job->node_count));
}

FACT(account_raw_id, row->step ? value_printf(row, "%" PRIu64 ".%s", row->job->id, row->step->id)
                               : value_printf(row, "%" PRIu64, row->job->id));
FACT(account_exit_status, account_has_exit_status(row) ? fact_exit_status(row) : value_text("0:0"));
FACT(account_start, row->job->run ? fact_start_time(row) : account_end(row));
FACT(account_end, value_maybe_time(row->job->end_ms));
FACT(account_limit_minutes,
     row->job->time_limit_s < DURATION_UNLIMITED ? value_number(row->job->time_limit_s / 60) : NO_VALUE);
FACT(account_elapsed_s, value_number(fact_elapsed(row).number));
FACT(account_cpu_time_s, value_number(fact_elapsed(row).number *job_cpu_count(row->job)));
FACT(account_cpu_time, value_of(VALUE_DURATION, account_cpu_time_s(row).number));
FACT(account_cpu_wait_s, value_number(account_wait(row).number *account_requested_cpus(row).number));
FACT(account_cpu_wait, value_of(VALUE_DURATION, account_cpu_wait_s(row).number));
FACT(account_nodes, row->job->run ? fact_nodes(row) : value_text("None assigned"));
FACT(account_allocated_nodes, row->job->run ? fact_node_count(row) : value_number(0));
FACT(account_requested_nodes, row->step ? fact_node_count(row) : value_number(row->job->node_count));
FACT(account_requested_memory, value_bytes(tres_requested(row->view->arena, row->job).memory_bytes));

const struct usage *usage_of(const struct row *row)
{
    const struct job_run *run = row->job->run;
    return run && run->outcome ? &run->outcome->usage : NULL;
}

/* Under an hour, it has milliseconds. */
static struct value cpu_time(const struct row *row, uint64_t time_us)
{
    uint64_t seconds = time_us / MICROSECONDS, milliseconds = time_us % MICROSECONDS / 1000;
    if (seconds >= 3600 || !milliseconds)
        return value_of(VALUE_DURATION, (int64_t)seconds);
    return value_printf(row, "%02" PRIu64 ":%02" PRIu64 ".%03" PRIu64, seconds / 60, seconds % 60,
                        milliseconds);
}

static uint64_t total_us(const struct usage *usage)
{
    return usage ? usage->user_us + usage->system_us : 0;
}

static struct value disk_bytes(const struct row *row, uint64_t bytes)
{
    if (!bytes || row->view->original_units)
        return value_number((int64_t)bytes);
    if (!row->view->unit)
        return value_printf(row, "%.2fM", (double)bytes / MIB);
    struct buffer *out = view_scratch(row->view);
    view_add_size(row->view, number_divide_up(bytes, KIB), 'K', out);
    return value_buffer(out);
}

struct value usage_memory(const struct row *row)
{
    const struct usage *usage = usage_of(row);
    if (!usage)
        return NO_VALUE;
    if (row->view->original_units)
        return value_number((int64_t)usage->max_rss_bytes);
    struct buffer *out = view_scratch(row->view);
    view_add_size(row->view, number_divide_up(usage->max_rss_bytes, KIB), 'K', out);
    return value_buffer(out);
}

struct value usage_tres_in(const struct row *row)
{
    const struct usage *usage = usage_of(row);
    if (!usage)
        return NO_VALUE;
    struct buffer *out = view_scratch(row->view);
    buffer_printf(out,
                  "cpu=%s,fs/disk=%" PRIu64 ",mem=", duration_padded_text(usage_task_cpu(row).number).text,
                  usage->read_bytes);
    view_add_size(row->view, number_divide_up(usage->max_rss_bytes, KIB), 'K', out);
    return value_buffer(out);
}

FACT(usage_total_cpu, cpu_time(row, total_us(usage_of(row))));
FACT(usage_user_cpu, cpu_time(row, usage_of(row) ? usage_of(row)->user_us : 0));
FACT(usage_system_cpu, cpu_time(row, usage_of(row) ? usage_of(row)->system_us : 0));
FACT(usage_task_cpu,
     usage_of(row) ? value_of(VALUE_DURATION, (int64_t)(total_us(usage_of(row)) / MICROSECONDS)) : NO_VALUE);
FACT(usage_read, usage_of(row) ? disk_bytes(row, usage_of(row)->read_bytes) : NO_VALUE);
FACT(usage_written, usage_of(row) ? disk_bytes(row, usage_of(row)->write_bytes) : NO_VALUE);
FACT(usage_node, usage_of(row) ? fact_batch_host(row) : NO_VALUE);
FACT(usage_task, usage_of(row) ? value_number(0) : NO_VALUE);
FACT(usage_tres_out,
     usage_of(row) ? value_printf(row, "fs/disk=%" PRIu64, usage_of(row)->write_bytes) : NO_VALUE);
