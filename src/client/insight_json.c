#include "client/insight_json.h"

#include "base/duration.h"
#include "client/headcount.h"

static void set_count(json_t *object, const char *name, uint64_t count)
{
    json_object_set_new(object, name, json_integer((json_int_t)MIN(count, INT64_MAX)));
}

static void set_real(json_t *object, const char *name, double number)
{
    json_object_set_new(object, name, json_real(number));
}

static void set_seconds(json_t *object, const char *name, int64_t ms)
{
    set_real(object, name, (double)ms / 1000);
}

static void set_text(json_t *object, const char *name, const char *text)
{
    json_object_set_new(object, name, text ? json_from_text(text) : json_null());
}

static json_t *add_list(json_t *object, const char *name)
{
    json_t *list = json_array();
    json_object_set_new(object, name, list);
    return list;
}

static json_t *add_item(json_t *list)
{
    json_t *item = json_object();
    json_array_append_new(list, item);
    return item;
}

static void add_texts(json_t *list, const string_vector *texts)
{
    vector_each (text, texts)
        json_array_append_new(list, json_from_text(*text));
}

static json_t *job_json(const struct job *job, bool as_array, enum job_state state)
{
    json_t *object = json_object();
    json_object_set_new(object, "job",
                        job->task.set && !as_array
                            ? json_sprintf("%" PRIu64 "_%" PRId64, job->array_id, job->task.value)
                            : json_sprintf("%" PRIu64, job_family(job)));
    set_text(object, "state", job_state_name(state));
    set_text(object, "name", job->spec->name);
    return object;
}

static void set_attempt(json_t *object, const struct job *job, int64_t now_ms)
{
    struct wait_times times = job_wait_times(job, now_ms);
    json_t *waited = json_object();
    set_seconds(waited, "held_s", times.held_ms);
    set_seconds(waited, "dependency_s", times.dependency_ms);
    set_seconds(waited, "begin_time_s", times.begin_ms);
    set_seconds(waited, "in_line_s", times.in_line_ms);
    set_count(object, "attempt", job->attempt);
    json_object_set_new(object, "waited", waited);
}

static void add_findings(json_t *list, const struct story *story)
{
    vector_each (finding, &story->explanation.findings) {
        json_t *item = add_item(list);
        set_text(item, "code", finding->code);
        set_text(item, "text", finding->text);
        set_text(item, "advice", text_or(finding->advice, ""));
        add_texts(add_list(item, "details"), &finding->details);
        json_object_set_new(item, "needs_attention", json_boolean(finding->needs_attention));
        if (story->tasks)
            set_text(item, "tasks", story->tasks);
    }
}

json_t *stories_json(const story_vector *stories)
{
    struct headcount counts = { 0 };
    vector_each (story, stories)
        headcount_add_many(&counts, &story->explanation.job, story->task_count);
    const struct explanation *first = &stories->items[0].explanation;
    json_t *object = job_json(&first->job, counts.total > 1, headcount_state(&counts));
    if (counts.total == 1)
        set_attempt(object, &first->job, first->now_ms);
    json_t *findings = add_list(object, "findings"), *gaps = add_list(object, "gaps");
    json_t *groups = first->job.array_id ? add_list(object, "groups") : NULL;
    vector_each (story, stories) {
        add_findings(findings, story);
        add_texts(gaps, &story->explanation.gaps);
        if (!groups)
            continue;
        json_t *group = add_item(groups);
        set_text(group, "tasks", story->tasks);
        set_count(group, "count", story->task_count);
        set_text(group, "state", job_state_name(story->explanation.job.state));
    }
    return object;
}

static void set_usage(json_t *object, const struct usage *usage, int64_t elapsed_ms)
{
    set_seconds(object, "elapsed_s", elapsed_ms);
    set_real(object, "cpu_s", (double)usage_cpu_us(usage) / 1e6);
    set_real(object, "user_s", (double)usage->user_us / 1e6);
    set_real(object, "system_s", (double)usage->system_us / 1e6);
    set_real(object, "cpu_wait_s", (double)usage->cpu_wait_us / 1e6);
    set_count(object, "cores", usage->cores);
    set_count(object, "hardware_threads", usage->hardware_threads);
    set_count(object, "processes", usage->processes);
    set_count(object, "threads", usage->threads);
    set_count(object, "memory_peak_bytes", usage->memory_peak_bytes);
    set_count(object, "memory_with_cache_bytes", usage->memory_with_cache_bytes);
    set_count(object, "max_rss_bytes", usage->max_rss_bytes);
    set_count(object, "oom_kills", usage->oom_kills);
    set_count(object, "read_bytes", usage->read_bytes);
    set_count(object, "write_bytes", usage->write_bytes);
    set_count(object, "disk_read_bytes", usage->disk_read_bytes);
    set_count(object, "disk_write_bytes", usage->disk_write_bytes);
    set_real(object, "io_wait_s", (double)usage->io_wait_us / 1e6);
    set_seconds(object, "gpu_busy_s", (int64_t)usage->gpu_busy_ms);
    set_seconds(object, "gpu_watched_s", (int64_t)usage->gpu_watched_ms);
    set_count(object, "gpu_memory_peak_bytes", usage->gpu_memory_peak_bytes);
}

static void add_point(json_t *list, const struct usage_point *point)
{
    json_t *item = add_item(list);
    set_seconds(item, "at_s", (int64_t)point->at_ms);
    set_seconds(item, "cpu_s", (int64_t)point->cpu_ms);
    set_seconds(item, "cpu_wait_s", (int64_t)point->cpu_wait_ms);
    set_count(item, "memory_bytes", point->memory_bytes);
    set_count(item, "read_bytes", point->read_bytes);
    set_count(item, "write_bytes", point->write_bytes);
    set_seconds(item, "gpu_busy_s", (int64_t)point->gpu_busy_ms);
    set_count(item, "gpu_memory_bytes", point->gpu_memory_bytes);
}

static void add_step(json_t *list, const struct job_step *step)
{
    json_t *item = add_item(list);
    set_count(item, "step", step->id);
    set_text(item, "name", step->name);
    set_text(item, "state", job_state_name(step->state));
    set_usage(item, &step->outcome.usage, maybe_or(step->end_ms, step->start_ms) - step->start_ms);
}

static void add_process(json_t *list, const struct process_load *process)
{
    json_t *item = add_item(list);
    set_count(item, "pid", process->pid);
    set_count(item, "parent", process->parent);
    set_text(item, "command", process->command);
    set_count(item, "threads", process->threads);
    set_count(item, "busy_percent", process->busy_percent);
    set_count(item, "rss_bytes", process->rss_bytes);
}

static void add_live_run(json_t *list, const struct live_run *live)
{
    const struct usage_snapshot *snapshot = &live->snapshot;
    json_t *item = add_item(list);
    set_text(item, "node", live->node);
    json_object_set_new(item, "step", snapshot->step.set ? json_integer(snapshot->step.value) : json_null());
    set_count(item, "memory_bytes", snapshot->memory_bytes);
    set_usage(item, &snapshot->usage, snapshot->elapsed_ms);
    json_t *cpus = add_list(item, "cpus"), *gpus = add_list(item, "gpus"), *tree = add_list(item, "tree");
    vector_each (load, &snapshot->cpus) {
        json_t *cpu = add_item(cpus);
        set_count(cpu, "thread", load->thread);
        set_count(cpu, "core", load->core);
        set_count(cpu, "busy_percent", load->busy_percent);
    }
    vector_each (load, &snapshot->gpus) {
        json_t *gpu = add_item(gpus);
        set_count(gpu, "index", load->index);
        set_text(gpu, "model", load->model);
        set_count(gpu, "busy_percent", load->busy_percent);
        set_count(gpu, "memory_bytes", load->memory_bytes);
        set_count(gpu, "memory_size_bytes", load->memory_size_bytes);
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
    set_count(object, "cpus", job_cpu_count(job));
    set_count(object, "gpus", job_gpu_count(job));
    set_count(object, "memory_limit_bytes", job_memory_bytes(job));
    json_object_set_new(object, "time_limit_s",
                        job->time_limit_s < DURATION_UNLIMITED ? json_integer(job->time_limit_s)
                                                               : json_null());
    set_text(object, "measured_by",
             report->usage.source < COUNT_OF(sources) ? sources[report->usage.source] : NULL);
    set_usage(object, &report->usage, job_elapsed_ms(job, report->now_ms));
    json_t *steps = add_list(object, "steps"), *live = add_list(object, "live"),
           *series = add_list(object, "series");
    vector_each (step, &report->steps)
        add_step(steps, step);
    vector_each (run, &report->live)
        add_live_run(live, run);
    vector_each (point, &report->series.points)
        add_point(series, point);
    add_texts(add_list(object, "gaps"), &report->gaps);
    return object;
}

static void set_amount(json_t *object, const char *name, const struct use_amount *amount)
{
    set_real(object, name, amount->allocated);
    set_real(object, short_text_printf("%s_used", name).text, amount->used);
    set_real(object, short_text_printf("%s_wasted", name).text, amount->wasted);
}

json_t *use_row_json(const struct use_row *row, enum use_key by)
{
    json_t *object = json_object();
    if (row->key)
        set_text(object, use_key_name(by), row->key);
    set_count(object, "jobs", row->jobs);
    set_count(object, "failed", row->failed);
    set_real(object, "mean_wait_s", row->wait_s / (double)MAX(row->jobs, 1));
    set_amount(object, "cpu_hours", &row->cpu);
    set_amount(object, "memory_gib_hours", &row->memory);
    set_amount(object, "gpu_hours", &row->gpu);
    set_real(object, "cost", row->cost);
    return object;
}

json_t *use_report_json(const struct use_report *report)
{
    json_t *object = json_object();
    set_text(object, "by", use_key_name(report->by));
    set_count(object, "since", (uint64_t)MAX(report->since_ms, 0) / 1000);
    set_count(object, "until", (uint64_t)MAX(report->until_ms, 0) / 1000);
    json_t *rows = add_list(object, "rows");
    vector_each (row, &report->rows)
        json_array_append_new(rows, use_row_json(*row, report->by));
    json_object_set_new(object, "total", use_row_json(&report->total, report->by));
    return object;
}
