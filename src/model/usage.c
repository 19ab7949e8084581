#include "model/usage.h"

RECORD_TYPE(oom_victim, FIELD(oom_victim, command), FIELD(oom_victim, pid), FIELD(oom_victim, rss_bytes));

RECORD_TYPE(memory_limit, FIELD(memory_limit, kind), FIELD(memory_limit, bytes));

RECORD_TYPE(gpu_shortage, FIELD(gpu_shortage, kind), FIELD(gpu_shortage, used_bytes),
            FIELD(gpu_shortage, limit_bytes), FIELD(gpu_shortage, was_crowded_out));

RECORD_TYPE(usage, FIELD(usage, source), FIELD(usage, user_us), FIELD(usage, system_us),
            FIELD(usage, cpu_wait_us), FIELD(usage, cpu_denied_us), FIELD(usage, processes),
            FIELD(usage, threads), FIELD(usage, busy_threads), FIELD(usage, cores),
            FIELD(usage, hardware_threads), FIELD(usage, memory_peak_bytes),
            FIELD(usage, memory_with_cache_bytes), FIELD(usage, node_memory_peak_bytes),
            FIELD(usage, oom_kills), FIELD_IN_PLACE(usage, oom_victim, oom_victim), FIELD(usage, tasks),
            FIELD(usage, max_rss_bytes), FIELD(usage, max_vm_bytes), FIELD(usage, max_rss_task),
            FIELD(usage, task_rss_bytes), FIELD(usage, major_faults), FIELD(usage, read_bytes),
            FIELD(usage, write_bytes), FIELD(usage, disk_read_bytes), FIELD(usage, disk_write_bytes),
            FIELD(usage, io_wait_us), FIELD(usage, gpus), FIELD(usage, gpu_busy_ms),
            FIELD(usage, gpu_watched_ms), FIELD(usage, gpu_memory_peak_bytes),
            FIELD(usage, gpu_memory_size_bytes), FIELD_IN_PLACE(usage, oom_limit, memory_limit),
            FIELD(usage, frozen_ms), FIELD(usage, gpu_unknown_ms), FIELD(usage, gpu_activity_ms),
            FIELD(usage, gpu_sm_ms), FIELD(usage, gpu_tensor_ms), FIELD(usage, gpu_energy_ms),
            FIELD(usage, gpu_energy_mj), FIELD_IN_PLACE(usage, gpu_shortage, gpu_shortage),
            FIELD(usage, gpu_idle_warning_ms), FIELD(usage, idle_ms), FIELD(usage, waits),
            FIELD(usage, lost_python_output), FIELD_POINTER_TO(usage, task_spread, task_spread));

RECORD_TYPE(usage_point, FIELD(usage_point, at_ms), FIELD(usage_point, cpu_ms),
            FIELD(usage_point, cpu_wait_ms), FIELD(usage_point, read_bytes), FIELD(usage_point, write_bytes),
            FIELD(usage_point, gpu_busy_ms), FIELD(usage_point, memory_bytes),
            FIELD(usage_point, gpu_memory_bytes));

RECORD_TYPE(gpu_holder, FIELD(gpu_holder, pid), FIELD(gpu_holder, uid), FIELD(gpu_holder, job),
            FIELD(gpu_holder, memory_bytes));

RECORD_TYPE(gpu_use, FIELD(gpu_use, node), FIELD(gpu_use, index), FIELD(gpu_use, uuid), FIELD(gpu_use, model),
            FIELD(gpu_use, memory_size_bytes), FIELD(gpu_use, share_bytes), FIELD(gpu_use, memory_peak_bytes),
            FIELD(gpu_use, watched_ms), FIELD(gpu_use, busy_ms), FIELD(gpu_use, startup_ms),
            FIELD(gpu_use, unknown_ms), FIELD(gpu_use, activity_ms), FIELD(gpu_use, sm_ms),
            FIELD(gpu_use, tensor_ms), FIELD(gpu_use, energy_ms), FIELD(gpu_use, energy_mj),
            FIELD(gpu_use, rank), FIELD(gpu_use, others_memory_bytes),
            FIELD_IN_PLACE(gpu_use, holder, gpu_holder), FIELD(gpu_use, power_limit_mw));

RECORD_TYPE(usage_series, FIELD(usage_series, start_ms), FIELD_VECTOR_OF(usage_series, points, usage_point),
            FIELD_VECTOR_OF(usage_series, gpus, gpu_use));

RECORD_TYPE(cpu_load, FIELD(cpu_load, thread), FIELD(cpu_load, core), FIELD(cpu_load, busy_percent));

RECORD_TYPE(process_load, FIELD(process_load, pid), FIELD(process_load, parent), FIELD(process_load, depth),
            FIELD(process_load, state), FIELD(process_load, threads), FIELD(process_load, busy_percent),
            FIELD(process_load, cpu_us), FIELD(process_load, rss_bytes), FIELD(process_load, command));

RECORD_TYPE(gpu_load, FIELD(gpu_load, index), FIELD(gpu_load, model), FIELD(gpu_load, busy_percent),
            FIELD(gpu_load, memory_bytes), FIELD(gpu_load, memory_size_bytes), FIELD(gpu_load, is_unknown),
            FIELD(gpu_load, sm_percent), FIELD(gpu_load, tensor_percent), FIELD(gpu_load, power_mw));

RECORD_TYPE(usage_snapshot, FIELD(usage_snapshot, step), FIELD(usage_snapshot, elapsed_ms),
            FIELD_IN_PLACE(usage_snapshot, usage, usage),
            FIELD_IN_PLACE(usage_snapshot, series, usage_series), FIELD(usage_snapshot, memory_bytes),
            FIELD_VECTOR_OF(usage_snapshot, cpus, cpu_load),
            FIELD_VECTOR_OF(usage_snapshot, processes, process_load),
            FIELD_VECTOR_OF(usage_snapshot, gpus, gpu_load));

struct memory_limit memory_limit_tighter(struct memory_limit a, struct memory_limit b)
{
    return b.bytes && (!a.bytes || b.bytes < a.bytes) ? b : a;
}

uint64_t usage_cpu_us(const struct usage *usage)
{
    return usage->user_us + usage->system_us;
}

/* Work on a GPU always takes some of its memory. */
bool usage_lacks_gpu_memory(const struct usage *usage)
{
    return !usage->gpu_memory_peak_bytes && (usage->gpu_busy_ms || usage->gpu_unknown_ms);
}

#define ADD(field) (total->field += part->field)
#define RAISE(field) (total->field = MAX(total->field, part->field))

/* Adds the figures that combine in the same way whether the parts ran side by side or in turn. */
static void add_common(struct usage *total, const struct usage *part)
{
    if (!total->oom_victim.pid && part->oom_kills)
        total->oom_victim = part->oom_victim;
    if (!total->oom_kills)
        total->oom_limit = part->oom_limit;
    if (!total->gpu_shortage.kind)
        total->gpu_shortage = part->gpu_shortage;
    if (part->max_rss_bytes > total->max_rss_bytes)
        total->max_rss_task = part->max_rss_task;
    RAISE(source);
    RAISE(frozen_ms);
    RAISE(lost_python_output);
    RAISE(gpu_idle_warning_ms);
    RAISE(node_memory_peak_bytes);
    RAISE(max_rss_bytes);
    RAISE(max_vm_bytes);
    ADD(user_us);
    ADD(system_us);
    ADD(cpu_wait_us);
    ADD(tasks);
    ADD(task_rss_bytes);
    ADD(major_faults);
    ADD(read_bytes);
    ADD(write_bytes);
    ADD(disk_read_bytes);
    ADD(disk_write_bytes);
}

void usage_add_node(struct usage *total, const struct usage *part)
{
    if (part->source)
        total->idle_ms = total->source ? MIN(total->idle_ms, part->idle_ms) : part->idle_ms;
    if (!total->waits)
        total->waits = part->waits;
    add_common(total, part);
    /* These two times are compared with the elapsed time, which does not grow with the number of nodes. */
    RAISE(cpu_denied_us);
    RAISE(io_wait_us);
    ADD(oom_kills);
    ADD(processes);
    ADD(threads);
    ADD(busy_threads);
    ADD(cores);
    ADD(hardware_threads);
    ADD(memory_peak_bytes);
    ADD(memory_with_cache_bytes);
    ADD(gpus);
    ADD(gpu_busy_ms);
    ADD(gpu_watched_ms);
    ADD(gpu_memory_peak_bytes);
    ADD(gpu_memory_size_bytes);
    ADD(gpu_unknown_ms);
    ADD(gpu_activity_ms);
    ADD(gpu_sm_ms);
    ADD(gpu_tensor_ms);
    ADD(gpu_energy_ms);
    ADD(gpu_energy_mj);
}

void usage_add_step(struct usage *total, const struct usage *part)
{
    add_common(total, part);
    ADD(cpu_denied_us);
    ADD(io_wait_us);
    RAISE(oom_kills);
    RAISE(processes);
    RAISE(threads);
    RAISE(busy_threads);
    RAISE(cores);
    RAISE(hardware_threads);
    RAISE(memory_peak_bytes);
    RAISE(memory_with_cache_bytes);
    /* The job's own GPU figures already include the step's. */
    RAISE(gpus);
    RAISE(gpu_busy_ms);
    RAISE(gpu_watched_ms);
    RAISE(gpu_memory_peak_bytes);
    RAISE(gpu_memory_size_bytes);
    RAISE(gpu_unknown_ms);
    RAISE(gpu_activity_ms);
    RAISE(gpu_sm_ms);
    RAISE(gpu_tensor_ms);
    RAISE(gpu_energy_ms);
    RAISE(gpu_energy_mj);
}

bool gpu_use_was_crowded_out(const struct gpu_use *gpu)
{
    if (gpu->share_bytes)
        return gpu->others_memory_bytes + gpu->share_bytes > gpu->memory_size_bytes &&
               gpu->memory_peak_bytes <= gpu->share_bytes;
    /* A display server holds less than a tenth. */
    return gpu->holder.pid && gpu->others_memory_bytes >= gpu->memory_size_bytes / 10;
}

void usage_add_gpu(struct usage *total, const struct gpu_use *gpu)
{
    total->gpus++;
    total->gpu_memory_size_bytes += gpu->share_bytes ? gpu->share_bytes : gpu->memory_size_bytes;
    total->gpu_memory_peak_bytes += gpu->memory_peak_bytes;
    total->gpu_busy_ms += gpu->busy_ms;
    total->gpu_watched_ms += gpu->watched_ms;
    total->gpu_unknown_ms += gpu->unknown_ms;
    total->gpu_activity_ms += gpu->activity_ms;
    total->gpu_sm_ms += gpu->sm_ms;
    total->gpu_tensor_ms += gpu->tensor_ms;
    total->gpu_energy_ms += gpu->energy_ms;
    total->gpu_energy_mj += gpu->energy_mj;
}

/* Returns the later point, changed so that it also covers the earlier point's time. */
static struct usage_point absorb(struct usage_point later, const struct usage_point *earlier)
{
    later.memory_bytes = MAX(later.memory_bytes, earlier->memory_bytes);
    later.gpu_memory_bytes = MAX(later.gpu_memory_bytes, earlier->gpu_memory_bytes);
    return later;
}

/* Divides the series into half as many equal stretches of time, and keeps the last point of each. Old and new
 * points are thus thinned alike. */
static void thin(struct usage_series *series)
{
    struct usage_point *points = series->points.items;
    uint64_t stretch_ms = points[series->points.count - 1].at_ms / (USAGE_SERIES_MAX_POINTS / 2) + 1;
    size_t kept = 1;
    for (size_t i = 1; i < series->points.count; i++) {
        if (points[i].at_ms / stretch_ms == points[kept - 1].at_ms / stretch_ms)
            points[kept - 1] = absorb(points[i], &points[kept - 1]);
        else
            points[kept++] = points[i];
    }
    series->points.count = kept;
}

void usage_series_append(struct usage_series *series, struct usage_point point)
{
    if (series->points.count >= USAGE_SERIES_MAX_POINTS)
        thin(series);
    vector_push(&series->points, point);
}

static uint64_t between(uint64_t from, uint64_t to, double fraction)
{
    return to > from ? from + (uint64_t)((double)(to - from) * fraction) : to;
}

/* Adds the run's counters at `total->at_ms`, and the most memory that the run had since `since_ms`. */
static void add_stretch(struct usage_point *total, const struct usage_series *series, uint64_t since_ms)
{
    struct usage_point before = { 0 }, part = { 0 };
    uint64_t start_ms = (uint64_t)MAX(series->start_ms, 0);
    vector_each (point, &series->points) {
        uint64_t from_ms = start_ms + before.at_ms, to_ms = start_ms + point->at_ms;
        if (from_ms >= total->at_ms)
            break;
        double fraction =
            to_ms > total->at_ms ? (double)(total->at_ms - from_ms) / (double)(to_ms - from_ms) : 1;
        part.cpu_ms = between(before.cpu_ms, point->cpu_ms, fraction);
        part.cpu_wait_ms = between(before.cpu_wait_ms, point->cpu_wait_ms, fraction);
        part.read_bytes = between(before.read_bytes, point->read_bytes, fraction);
        part.write_bytes = between(before.write_bytes, point->write_bytes, fraction);
        part.gpu_busy_ms = between(before.gpu_busy_ms, point->gpu_busy_ms, fraction);
        if (to_ms > since_ms)
            part = absorb(part, point);
        before = *point;
    }
    total->cpu_ms += part.cpu_ms;
    total->cpu_wait_ms += part.cpu_wait_ms;
    total->read_bytes += part.read_bytes;
    total->write_bytes += part.write_bytes;
    total->gpu_busy_ms += part.gpu_busy_ms;
    total->memory_bytes += part.memory_bytes;
    total->gpu_memory_bytes += part.gpu_memory_bytes;
}

struct usage_series usage_series_merge(struct arena *arena, const struct usage_series *parts, size_t count)
{
    uint64_t end_ms = 0;
    for (const struct usage_series *part = parts; part < parts + count; part++) {
        if (part->points.count)
            end_ms = MAX(end_ms,
                         (uint64_t)MAX(part->start_ms, 0) + part->points.items[part->points.count - 1].at_ms);
    }
    struct usage_series merged = { 0 };
    for (const struct usage_series *part = parts; part < parts + count; part++) {
        vector_each (gpu, &part->gpus)
            arena_push(arena, &merged.gpus, *gpu);
    }
    uint64_t point_count = MIN(number_divide_up(end_ms, 1000), USAGE_SERIES_MAX_POINTS), since_ms = 0;
    for (uint64_t i = 1; i <= point_count; i++) {
        struct usage_point point = { .at_ms = number_multiply(end_ms, i) / point_count };
        for (size_t j = 0; j < count; j++)
            add_stretch(&point, &parts[j], since_ms);
        arena_push(arena, &merged.points, point);
        since_ms = point.at_ms;
    }
    return merged;
}
