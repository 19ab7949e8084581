#include "cli/slurm/listing/sacct_facts.h"

#include "base/duration.h"
#include "cli/slurm/listing/tres.h"
#include "model/step_status.h"

bool sacct_has_exit_status(const struct row *row)
{
    const struct allocation *allocation = row->job->allocation;
    return row->step || !allocation || allocation->stop_cause == STOP_NONE ||
           allocation->stop_cause == STOP_FINISHED;
}

struct value sacct_state(const struct row *row)
{
    const struct job *job = row->job;
    if (job->state == JOB_CANCELLED && job->cancelled_by.set)
        return value_printf(row, "CANCELLED by %" PRId64, job->cancelled_by.value);
    return fact_state(row);
}

struct value sacct_worst_step_status(const struct row *row)
{
    uint32_t worst = job_worst_step_status(row->job);
    return value_printf(row, "%u:%u", worst >> 8, worst & UINT8_MAX);
}

struct value sacct_wait(const struct row *row)
{
    const struct job *job = row->job;
    int64_t until_ms = job->allocation ? job->allocation->start_ms : maybe_or(job->end_ms, row->view->now_ms);
    return value_of(VALUE_DURATION, MAX(until_ms / 1000 - maybe_or(job->eligible_ms, until_ms) / 1000, 0));
}

struct value sacct_requested_tres(const struct row *row)
{
    struct tres tres = tres_requested(row->view->arena, row->job);
    return tres_value(row->view, &tres, true);
}

struct value sacct_allocated_tres(const struct row *row)
{
    struct tres tres = tres_of_row(row);
    return tres_value(row->view, &tres, true);
}

struct value sacct_requested_cpus(const struct row *row)
{
    return row->step ? fact_cpus(row)
                     : value_number(resources_cpu_count(&row->job->spec->resources, row->job->node_count));
}

FACT(sacct_raw_id, row->step ? value_printf(row, "%" PRIu64 ".%s", row->job->id, row->step->id)
                             : value_printf(row, "%" PRIu64, row->job->id));
FACT(sacct_exit_status, sacct_has_exit_status(row) ? fact_exit_status(row) : value_text("0:0"));
FACT(sacct_start, row->job->allocation ? fact_start_time(row) : sacct_end(row));
FACT(sacct_end, value_maybe_time(row->job->end_ms));
FACT(sacct_limit_minutes,
     row->job->time_limit_s < DURATION_UNLIMITED ? value_number(row->job->time_limit_s / 60) : NO_VALUE);
FACT(sacct_elapsed_s, value_number(fact_elapsed(row).number));
FACT(sacct_cpu_time_s,
     value_number(row->job->allocation && row->job->allocation->before_resize
                      ? (int64_t)job_resource_time(row->job, row->view->now_ms).cpu_ms / 1000
                      : fact_elapsed(row).number * job_cpu_count(row->job)));
FACT(sacct_cpu_time, value_of(VALUE_DURATION, sacct_cpu_time_s(row).number));
FACT(sacct_cpu_wait_s, value_number(sacct_wait(row).number *sacct_requested_cpus(row).number));
FACT(sacct_cpu_wait, value_of(VALUE_DURATION, sacct_cpu_wait_s(row).number));
FACT(sacct_nodes, row->job->allocation ? fact_nodes(row) : value_text("None assigned"));
FACT(sacct_allocated_nodes, row->job->allocation ? fact_node_count(row) : value_number(0));
FACT(sacct_requested_nodes, row->step ? fact_node_count(row) : value_number(row->job->node_count));
FACT(sacct_requested_memory, value_bytes(tres_requested(row->view->arena, row->job).memory_bytes));
