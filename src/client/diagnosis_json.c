#include "client/diagnosis_json.h"

#include "base/duration.h"
#include "client/json_build.h"
#include "client/rerun_advice.h"
#include "client/state_counts.h"

static json_t *job_json(const struct job *job, bool as_array, enum job_state state)
{
    json_t *object = json_object();
    json_object_set_new(
        object, "job",
        job->het_size && !as_array   ? json_sprintf("%" PRIu64 "+%u", job_het_id(job), job->het_offset)
        : job->task.set && !as_array ? json_sprintf("%" PRIu64 "_%" PRId64, job->array_id, job->task.value)
                                     : json_sprintf("%" PRIu64, job_submitted_id(job)));
    json_set_text(object, "state", job_state_name(state));
    json_set_text(object, "name", job->spec->name);
    return object;
}

static void set_attempt(json_t *object, const struct job *job, int64_t now_ms)
{
    struct wait_times times = job_wait_times(job, now_ms);
    json_set_count(object, "attempt", job->attempt);
    json_t *waited = json_add_object(object, "waited");
    json_set_seconds(waited, "held_s", times.held_ms);
    json_set_seconds(waited, "dependency_s", times.dependency_ms);
    json_set_seconds(waited, "begin_time_s", times.begin_ms);
    json_set_seconds(waited, "in_line_s", times.in_line_ms);
}

static void add_findings(json_t *list, const struct explanation_group *explained)
{
    vector_each (finding, &explained->explanation.findings) {
        json_t *item = json_add_item(list);
        json_set_text(item, "code", finding->code);
        json_set_text(item, "text", finding->text);
        json_set_text(item, "advice", text_or(finding->advice, ""));
        json_add_texts(json_add_list(item, "details"), &finding->details);
        json_add_texts(json_add_list(item, "options"), &finding->options);
        json_set_flag(item, "needs_attention", finding->needs_attention);
        if (explained->tasks)
            json_set_text(item, "tasks", explained->tasks);
    }
}

static void set_rerun(json_t *object, struct arena *arena, struct rerun_advice advice)
{
    if (!advice.job)
        return;
    json_t *rerun = json_add_object(object, "rerun");
    json_set_text(rerun, "command", rerun_advice_command(arena, &advice));
    json_set_text(rerun, "job", advice.job);
    json_set_flag(rerun, "failed", advice.only_failed);
    json_add_texts(json_add_list(rerun, "options"), &advice.options);
}

static void set_items(json_t *group, const struct explanation_group *explained)
{
    json_t *items = explained->items.count ? json_add_list(group, "items") : NULL;
    vector_each (each, &explained->items) {
        json_t *item = json_add_item(items);
        json_set_count(item, "task", each->task);
        json_set_text(item, "line", each->line);
    }
}

json_t *explanation_groups_json(const explanation_group_vector *explanations)
{
    struct state_counts counts = { 0 };
    vector_each (explained, explanations)
        state_counts_add_many(&counts, &explained->explanation.job, explained->task_count);
    const struct explanation *first = &explanations->items[0].explanation;
    json_t *object = job_json(&first->job, counts.total > 1,
                              first->job.het_size ? first->job.state : state_counts_state(&counts));
    if (counts.total == 1 || first->job.het_size)
        set_attempt(object, &first->job, first->now_ms);
    AUTO_ARENA struct arena arena = { 0 };
    if (first->job.spec->git_commit)
        json_set_text(object, "git_commit", first->job.spec->git_commit);
    set_rerun(object, &arena, rerun_advice_for_all(&arena, explanations));
    json_t *findings = json_add_list(object, "findings"), *gaps = json_add_list(object, "gaps");
    json_t *groups = first->job.array_id ? json_add_list(object, "groups") : NULL;
    json_t *parts = first->job.het_size ? json_add_list(object, "parts") : NULL;
    vector_each (explained, explanations) {
        add_findings(findings, explained);
        if (parts) {
            json_t *part = job_json(&explained->explanation.job, false, explained->explanation.job.state);
            add_findings(json_add_list(part, "findings"), explained);
            json_array_append_new(parts, part);
        }
        json_add_texts(gaps, &explained->explanation.gaps);
        if (!groups)
            continue;
        json_t *group = json_add_item(groups);
        json_set_text(group, "tasks", explained->tasks);
        json_set_count(group, "count", explained->task_count);
        json_set_text(group, "state", job_state_name(explained->explanation.job.state));
        set_rerun(group, &arena, rerun_advice_for_group(&arena, explained));
        set_items(group, explained);
    }
    return object;
}

/* Sets the mean of an amount over the time for which it was measured, or null if it never was. */
static void set_mean(json_t *object, const char *name, uint64_t amount, uint64_t ms)
{
    if (ms)
        json_set_real(object, name, (double)amount / (double)ms);
    else
        json_object_set_new(object, name, json_null());
}

static void set_usage(json_t *object, const struct usage *usage, int64_t elapsed_ms)
{
    json_set_seconds(object, "elapsed_s", elapsed_ms);
    json_set_real(object, "cpu_s", (double)usage_cpu_us(usage) / 1e6);
    json_set_real(object, "user_s", (double)usage->user_us / 1e6);
    json_set_real(object, "system_s", (double)usage->system_us / 1e6);
    json_set_real(object, "cpu_wait_s", (double)usage->cpu_wait_us / 1e6);
    json_set_count(object, "cores", usage->cores);
    json_set_count(object, "hardware_threads", usage->hardware_threads);
    json_set_count(object, "processes", usage->processes);
    json_set_count(object, "threads", usage->threads);
    json_set_count(object, "memory_peak_bytes", usage->memory_peak_bytes);
    json_set_count(object, "memory_with_cache_bytes", usage->memory_with_cache_bytes);
    json_set_count(object, "max_rss_bytes", usage->max_rss_bytes);
    json_set_count(object, "oom_kills", usage->oom_kills);
    json_set_count(object, "read_bytes", usage->read_bytes);
    json_set_count(object, "write_bytes", usage->write_bytes);
    json_set_count(object, "disk_read_bytes", usage->disk_read_bytes);
    json_set_count(object, "disk_write_bytes", usage->disk_write_bytes);
    json_set_real(object, "io_wait_s", (double)usage->io_wait_us / 1e6);
    json_set_seconds(object, "gpu_busy_s", (int64_t)usage->gpu_busy_ms);
    json_set_seconds(object, "gpu_watched_s", (int64_t)usage->gpu_watched_ms);
    json_set_count(object, "gpu_memory_peak_bytes", usage->gpu_memory_peak_bytes);
    json_set_seconds(object, "gpu_unknown_s", (int64_t)usage->gpu_unknown_ms);
    set_mean(object, "gpu_sm_percent", 100 * usage->gpu_sm_ms, usage->gpu_activity_ms);
    set_mean(object, "gpu_tensor_percent", 100 * usage->gpu_tensor_ms, usage->gpu_activity_ms);
    set_mean(object, "gpu_power_w", usage->gpu_energy_mj, usage->gpu_energy_ms);
    json_set_real(object, "gpu_energy_j", (double)usage->gpu_energy_mj / 1000);
}

static void add_gpu_use(json_t *list, const struct gpu_use *gpu)
{
    json_t *item = json_add_item(list);
    json_set_text(item, "node", gpu->node);
    json_set_count(item, "index", gpu->index);
    json_set_text(item, "uuid", gpu->uuid);
    json_set_text(item, "model", gpu->model);
    json_set_maybe(item, "rank", gpu->rank);
    json_set_seconds(item, "busy_s", (int64_t)gpu->busy_ms);
    json_set_seconds(item, "watched_s", (int64_t)gpu->watched_ms);
    json_set_seconds(item, "unknown_s", (int64_t)gpu->unknown_ms);
    set_mean(item, "busy_percent", 100 * gpu->busy_ms, gpu->watched_ms);
    set_mean(item, "sm_percent", 100 * gpu->sm_ms, gpu->activity_ms);
    set_mean(item, "tensor_percent", 100 * gpu->tensor_ms, gpu->activity_ms);
    set_mean(item, "power_w", gpu->energy_mj, gpu->energy_ms);
    json_set_real(item, "energy_j", (double)gpu->energy_mj / 1000);
    json_set_count(item, "memory_peak_bytes", gpu->memory_peak_bytes);
    json_set_count(item, "memory_size_bytes", gpu->memory_size_bytes);
    json_set_maybe(item, "share_bytes", (struct maybe){ gpu->share_bytes > 0, (int64_t)gpu->share_bytes });
}

static void add_point(json_t *list, const struct usage_point *point)
{
    json_t *item = json_add_item(list);
    json_set_seconds(item, "at_s", (int64_t)point->at_ms);
    json_set_seconds(item, "cpu_s", (int64_t)point->cpu_ms);
    json_set_seconds(item, "cpu_wait_s", (int64_t)point->cpu_wait_ms);
    json_set_count(item, "memory_bytes", point->memory_bytes);
    json_set_count(item, "read_bytes", point->read_bytes);
    json_set_count(item, "write_bytes", point->write_bytes);
    json_set_seconds(item, "gpu_busy_s", (int64_t)point->gpu_busy_ms);
    json_set_count(item, "gpu_memory_bytes", point->gpu_memory_bytes);
}

static void add_step(json_t *list, const struct job_step *step)
{
    json_t *item = json_add_item(list);
    json_set_count(item, "step", step->id);
    json_set_text(item, "name", step->name);
    json_set_text(item, "state", job_state_name(step->state));
    set_usage(item, &step->outcome.usage, maybe_or(step->end_ms, step->start_ms) - step->start_ms);
}

static void add_process(json_t *list, const struct process_load *process)
{
    json_t *item = json_add_item(list);
    json_set_count(item, "pid", process->pid);
    json_set_count(item, "parent", process->parent);
    json_set_text(item, "command", process->command);
    json_set_count(item, "threads", process->threads);
    json_set_count(item, "busy_percent", process->busy_percent);
    json_set_count(item, "rss_bytes", process->rss_bytes);
}

static void add_live_run(json_t *list, const struct live_run *live)
{
    const struct usage_snapshot *snapshot = &live->snapshot;
    json_t *item = json_add_item(list);
    json_set_text(item, "node", live->node);
    json_set_maybe(item, "step", snapshot->step);
    json_set_count(item, "memory_bytes", snapshot->memory_bytes);
    set_usage(item, &snapshot->usage, snapshot->elapsed_ms);
    json_t *cpus = json_add_list(item, "cpus"), *gpus = json_add_list(item, "gpus"),
           *tree = json_add_list(item, "tree");
    vector_each (load, &snapshot->cpus) {
        json_t *cpu = json_add_item(cpus);
        json_set_count(cpu, "thread", load->thread);
        json_set_count(cpu, "core", load->core);
        json_set_count(cpu, "busy_percent", load->busy_percent);
    }
    vector_each (load, &snapshot->gpus) {
        json_t *gpu = json_add_item(gpus);
        json_set_count(gpu, "index", load->index);
        json_set_text(gpu, "model", load->model);
        json_set_count(gpu, "busy_percent", load->busy_percent);
        json_set_count(gpu, "memory_bytes", load->memory_bytes);
        json_set_count(gpu, "memory_size_bytes", load->memory_size_bytes);
        json_set_flag(gpu, "unknown", load->is_unknown);
        json_set_maybe(gpu, "sm_percent", load->sm_percent);
        json_set_maybe(gpu, "tensor_percent", load->tensor_percent);
        set_mean(gpu, "power_w", (uint64_t)load->power_mw.value, load->power_mw.set ? 1000 : 0);
    }
    vector_each (process, &snapshot->processes)
        add_process(tree, process);
}

json_t *usage_report_json(const struct usage_report *report)
{
    static const char *const sources[] = {
        [USAGE_CGROUP_V2] = "cgroup_v2", [USAGE_CGROUP_V1] = "cgroup_v1", [USAGE_SAMPLED] = "samples"
    };
    const struct job *job = &report->job;
    json_t *object = job_json(job, false, job->state);
    set_attempt(object, job, report->now_ms);
    json_set_count(object, "cpus", job_cpu_count(job));
    json_set_count(object, "gpus", job_gpu_count(job));
    int64_t limit_bytes = (int64_t)job_memory_bytes(job);
    json_set_maybe(object, "memory_limit_bytes", (struct maybe){ limit_bytes > 0, limit_bytes });
    json_set_maybe(object, "time_limit_s",
                   (struct maybe){ job->time_limit_s < DURATION_UNLIMITED, job->time_limit_s });
    json_set_text(object, "measured_by",
                  report->usage.source < COUNT_OF(sources) ? sources[report->usage.source] : NULL);
    set_usage(object, &report->usage, job_elapsed_ms(job, report->now_ms));
    json_t *steps = json_add_list(object, "steps"), *live = json_add_list(object, "live"),
           *series = json_add_list(object, "series");
    json_t *each_gpu = json_add_list(object, "each_gpu");
    vector_each (gpu, &report->series.gpus)
        add_gpu_use(each_gpu, gpu);
    vector_each (step, &report->steps)
        add_step(steps, step);
    vector_each (run, &report->live)
        add_live_run(live, run);
    vector_each (point, &report->series.points)
        add_point(series, point);
    json_add_texts(json_add_list(object, "gaps"), &report->gaps);
    return object;
}

static void set_amount(json_t *object, const char *name, const struct use_amount *amount)
{
    json_set_real(object, name, amount->allocated);
    json_set_real(object, short_text_printf("%s_used", name).text, amount->used);
    json_set_real(object, short_text_printf("%s_wasted", name).text, amount->wasted);
}

json_t *use_row_json(const struct use_row *row, enum use_key by)
{
    json_t *object = json_object();
    if (row->key)
        json_set_text(object, use_key_name(by), row->key);
    json_set_count(object, "jobs", row->jobs);
    json_set_count(object, "failed", row->failed);
    json_set_real(object, "mean_wait_s", row->wait_s / (double)MAX(row->jobs, 1));
    set_amount(object, "cpu_hours", &row->cpu);
    set_amount(object, "memory_gib_hours", &row->memory);
    set_amount(object, "gpu_hours", &row->gpu);
    json_set_real(object, "cost", row->cost);
    json_set_real(object, "gpu_kwh", row->gpu_kwh);
    set_mean(object, "gpu_sm_percent", 100 * row->gpu_sm_ms, row->gpu_activity_ms);
    set_mean(object, "gpu_tensor_percent", 100 * row->gpu_tensor_ms, row->gpu_activity_ms);
    return object;
}

json_t *use_report_json(const struct use_report *report)
{
    json_t *object = json_object();
    json_set_text(object, "by", use_key_name(report->by));
    json_set_count(object, "since", (uint64_t)MAX(report->since_ms, 0) / 1000);
    json_set_count(object, "until", (uint64_t)MAX(report->until_ms, 0) / 1000);
    json_t *rows = json_add_list(object, "rows");
    vector_each (row, &report->rows)
        json_array_append_new(rows, use_row_json(*row, report->by));
    json_object_set_new(object, "total", use_row_json(&report->total, report->by));
    return object;
}
