#include "cli/slurm/listing/job_facts.h"

#include "base/duration.h"
#include "base/hostlist.h"
#include "base/size.h"
#include "cli/slurm/listing/tres.h"
#include "model/output_path.h"

#include <string.h>

/* Identity */

static void add_task_list(const struct row *row, struct buffer *out)
{
    AUTO_RANGES struct ranges tasks = { 0 };
    size_t start = out->size, limit = row->view->task_list_limit;
    if (ranges_parse(&tasks, row->job->tasks, &(struct error){ 0 }))
        ranges_format_plain(&tasks, out);
    if (limit > sizeof "..." && out->size - start >= limit) {
        buffer_resize(out, start + limit - sizeof "...");
        buffer_add(out, "...");
    }
    if (row->job->throttle)
        buffer_printf(out, "%%%u", row->job->throttle);
}

/* An array's tasks sort together, by index. The record for the tasks that have not started yet comes last. */
static int64_t id_rank(const struct job *job)
{
    return (int64_t)(job_family(job) * (RANGES_MAX_ID + 2)) + maybe_or(job->task, RANGES_MAX_ID + 1);
}

struct value fact_id(const struct row *row)
{
    const struct job *job = row->job;
    struct buffer *out = view_scratch(row->view);
    bool shows_part = job->het_size && (!row->step || row->view->het_step_ids);
    value_add_number((int64_t)(shows_part ? job_het_id(job) : job_family(job)), out);
    if (shows_part) {
        buffer_add(out, "+");
        value_add_number(job->het_offset, out);
    } else if (job->task.set) {
        buffer_add(out, "_");
        value_add_number(job->task.value, out);
    } else if (job->tasks) {
        buffer_add(out, "_[");
        add_task_list(row, out);
        buffer_add(out, "]");
    }
    if (row->step) {
        buffer_add(out, ".");
        buffer_add(out, row->step->id);
    }
    return value_ranked(id_rank(job), value_buffer(out));
}

struct value fact_task_list(const struct row *row)
{
    struct buffer *out = view_scratch(row->view);
    if (row->job->tasks)
        add_task_list(row, out);
    return value_ranked(RANGES_MAX_ID + 1, value_buffer(out));
}

struct value fact_layout(const struct row *row)
{
    static const char *const names[] = { [DISTRIBUTION_BLOCK] = "Block",
                                         [DISTRIBUTION_CYCLIC] = "Cyclic",
                                         [DISTRIBUTION_PLANE] = "Plane",
                                         [DISTRIBUTION_ARBITRARY] = "Arbitrary" };
    const struct job_step *record = row->step ? row->step->record : NULL;
    return value_text(record && record->distribution < COUNT_OF(names) ? names[record->distribution] : NULL);
}

FACT(fact_is_batch, value_number(row->job->spec->kind == JOB_BATCH));
FACT(fact_raw_id, value_number((int64_t)row->job->id));
FACT(fact_family, value_number((int64_t)job_family(row->job)));
FACT(fact_array_id, value_number((int64_t)row->job->array_id));
FACT(fact_task, value_maybe(VALUE_NUMBER, row->job->task));
FACT(fact_tasks_shown, row->job->task.set ? fact_task(row) : fact_task_list(row));
FACT(fact_throttle, value_nonzero(row->job->throttle));
FACT(fact_het_id, value_nonzero((int64_t)job_het_id(row->job)));
FACT(fact_het_offset, row->job->het_size ? value_number(row->job->het_offset) : NO_VALUE);
FACT(fact_het_id_set, row->job->het_size ? value_printf(row, "%" PRIu64 "-%" PRIu64, job_het_id(row->job),
                                                        job_het_id(row->job) + row->job->het_size - 1)
                                         : NO_VALUE);
FACT(fact_name, value_text(row->step ? row->step->name : row->job->spec->name));
FACT(fact_user, value_text(view_user_name(row->view, row->job->spec->uid)));
FACT(fact_uid, value_number(row->job->spec->uid));
FACT(fact_group, value_text(view_group_name(row->view, row->job->spec->gid)));
FACT(fact_gid, value_number(row->job->spec->gid));
FACT(fact_cluster, value_text(row->view->cluster_name));
FACT(fact_partition, value_text(job_partition(row->job)));
FACT(fact_account, value_text(row->job->spec->account));
FACT(fact_qos, value_text(row->job->spec->qos));
FACT(fact_reservation, value_text(row->job->spec->reservation));
FACT(fact_wckey, value_text(row->job->spec->wckey));
FACT(fact_comment, value_text(row->job->spec->comment));
FACT(fact_extra, value_text(row->job->spec->extra));

/* State */

static const struct outcome *outcome_of(const struct job *job)
{
    static const struct outcome none;
    return job->allocation && job->allocation->outcome ? job->allocation->outcome : &none;
}

struct value fact_dependency(const struct row *row)
{
    struct buffer *out = view_scratch(row->view);
    if (row->job->dependency)
        dependency_format_remaining(row->job->dependency, out);
    return value_buffer(out);
}

FACT(fact_state, value_text(job_state_name(row->job->state)));
FACT(fact_state_code, value_text(job_state_code(row->job->state)));
FACT(fact_reason, value_text(job_reason_name(row->job->reason)));
FACT(fact_priority, value_number(row->job->priority));
FACT(fact_nice, value_number(row->job->spec->nice));
FACT(fact_requeue, value_number(row->job->requeueable));
FACT(fact_restarts, value_number(MAX(row->job->attempt, 1) - 1));
FACT(fact_exit_code, value_number(outcome_of(row->job)->exit_code));
FACT(fact_exit_signal, value_nonzero(outcome_of(row->job)->signal));
FACT(fact_exit_status,
     value_printf(row, "%u:%u", outcome_of(row->job)->exit_code, outcome_of(row->job)->signal));
FACT(fact_failure, value_text(outcome_of(row->job)->failure));

/* Times */

struct value fact_start_time(const struct row *row)
{
    const struct job *job = row->job;
    if (job->allocation)
        return value_time(job->allocation->start_ms);
    if (job->reason == REASON_BEGIN_TIME && !job->end_ms.set)
        return value_maybe_time(job->eligible_ms.set ? job->eligible_ms : job->spec->begin_ms);
    return value_maybe_time(job->estimate && !job->end_ms.set ? job->estimate->start_ms : job->end_ms);
}

struct value fact_end_time(const struct row *row)
{
    const struct job *job = row->job;
    if (job->end_ms.set)
        return value_time(job->end_ms.value);
    struct value start = fact_start_time(row);
    if (start.kind == VALUE_ABSENT || job->time_limit_s >= DURATION_UNLIMITED)
        return NO_VALUE;
    return value_of(VALUE_TIME, start.number + job->time_limit_s + fact_suspended(row).number);
}

/* The start and the end are cut to whole seconds first, so that the elapsed time equals the difference
 * between the times that are shown beside it. */
struct value fact_elapsed(const struct row *row)
{
    const struct job *job = row->job;
    if (!job->allocation)
        return value_of(VALUE_DURATION, 0);
    int64_t until_ms =
        maybe_or(job->allocation->suspended_since_ms, maybe_or(job->end_ms, row->view->now_ms));
    int64_t elapsed_s =
        until_ms / 1000 - job->allocation->start_ms / 1000 - job->allocation->suspended_ms / 1000;
    return value_of(VALUE_DURATION, MAX(elapsed_s, 0));
}

struct value fact_suspended(const struct row *row)
{
    const struct allocation *allocation = row->job->allocation;
    if (!allocation)
        return value_of(VALUE_DURATION, 0);
    int64_t until_ms = maybe_or(row->job->end_ms, row->view->now_ms);
    int64_t lasting_ms = until_ms - maybe_or(allocation->suspended_since_ms, until_ms);
    return value_of(VALUE_DURATION, (allocation->suspended_ms + lasting_ms) / 1000);
}

FACT(fact_submit_time, value_time(row->job->submit_ms));
FACT(fact_eligible_time, value_maybe_time(row->job->eligible_ms));
FACT(fact_deadline, value_maybe_time(row->job->spec->deadline_ms));
FACT(fact_suspend_time,
     row->job->allocation ? value_maybe_time(row->job->allocation->suspended_since_ms) : NO_VALUE);
FACT(fact_preempt_time, row->job->allocation && row->job->allocation->preemption.by
                            ? value_time(row->job->allocation->preemption.at_ms)
                            : NO_VALUE);
FACT(fact_time_limit, value_of(VALUE_DURATION, row->job->time_limit_s));
FACT(fact_min_time, value_maybe(VALUE_DURATION, row->job->spec->min_time_s));

/* Resources */

static const struct resources *asked(const struct row *row)
{
    return &row->job->spec->resources;
}

/* For a job that is completing, only the nodes that it has not yet given back are shown. */
struct value fact_nodes(const struct row *row)
{
    const struct job *job = row->job;
    if (!job->allocation)
        return NO_VALUE;
    if (job->allocation->node_allocs.count == 1)
        return (struct value){ VALUE_HOSTS, .text = job->allocation->node_allocs.items[0].node };
    string_vector names = { 0 };
    vector_each (alloc, &job->allocation->node_allocs) {
        if (job->state != JOB_COMPLETING || !alloc->released)
            vector_push(&names, alloc->node);
    }
    struct buffer *out = view_scratch(row->view);
    hostlist_fold(&names, out);
    vector_free(&names);
    return (struct value){ VALUE_HOSTS, .text = buffer_text(out) };
}

struct value fact_batch_host(const struct row *row)
{
    const struct allocation *allocation = row->job->allocation;
    return value_text(allocation && allocation->node_allocs.count ? allocation->node_allocs.items[0].node
                                                                  : NULL);
}

struct value fact_min_cpus(const struct row *row)
{
    const struct resources *resources = asked(row);
    int64_t for_tasks = (int64_t)MAX(resources->cpus_per_task, 1) * MAX(resources->tasks_per_node, 1);
    return value_number(MAX(for_tasks, resources->min_cpus_per_node));
}

struct value fact_licenses(const struct row *row)
{
    struct buffer *out = view_scratch(row->view);
    gres_format(&asked(row)->licenses, out);
    return value_buffer(out);
}

FACT(fact_node_count, value_number(row->job->allocation ? (int64_t)row->job->allocation->node_allocs.count
                                                        : row->job->node_count));
FACT(fact_max_nodes, asked(row)->max_nodes ? value_number(asked(row)->max_nodes) : fact_node_count(row));
FACT(fact_cpus, value_number(job_cpu_count(row->job)));
FACT(fact_tasks, value_number(job_task_count(row->job)));
FACT(fact_cpus_per_task, value_number(MAX(asked(row)->cpus_per_task, 1)));
FACT(fact_tasks_per_node, value_number(asked(row)->tasks_per_node));
FACT(fact_min_memory, value_bytes(row->job->memory.basis == MEMORY_PER_GPU ? 0 : row->job->memory.bytes));
FACT(fact_memory_per_cpu, row->job->memory.basis == MEMORY_PER_CPU ? fact_min_memory(row) : NO_VALUE);
FACT(fact_memory_per_node, row->job->memory.basis == MEMORY_PER_CPU ? NO_VALUE : fact_min_memory(row));
FACT(fact_min_tmp_disk, value_bytes(asked(row)->min_tmp_disk_bytes));
FACT(fact_min_sockets, value_nonzero(asked(row)->min_sockets));
FACT(fact_min_cores, value_nonzero(asked(row)->min_cores_per_socket));
FACT(fact_min_threads, value_nonzero(asked(row)->min_threads_per_core));
FACT(fact_oversubscribe, value_text(asked(row)->exclusive ? "NO" : "OK"));
FACT(fact_features, value_text(asked(row)->constraint));
FACT(fact_prefer, value_text(asked(row)->prefer));
FACT(fact_required_nodes, value_text(asked(row)->nodelist));
FACT(fact_excluded_nodes, value_text(asked(row)->exclude));

struct value fact_tres_requested(const struct row *row)
{
    struct tres tres = tres_requested(row->view->arena, row->job);
    return tres_value(row->view, &tres, false);
}

struct value fact_tres_allocated(const struct row *row)
{
    struct tres tres = tres_allocated(row->view->arena, row->job);
    return tres_value(row->view, &tres, false);
}

static void add_gres(const char *prefix, struct gres gres, struct buffer *out)
{
    if (!gres.count)
        return;
    buffer_separate(out, ",");
    buffer_printf(out, "%s%s%s%s:%" PRIu64, prefix, gres.name, gres.type ? ":" : "", text_or(gres.type, ""),
                  gres.count);
}

static struct buffer *gpu_request(const struct row *row, const char *type, uint64_t count)
{
    struct buffer *out = view_scratch(row->view);
    add_gres("gres/", (struct gres){ "gpu", type, count }, out);
    return out;
}

struct value fact_tres_per_node(const struct row *row)
{
    struct buffer *out = gpu_request(row, asked(row)->gpu_type, asked(row)->gpus_per_node);
    vector_each (gres, &asked(row)->gres)
        add_gres("gres/", *gres, out);
    if (asked(row)->gpu_memory_bytes) {
        buffer_separate(out, ",");
        buffer_printf(out, "gres/gpumem:%s", size_text(asked(row)->gpu_memory_bytes).text);
    }
    return value_buffer(out);
}

/* Unlike the other requests, this one has an equals sign before its count. */
struct value fact_tres_per_task(const struct row *row)
{
    struct buffer *out = gpu_request(row, asked(row)->gpu_type, asked(row)->gpus_per_task);
    if (out->size)
        *strrchr(out->data, ':') = '=';
    return value_buffer(out);
}

struct value fact_memory_per_tres(const struct row *row)
{
    struct memory_request memory = row->job->memory;
    return value_buffer(gpu_request(row, NULL, memory.basis == MEMORY_PER_GPU ? memory.bytes / MIB : 0));
}

FACT(fact_tres, row->job->allocation ? fact_tres_allocated(row) : fact_tres_requested(row));
FACT(fact_tres_per_job, value_buffer(gpu_request(row, asked(row)->gpu_type, asked(row)->gpus)));
FACT(fact_cpus_per_tres, value_buffer(gpu_request(row, NULL, asked(row)->cpus_per_gpu)));

void node_alloc_format_gres(const struct node_alloc *alloc, struct buffer *out)
{
    AUTO_BUFFER struct buffer list = { 0 };
    size_t next = 0;
    vector_each (gres, &alloc->gres) {
        add_gres("", *gres, &list);
        if (!gres->count || !gres_is_gpu(gres))
            continue;
        AUTO_RANGES struct ranges devices = { 0 };
        for (uint64_t i = 0; i < gres->count && next < alloc->gpus.count; i++)
            ranges_add(&devices, alloc->gpus.items[next++]);
        buffer_add(&list, "(IDX:");
        ranges_format_plain(&devices, &list);
        buffer_add(&list, ")");
    }
    if (alloc->gpu_memory_bytes && alloc->gpus.count) {
        buffer_separate(&list, ",");
        buffer_printf(&list, "gpumem:%s(IDX:%u)", size_text(alloc->gpu_memory_bytes / MIB * MIB).text,
                      alloc->gpus.items[0]);
    }
    buffer_add(out, buffer_text(&list));
}

/* The script and its surroundings */

struct value fact_command(const struct row *row)
{
    const struct job_spec *spec = row->job->spec;
    if (!spec->command)
        return NO_VALUE;
    struct buffer *out = view_scratch(row->view);
    buffer_add(out, spec->command);
    vector_each (argument, &spec->arguments) {
        buffer_add(out, " ");
        buffer_add(out, *argument);
    }
    return value_buffer(out);
}

static struct value stream_path(const struct row *row, enum stream stream)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct job *job = row->job;
    if (job->spec->kind != JOB_BATCH || (row->step && row->step->record))
        return NO_VALUE;
    struct path_facts facts = { .user = fact_user(row).text, .node = fact_batch_host(row).text };
    struct buffer *out = view_scratch(row->view);
    buffer_add(
        out, output_path_expand(&arena, output_path_pattern(job, stream), job->spec->work_dir, job, &facts));
    return value_buffer(out);
}

struct value fact_mail_type(const struct row *row)
{
    static const struct {
        enum mail_event event;
        const char *name;
    } names[] = {
        { MAIL_INVALID_DEPEND, "INVALID_DEPEND" },
        { MAIL_BEGIN, "BEGIN" },
        { MAIL_END, "END" },
        { MAIL_FAIL, "FAIL" },
        { MAIL_REQUEUE, "REQUEUE" },
        { MAIL_TIME_50, "TIME_LIMIT_50" },
        { MAIL_TIME_80, "TIME_LIMIT_80" },
        { MAIL_TIME_90, "TIME_LIMIT_90" },
        { MAIL_TIME_LIMIT, "TIME_LIMIT" },
        { MAIL_ARRAY_TASKS, "ARRAY_TASKS" },
    };
    struct buffer *out = view_scratch(row->view);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (row->job->spec->mail_events & names[i].event) {
            buffer_separate(out, ",");
            buffer_add(out, names[i].name);
        }
    }
    return value_buffer(out);
}

FACT(fact_git_commit, value_text(row->job->spec->git_commit));
FACT(fact_work_dir, value_text(row->job->spec->work_dir));
FACT(fact_stdin, stream_path(row, STREAM_IN));
FACT(fact_stdout, stream_path(row, STREAM_OUT));
FACT(fact_stderr, stream_path(row, STREAM_ERR));
FACT(fact_submit_host, value_text(row->job->spec->submit_host));
FACT(fact_submit_line, value_text(!row->step          ? row->job->spec->submit_line
                                  : row->step->record ? row->step->record->submit_line
                                                      : NULL));
FACT(fact_mail_user, row->job->spec->mail_user ? value_text(row->job->spec->mail_user) : fact_user(row));
