#include "sim/report.h"

#include "client/json_build.h"
#include "client/json_print.h"
#include "sim/figures.h"

#include <string.h>

/* Only a running cluster can say what nodes it had. Otherwise they are taken to be those of the replay. */
static struct figures recorded_figures(const struct workload *workload, const struct replay_result *result,
                                       struct arena *arena)
{
    uint64_t cpus = 0;
    vector_each (node, &workload->nodes)
        cpus += node->hardware.cpus;
    return workload->has_record ? figures_of(workload, true, cpus ? cpus : result->cpus, arena)
                                : (struct figures){ 0 };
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
    { "mean_user_slowdown", "  averaged by user", "", offsetof(struct figures, mean_user_slowdown), 2, 1 },
    { "mean_width_slowdown", "  averaged by width", "", offsetof(struct figures, mean_width_slowdown), 2, 1 },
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

static void print_widths(const struct figures *replayed, const struct figures *recorded, FILE *out)
{
    if (replayed->by_width.count > 1)
        fputs("\nSlowdown of jobs with\n", out);
    for (size_t i = 0; replayed->by_width.count > 1 && i < replayed->by_width.count; i++) {
        const struct group *group = &replayed->by_width.items[i];
        struct short_text title = group->max_cpus == 1 ? short_text_printf("1 CPU")
                                                       : short_text_printf("%" PRIu64 " to %" PRIu64 " CPUs",
                                                                           group->min_cpus, group->max_cpus);
        fprintf(out, "  %-24s%16.2f", title.text, group->mean_bounded_slowdown);
        if (i < recorded->by_width.count)
            fprintf(out, "%16.2f", recorded->by_width.items[i].mean_bounded_slowdown);
        fputc('\n', out);
    }
}

void report_print(const struct workload *workload, const struct replay_result *result, const char *policy,
                  FILE *out)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct figures replayed = figures_of(workload, false, result->cpus, &arena),
                   recorded = recorded_figures(workload, result, &arena);
    size_t stuck = never_started(workload, result, &replayed);
    fprintf(out, "%zu job%s on %" PRIu64 " CPU%s under the %s policy\n", replayed.jobs,
            text_plural(replayed.jobs), result->cpus, text_plural(result->cpus), policy);
    if (workload->skipped)
        fprintf(out, "%zu skipped, for %s\n", workload->skipped,
                workload->has_record ? "never having run, or not having ended"
                                     : "having no arrival, size or run time");
    if (result->refused)
        fprintf(out, "%zu refused, the first because %s\n", result->refused, result->first_refusal.text);
    if (stuck)
        fprintf(out, "%zu never started, for a limit, a closed partition or nodes that are down\n", stuck);
    if (result->preemptions)
        fprintf(out, "%zu preemption%s\n", result->preemptions, text_plural(result->preemptions));
    fputc('\n', out);
    if (workload->has_record)
        fprintf(out, "%-26s%16s%16s\n", "", "Replayed", "As it happened");
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        fprintf(out, "%-26s", rows[row].title);
        print_cell(&replayed, row, out);
        if (workload->has_record)
            print_cell(&recorded, row, out);
        fputc('\n', out);
    }
    print_widths(&replayed, &recorded, out);
}

static void add_groups(json_t *list, const group_vector *groups)
{
    vector_each (group, groups) {
        json_t *item = json_add_item(list);
        if (group->user) {
            json_set_text(item, "user", group->user);
        } else {
            json_set_count(item, "min_cpus", group->min_cpus);
            json_set_count(item, "max_cpus", group->max_cpus);
        }
        json_set_count(item, "jobs", group->jobs);
        json_set_real(item, "mean_wait_s", group->mean_wait_s);
        json_set_real(item, "mean_bounded_slowdown", group->mean_bounded_slowdown);
    }
}

static json_t *json_of(const struct figures *figures)
{
    json_t *object = json_pack("{sI}", "jobs", (json_int_t)figures->jobs);
    for (size_t row = 0; row < COUNT_OF(rows); row++)
        json_object_set_new(object, rows[row].key, json_real(figure_at(figures, row)));
    add_groups(json_add_list(object, "by_width"), &figures->by_width);
    add_groups(json_add_list(object, "by_user"), &figures->by_user);
    return object;
}

void report_print_json(const struct workload *workload, const struct replay_result *result,
                       const char *policy, FILE *out)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct figures replayed = figures_of(workload, false, result->cpus, &arena),
                   recorded = recorded_figures(workload, result, &arena);
    json_t *object = json_of(&replayed);
    json_object_update_new(object,
                           json_pack("{ss sI sI sI sI sI sI}", "policy", policy, "cpus",
                                     (json_int_t)result->cpus, "nodes", (json_int_t)result->nodes, "skipped",
                                     (json_int_t)workload->skipped, "refused", (json_int_t)result->refused,
                                     "never_started", (json_int_t)never_started(workload, result, &replayed),
                                     "preemptions", (json_int_t)result->preemptions));
    if (workload->has_record)
        json_object_set_new(object, "recorded", json_of(&recorded));
    json_print_document(out, object);
}

static void add_csv_text(struct buffer *out, const char *text)
{
    const char *quote = strpbrk(text, ",\"") ? "\"" : "";
    buffer_add(out, quote);
    for (; *text; text++)
        buffer_repeat(out, *text, *text == '"' ? 2 : 1);
    buffer_add(out, quote);
}

static void add_csv_seconds(struct buffer *out, struct maybe ms)
{
    buffer_add(out, ",");
    if (ms.set)
        buffer_printf(out, "%.15g", (double)ms.value / 1000);
}

void report_list_starts(const struct workload *workload, struct buffer *out)
{
    AUTO_ARENA struct arena arena = { 0 };
    buffer_add(out, "job,user,cpus,arrival_s,start_s,run_s,recorded_start_s\n");
    vector_each (job, &workload->jobs) {
        const struct timing *timing = &job->replayed;
        add_csv_text(out, job->id);
        buffer_add(out, ",");
        add_csv_text(out, workload_user_name(job, &arena));
        buffer_printf(out, ",%" PRIu32,
                      timing->start_ms.set ? timing->cpus : MAX(job->cpus, job->recorded.cpus));
        add_csv_seconds(out, maybe_of(job->submit_ms));
        add_csv_seconds(out, timing->start_ms);
        add_csv_seconds(out, (struct maybe){ timing->start_ms.set, timing->run_ms });
        add_csv_seconds(out, job->recorded.start_ms);
        buffer_add(out, "\n");
    }
}
