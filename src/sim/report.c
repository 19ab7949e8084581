#include "sim/report.h"

#include <jansson.h>

#include "client/json_print.h"

/* A shorter job counts as this long, so that very short jobs do not dominate the mean slowdown. */
#define SHORTEST_RUN_S 10.0

struct figures {
    size_t jobs;
    double mean_wait_s, median_wait_s, p95_wait_s, max_wait_s;
    double mean_bounded_slowdown, utilisation, makespan_s;
};

static int compare_waits(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static struct figures figures_of(const struct workload *workload, bool recorded, uint64_t cpus)
{
    VECTOR(double) waits = { 0 };
    double wait_sum_s = 0, slowdown_sum = 0, cpu_s = 0;
    int64_t first_ms = INT64_MAX, last_ms = INT64_MIN;
    vector_each (job, &workload->jobs) {
        const struct timing *timing = recorded ? &job->recorded : &job->replayed;
        if (!timing->start_ms.set)
            continue;
        double wait_s = (double)(timing->start_ms.value - job->submit_ms) / 1000,
               run_s = (double)timing->run_ms / 1000;
        vector_push(&waits, wait_s);
        wait_sum_s += wait_s;
        slowdown_sum += MAX(1, (wait_s + run_s) / MAX(run_s, SHORTEST_RUN_S));
        cpu_s += run_s * timing->cpus;
        first_ms = MIN(first_ms, job->submit_ms);
        last_ms = MAX(last_ms, timing->start_ms.value + timing->run_ms);
    }
    if (!waits.count)
        return (struct figures){ 0 };
    vector_sort(&waits, compare_waits);
    size_t count = waits.count;
    double makespan_s = (double)MAX(last_ms - first_ms, 1) / 1000;
    struct figures figures = { count,
                               wait_sum_s / (double)count,
                               waits.items[count / 2],
                               waits.items[count * 95 / 100],
                               waits.items[count - 1],
                               slowdown_sum / (double)count,
                               cpu_s / makespan_s / (double)MAX(cpus, 1),
                               makespan_s };
    vector_free(&waits);
    return figures;
}

static struct figures recorded_figures(const struct workload *workload)
{
    uint64_t cpus = 0;
    vector_each (node, &workload->nodes)
        cpus += node->hardware.cpus;
    return figures_of(workload, true, cpus);
}

static const struct {
    const char *key, *title, *unit;
    size_t offset;
    int decimals;
    double scale;
} rows[] = {
    { "mean_wait_s", "Mean wait", " s", offsetof(struct figures, mean_wait_s), 1, 1 },
    { "median_wait_s", "Median wait", " s", offsetof(struct figures, median_wait_s), 1, 1 },
    { "p95_wait_s", "95% waited at most", " s", offsetof(struct figures, p95_wait_s), 1, 1 },
    { "max_wait_s", "Longest wait", " s", offsetof(struct figures, max_wait_s), 1, 1 },
    { "mean_bounded_slowdown", "Mean bounded slowdown", "", offsetof(struct figures, mean_bounded_slowdown),
      2, 1 },
    { "utilisation", "Utilisation", "%", offsetof(struct figures, utilisation), 1, 100 },
    { "makespan_s", "First arrival to last end", " s", offsetof(struct figures, makespan_s), 0, 1 },
};

static double figure_at(const struct figures *figures, size_t row)
{
    return *(const double *)(const void *)((const char *)figures + rows[row].offset);
}

static void print_cell(const struct figures *figures, size_t row, FILE *out)
{
    fprintf(out, "%16s",
            short_text_printf("%.*f%s", rows[row].decimals, rows[row].scale * figure_at(figures, row),
                              rows[row].unit)
                .text);
}

static size_t never_started(const struct workload *workload, const struct replay_result *result,
                            const struct figures *figures)
{
    return workload->jobs.count - result->refused - figures->jobs;
}

void report_print(const struct workload *workload, const struct replay_result *result, const char *policy,
                  FILE *out)
{
    struct figures replayed = figures_of(workload, false, result->cpus),
                   recorded = recorded_figures(workload);
    size_t stuck = never_started(workload, result, &replayed);
    fprintf(out, "%zu job%s on %" PRIu64 " CPU%s under the %s policy\n", replayed.jobs,
            text_plural(replayed.jobs), result->cpus, text_plural(result->cpus), policy);
    if (workload->skipped)
        fprintf(out, "%zu skipped, for having no size or run time\n", workload->skipped);
    if (result->refused)
        fprintf(out, "%zu refused, the first because %s\n", result->refused, result->first_refusal.text);
    if (stuck)
        fprintf(out, "%zu never started, for a limit, a closed partition or nodes that are down\n", stuck);
    if (result->preemptions)
        fprintf(out, "%zu preemption%s\n", result->preemptions, text_plural(result->preemptions));
    fputc('\n', out);
    if (workload->is_history)
        fprintf(out, "%-26s%16s%16s\n", "", "Replayed", "As it happened");
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        fprintf(out, "%-26s", rows[row].title);
        print_cell(&replayed, row, out);
        if (workload->is_history)
            print_cell(&recorded, row, out);
        fputc('\n', out);
    }
}

static json_t *json_of(const struct figures *figures)
{
    json_t *object = json_pack("{sI}", "jobs", (json_int_t)figures->jobs);
    for (size_t row = 0; row < COUNT_OF(rows); row++)
        json_object_set_new(object, rows[row].key, json_real(figure_at(figures, row)));
    return object;
}

void report_print_json(const struct workload *workload, const struct replay_result *result,
                       const char *policy, FILE *out)
{
    struct figures replayed = figures_of(workload, false, result->cpus),
                   recorded = recorded_figures(workload);
    json_t *object = json_of(&replayed);
    json_object_update_new(object,
                           json_pack("{ss sI sI sI sI sI sI}", "policy", policy, "cpus",
                                     (json_int_t)result->cpus, "nodes", (json_int_t)result->nodes, "skipped",
                                     (json_int_t)workload->skipped, "refused", (json_int_t)result->refused,
                                     "never_started", (json_int_t)never_started(workload, result, &replayed),
                                     "preemptions", (json_int_t)result->preemptions));
    if (workload->is_history)
        json_object_set_new(object, "recorded", json_of(&recorded));
    json_print_document(out, object);
}
