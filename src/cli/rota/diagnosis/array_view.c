#include "cli/rota/diagnosis/array_view.h"

#include "base/size.h"
#include "client/spread.h"
#include "client/state_counts.h"
#include "core/explain/format.h"

enum {
    LABEL_COLUMNS = 12,
    FIGURE_COLUMNS = 13,
    MAX_OUTLIERS_SHOWN = 5,          /* This limits each end of each figure. */
    MIN_RUN_FOR_CPU_SHARE_MS = 1000, /* In a shorter run, the share mostly measures start-up. */
    FIGURES_IN_ROW = 5,
};

#define UNMEASURED (-1.0)

/* What is known of a task that has ended. */
struct task_use {
    const struct job *job;
    struct usage usage;
    int64_t elapsed_ms;
};

static double time_of(const struct task_use *use)
{
    return (double)use->elapsed_ms;
}

static double cpu_share_of(const struct task_use *use)
{
    if (use->usage.source == USAGE_NONE || use->elapsed_ms < MIN_RUN_FOR_CPU_SHARE_MS)
        return UNMEASURED;
    return (double)usage_cpu_us(&use->usage) / 1000 /
           (double)(use->elapsed_ms * MAX(job_cpu_count(use->job), 1));
}

static double memory_of(const struct task_use *use)
{
    return use->usage.source == USAGE_NONE ? UNMEASURED : (double)use->usage.memory_peak_bytes;
}

static double gpu_share_of(const struct task_use *use)
{
    return use->usage.gpu_watched_ms ? (double)use->usage.gpu_busy_ms / (double)use->usage.gpu_watched_ms
                                     : UNMEASURED;
}

static double gpu_memory_of(const struct task_use *use)
{
    return use->usage.gpu_watched_ms ? (double)use->usage.gpu_memory_peak_bytes : UNMEASURED;
}

static struct short_text show_span(double ms)
{
    return format_span((int64_t)ms);
}

static struct short_text show_size(double bytes)
{
    return format_size((uint64_t)bytes);
}

static const struct figure {
    const char *label;
    double (*of)(const struct task_use *use);
    struct short_text (*show)(double value);
    double noise; /* A task that is closer than this to the median is no outlier. */
} figures[] = {
    { "Time", time_of, show_span, 1000 },
    { "CPU busy", cpu_share_of, format_percent, 0.25 },
    { "Memory", memory_of, show_size, 16 * MIB },
    { "GPU busy", gpu_share_of, format_percent, 0.25 },
    { "GPU memory", gpu_memory_of, show_size, 256 * MIB },
};

static void add_row(struct page *page, enum style style, const char *label,
                    const char *const cells[FIGURES_IN_ROW])
{
    page_break(page);
    page_cell(page, STYLE_STRONG, LABEL_COLUMNS, label);
    for (size_t i = 0; i < FIGURES_IN_ROW; i++)
        page_cell(page, style, -FIGURE_COLUMNS, cells[i]);
}

static void add_outlier(struct page *page, const struct figure *figure, const struct sample *sample,
                        const string_vector *items)
{
    const struct job *job = sample->job;
    page_break(page);
    page_cell(page, STYLE_PLAIN, LABEL_COLUMNS, figure->label);
    page_cell(page, STYLE_WARNING, -FIGURE_COLUMNS, figure->show(sample->value).text);
    page_add(page, STYLE_PLAIN, "  %s", format_job(job).text);
    if (job->state != JOB_COMPLETED)
        page_add(page, STYLE_BAD, " (%s)", state_counts_label(job->state));
    if (job->task.value >= 1 && (size_t)job->task.value <= items->count)
        page_add(page, STYLE_FAINT, "  %.200s", items->items[job->task.value - 1]);
}

/* Lists the outliers at one end of the sorted samples, the most extreme first. */
static void add_outliers(struct page *page, const struct figure *figure, const sample_vector *samples,
                         size_t count, bool are_high, const string_vector *items)
{
    for (size_t i = 0; i < MIN(count, MAX_OUTLIERS_SHOWN); i++)
        add_outlier(page, figure, &samples->items[are_high ? samples->count - 1 - i : i], items);
    if (count <= MAX_OUTLIERS_SHOWN)
        return;
    page_break(page);
    page_cell(page, STYLE_PLAIN, LABEL_COLUMNS + FIGURE_COLUMNS, "");
    page_add(page, STYLE_FAINT, "  and %zu more", count - MAX_OUTLIERS_SHOWN);
}

void view_array_summary(struct page *page, const struct job_listing *listing, const string_vector *items)
{
    struct state_counts counts = { 0 };
    sample_vector samples[COUNT_OF(figures)] = { 0 };
    vector_each (job, &listing->jobs) {
        state_counts_add(&counts, job);
        if (!job->allocation || !job_state_is_final(job->state))
            continue;
        struct task_use use = { job, job_usage(job), job_elapsed_ms(job, listing->now_ms) };
        for (size_t i = 0; i < COUNT_OF(figures); i++) {
            if (figures[i].of(&use) >= 0)
                arena_push(page->arena, &samples[i], (struct sample){ figures[i].of(&use), job });
        }
    }
    page_break(page);
    page_add(page, STYLE_STRONG, "Array %" PRIu64 " (%s): %s.", job_family(listing->jobs.items),
             text_or(listing->jobs.items->spec->name, ""), state_counts_describe(page->arena, &counts));
    if (!samples[0].count)
        return;
    page_break(page);
    add_row(page, STYLE_STRONG, "", (const char *[]){ "MIN", "MEDIAN", "90%", "MAX", "TASKS" });
    struct page outliers = { page->arena };
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        if (!samples[i].count)
            continue;
        const struct figure *figure = &figures[i];
        struct spread spread = spread_of(&samples[i], figure->noise);
        add_row(page, STYLE_PLAIN, figure->label,
                (const char *[]){ figure->show(spread.least).text, figure->show(spread.median).text,
                                  figure->show(spread.ninetieth).text, figure->show(spread.most).text,
                                  short_text_printf("%zu", samples[i].count).text });
        add_outliers(&outliers, figure, &samples[i], spread.high_outliers, true, items);
        add_outliers(&outliers, figure, &samples[i], spread.low_outliers, false, items);
    }
    if (!outliers.lines.count)
        return;
    page_break(page);
    page_break(page);
    page_put(page, STYLE_STRONG, "Outliers");
    vector_each (line, &outliers.lines)
        arena_push(page->arena, &page->lines, *line);
}
