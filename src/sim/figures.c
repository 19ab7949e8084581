#include "sim/figures.h"

#include "base/map.h"

/* A shorter job counts as this long, so that very short jobs do not dominate the mean slowdown. */
#define SHORTEST_RUN_S 10.0

enum {
    WIDTH_FACTOR = 4, /* The ranges of widths end at 1, 4, 16, 64 CPUs and so on. */
    WIDTH_RANGES = 17,
};

static int compare_waits(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static void add_to_group(struct group *group, double wait_s, double slowdown)
{
    group->jobs++;
    group->mean_wait_s += (wait_s - group->mean_wait_s) / (double)group->jobs;
    group->mean_bounded_slowdown += (slowdown - group->mean_bounded_slowdown) / (double)group->jobs;
}

static struct group *group_of_width(struct group ranges[WIDTH_RANGES], uint32_t cpus)
{
    uint64_t max_cpus = 1;
    for (; max_cpus < cpus; max_cpus *= WIDTH_FACTOR)
        ranges++;
    ranges->min_cpus = max_cpus / WIDTH_FACTOR + 1;
    ranges->max_cpus = max_cpus;
    return ranges;
}

/* `places` maps a uid to the index of its group. */
static struct group *group_of_user(group_vector *groups, struct map *places, const struct workload_job *job,
                                   struct arena *arena)
{
    size_t *place = map_get_id(places, job->uid);
    if (!place) {
        place = arena_copy(arena, &groups->count, sizeof groups->count);
        map_put_id(places, job->uid, place);
        arena_push(arena, groups, (struct group){ workload_user_name(job, arena) });
    }
    return &groups->items[*place];
}

static double mean_slowdown(const group_vector *groups)
{
    double sum = 0;
    vector_each (group, groups)
        sum += group->mean_bounded_slowdown;
    return sum / (double)groups->count;
}

struct figures figures_of(const struct workload *workload, bool recorded, uint64_t cpus, struct arena *arena)
{
    VECTOR(double) waits = { 0 };
    struct figures figures = { 0 };
    struct group widths[WIDTH_RANGES] = { 0 };
    struct map places = { 0 };
    double wait_sum_s = 0, slowdown_sum = 0, cpu_s = 0;
    int64_t first_ms = INT64_MAX, last_ms = INT64_MIN;
    vector_each (job, &workload->jobs) {
        const struct timing *timing = recorded ? &job->recorded : &job->replayed;
        if (!job->replayed.start_ms.set)
            continue;
        double wait_s = (double)(timing->start_ms.value - job->submit_ms) / 1000,
               run_s = (double)timing->run_ms / 1000,
               slowdown = MAX(1, (wait_s + run_s) / MAX(run_s, SHORTEST_RUN_S));
        vector_push(&waits, wait_s);
        wait_sum_s += wait_s;
        slowdown_sum += slowdown;
        cpu_s += run_s * timing->cpus;
        first_ms = MIN(first_ms, job->submit_ms);
        last_ms = MAX(last_ms, timing->start_ms.value + timing->run_ms);
        add_to_group(group_of_user(&figures.by_user, &places, job, arena), wait_s, slowdown);
        add_to_group(group_of_width(widths, job->replayed.cpus), wait_s, slowdown);
    }
    map_free(&places, NULL);
    if (!waits.count)
        return figures;
    for (size_t i = 0; i < WIDTH_RANGES; i++) {
        if (widths[i].jobs)
            arena_push(arena, &figures.by_width, widths[i]);
    }
    vector_sort(&waits, compare_waits);
    size_t count = figures.jobs = waits.count;
    figures.mean_wait_s = wait_sum_s / (double)count;
    figures.median_wait_s = waits.items[count / 2];
    figures.p95_wait_s = waits.items[count * 95 / 100];
    figures.max_wait_s = waits.items[count - 1];
    figures.mean_bounded_slowdown = slowdown_sum / (double)count;
    figures.mean_user_slowdown = mean_slowdown(&figures.by_user);
    figures.mean_width_slowdown = mean_slowdown(&figures.by_width);
    figures.makespan_s = (double)MAX(last_ms - first_ms, 1) / 1000;
    figures.utilisation = cpu_s / figures.makespan_s / (double)MAX(cpus, 1);
    vector_free(&waits);
    return figures;
}
