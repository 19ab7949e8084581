#include "web/api/job_json.h"

#include "base/duration.h"
#include "base/hostlist.h"
#include "cli/slurm/listing/tres.h"
#include "client/events.h"
#include "model/output_path.h"
#include "model/step_layout.h"

static void set_outcome(json_t *object, const struct outcome *outcome)
{
    json_set_maybe(object, "exit_code", (struct maybe){ outcome, outcome ? outcome->exit_code : 0 });
    json_set_maybe(object, "signal",
                   outcome && outcome->signal ? maybe_of(outcome->signal) : (struct maybe){ 0 });
}

json_t *state_counts_json(const struct state_counts *counts)
{
    json_t *tasks = json_object();
    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++) {
        if (counts->by_state[state])
            json_set_count(tasks, job_state_name(state), counts->by_state[state]);
    }
    return tasks;
}

/* `job` may be NULL. */
static void set_reason(json_t *object, const struct job *job)
{
    bool waits_to_begin = job && job->state == JOB_PENDING && job->spec->begin_ms.set;
    json_set_text(object, "reason", job && job->reason ? job_reason_name(job->reason) : NULL);
    json_set_text(object, "hold", job ? hold_name(job->hold) : NULL);
    json_set_time(object, "begin_time", waits_to_begin ? job->spec->begin_ms : (struct maybe){ 0 });
}

json_t *job_summary_json(struct api_call *api, const struct job *job, int64_t now_ms)
{
    AUTO_BUFFER struct buffer nodes = { 0 };
    job_format_nodes(job, &nodes);
    bool ended = job_state_is_final(job->state);
    json_t *object = json_object();
    json_set_text(object, "job", job_label(api->arena, job));
    json_set_text(object, "name", text_or(job->spec->name, ""));
    json_set_text(object, "user", session_user_name(api->session, job->spec->uid));
    json_set_text(object, "account", job->spec->account);
    json_set_text(object, "partition", job_partition(job));
    json_set_text(object, "comment", job->spec->comment);
    json_set_text(object, "state", job_state_name(job->state));
    set_reason(object, job);
    json_set_count(object, "attempt", job->attempt);
    json_set_count(object, "cpus", job_cpu_count(job));
    json_set_count(object, "gpus", job_gpu_count(job));
    json_set_count(object, "memory_bytes", job_memory_bytes(job));
    struct tres tres = (job->allocation ? tres_allocated : tres_requested)(api->arena, job);
    json_set_count(object, "gpu_share_bytes", tres.gpu_memory_bytes);
    json_set_text(object, "nodes", nodes.data);
    json_set_time(object, "submit_time", maybe_of(job->submit_ms));
    json_set_time(object, "start_time",
                  job->allocation ? maybe_of(job->allocation->start_ms) : (struct maybe){ 0 });
    json_set_time(object, "end_time", ended ? job->end_ms : (struct maybe){ 0 });
    json_set_seconds(object, "elapsed_s", job_elapsed_ms(job, now_ms));
    json_set_maybe(object, "time_limit_s",
                   (struct maybe){ job->time_limit_s < DURATION_UNLIMITED, job->time_limit_s });
    set_outcome(object, ended && job->allocation ? job->allocation->outcome : NULL);
    json_object_set_new(object, "tasks", json_null());
    json_object_set_new(object, "allocated", json_null());
    json_set_maybe(object, "parts", (struct maybe){ job->het_size > 0, job->het_size });
    if (job->tasks) {
        struct state_counts counts = { 0 };
        state_counts_add(&counts, job);
        json_object_set_new(object, "tasks", state_counts_json(&counts));
    }
    return object;
}

void array_activity_add(struct array_activity *activity, const struct job *job, struct arena *arena)
{
    if (job->state == JOB_PENDING) {
        struct state_counts counts = { 0 };
        state_counts_add(&counts, job);
        if (counts.total > activity->waiting_count) {
            activity->waiting = job;
            activity->waiting_count = counts.total;
        }
    } else if (job->allocation && !job_state_is_final(job->state)) {
        activity->cpus += job_cpu_count(job);
        activity->gpus += job_gpu_count(job);
        activity->memory_bytes += job_memory_bytes(job);
        vector_each (alloc, &job->allocation->node_allocs)
            arena_push(arena, &activity->nodes, alloc->node);
    }
}

static void set_activity(json_t *summary, struct array_activity *activity)
{
    AUTO_BUFFER struct buffer nodes = { 0 };
    hostlist_sort_unique(&activity->nodes);
    hostlist_fold(&activity->nodes, &nodes);
    json_set_text(summary, "nodes", nodes.size ? nodes.data : NULL);
    set_reason(summary, activity->waiting);
    if (!nodes.size)
        return;
    json_t *allocated = json_add_object(summary, "allocated");
    json_set_count(allocated, "cpus", activity->cpus);
    json_set_count(allocated, "gpus", activity->gpus);
    json_set_count(allocated, "memory_bytes", activity->memory_bytes);
}

void job_summary_widen(json_t *summary, const char *label, const struct state_counts *counts,
                       struct span span, struct array_activity *activity, int64_t now_ms)
{
    bool ended = counts->ended == counts->total;
    json_set_text(summary, "job", label);
    json_set_text(summary, "state", job_state_name(state_counts_state(counts)));
    set_activity(summary, activity);
    json_set_time(summary, "submit_time", maybe_of(span.submit_ms));
    json_set_time(summary, "start_time", (struct maybe){ span.start_ms, span.start_ms });
    json_set_time(summary, "end_time", (struct maybe){ ended, span.end_ms });
    json_set_seconds(summary, "elapsed_s",
                     span.start_ms ? (ended ? span.end_ms : now_ms) - span.start_ms : 0);
    set_outcome(summary, NULL);
    json_object_set_new(summary, "tasks", state_counts_json(counts));
}

void job_summary_add_details(json_t *summary, const struct job *job)
{
    const struct job_spec *spec = job->spec;
    AUTO_BUFFER struct buffer dependency = { 0 };
    if (job->dependency)
        dependency_format(job->dependency, &dependency);
    json_set_text(summary, "qos", spec->qos);
    json_set_text(summary, "dependency", dependency.data);
    json_set_text(summary, "work_dir", spec->work_dir);
    json_set_text(summary, "submit_line", spec->submit_line);
    struct maybe start_ms = job->estimate ? job->estimate->start_ms : (struct maybe){ 0 };
    json_set_time(summary, "expected_start_time",
                  !start_ms.set && job->reason == REASON_BEGIN_TIME ? spec->begin_ms : start_ms);
    json_set_flag(summary, "has_log", spec->kind == JOB_BATCH);
    json_set_flag(summary, "has_separate_errors",
                  !text_equal(output_path_pattern(job, STREAM_OUT), output_path_pattern(job, STREAM_ERR)));
}

json_t *job_step_json(const struct job_step *step, int64_t now_ms)
{
    json_t *object = json_object();
    json_set_count(object, "step", step->id);
    json_set_text(object, "name", text_or(step->name, ""));
    json_set_text(object, "state", job_state_name(step->state));
    json_set_count(object, "node_count", step->node_allocs.count);
    json_set_count(object, "task_count", step_task_count(step));
    json_set_time(object, "start_time", maybe_of(step->start_ms));
    json_set_seconds(object, "elapsed_s", maybe_or(step->end_ms, now_ms) - step->start_ms);
    set_outcome(object, job_state_is_final(step->state) ? &step->outcome : NULL);
    return object;
}
