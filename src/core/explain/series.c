#include "core/explain/series.h"

static double rate(uint64_t from, uint64_t to, uint64_t ms)
{
    return to > from && ms ? (double)(to - from) / (double)ms : 0;
}

struct stretch series_stretch(const struct usage_series *series, size_t index)
{
    struct usage_point from = index ? series->points.items[index - 1] : (struct usage_point){ 0 };
    struct usage_point to = series->points.items[index];
    uint64_t ms = to.at_ms - MIN(from.at_ms, to.at_ms);
    return (struct stretch){
        .ms = ms,
        .cpus = rate(from.cpu_ms, to.cpu_ms, ms),
        .waiting = rate(from.cpu_wait_ms, to.cpu_wait_ms, ms),
        .gpus = rate(from.gpu_busy_ms, to.gpu_busy_ms, ms),
        .read_per_s = 1000 * rate(from.read_bytes, to.read_bytes, ms),
        .write_per_s = 1000 * rate(from.write_bytes, to.write_bytes, ms),
        .memory_bytes = (double)to.memory_bytes,
        .gpu_memory_bytes = (double)to.gpu_memory_bytes,
    };
}

double series_part_above(const struct usage_series *series, double threads)
{
    uint64_t above_ms = 0, all_ms = 0;
    for (size_t i = 0; i < series->points.count; i++) {
        struct stretch stretch = series_stretch(series, i);
        above_ms += stretch.cpus + stretch.waiting > threads ? stretch.ms : 0;
        all_ms += stretch.ms;
    }
    return all_ms ? (double)above_ms / (double)all_ms : 0;
}

double series_demand_above(const struct usage_series *series, double part)
{
    double min = -1;
    for (size_t i = 0; i < series->points.count; i++) {
        struct stretch stretch = series_stretch(series, i);
        double demand = stretch.cpus + stretch.waiting;
        if ((min < 0 || demand < min) && series_part_above(series, demand) <= part)
            min = demand;
    }
    return MAX(min, 0);
}
