/* Lays out a job's usage as figures, charts and a table of steps, for `rota usage` and `rota top`. */
#include "base/duration.h"
#include "cli/rota/diagnosis/chart.h"
#include "cli/rota/diagnosis/views.h"
#include "core/explain/format.h"
#include "core/explain/gpu_text.h"
#include "core/explain/series.h"

enum {
    LABEL_COLUMNS = 9,
    BAR_COLUMNS = 10,
    SCALE_COLUMNS = 18,
    MIN_POINTS_CHARTED = 2,
    MAX_STEPS_SHOWN = 20,
    MAX_GPUS_SHOWN = 16,
};

/* A negative `fraction` leaves the bar out. */
static void add_figure(struct page *page, const char *label, double fraction, const char *text)
{
    page_break(page);
    page_cell(page, STYLE_STRONG, LABEL_COLUMNS, label);
    if (fraction >= 0)
        chart_bar(page, STYLE_ACCENT, BAR_COLUMNS, fraction);
    else
        page_cell(page, STYLE_PLAIN, BAR_COLUMNS, "");
    page_put(page, STYLE_PLAIN, "  ");
    page_flow(page, STYLE_PLAIN, text);
}

#define add_figuref(page, label, fraction, ...) \
    add_figure(page, label, fraction, arena_printf((page)->arena, __VA_ARGS__))

static void add_cpu_figures(struct page *page, const struct usage_report *report, int64_t elapsed_ms)
{
    const struct usage *usage = &report->usage;
    uint32_t cpus = MAX(job_cpu_count(&report->job), 1);
    uint64_t cpu_us = usage_cpu_us(usage);
    double busy = (double)cpu_us / 1000 / (double)MAX(elapsed_ms, 1);
    add_figuref(page, "CPU", busy / cpus, "%s of %s busy (%s), %s in all", format_decimal(busy).text,
                format_count(cpus, "CPU").text, format_percent(busy / cpus).text,
                format_span((int64_t)cpu_us / 1000).text);
    double waiting = (double)usage->cpu_wait_us / (double)MAX(cpu_us + usage->cpu_wait_us, 1);
    add_figuref(page, "Waiting", waiting, "%s of the time that it wanted a CPU",
                format_percent(waiting).text);
}

static void add_memory_figures(struct page *page, const struct usage_report *report)
{
    const struct usage *usage = &report->usage;
    uint64_t limit = job_memory_bytes(&report->job);
    const char *cache = usage->source == USAGE_SAMPLED
                            ? ""
                            : arena_printf(page->arena, "; %s with file cache",
                                           format_size(usage->memory_with_cache_bytes).text);
    if (limit)
        add_figuref(page, "Memory", (double)usage->memory_peak_bytes / (double)limit, "peak %s of %s%s",
                    format_size(usage->memory_peak_bytes).text, format_size(limit).text, cache);
    else
        add_figuref(page, "Memory", -1, "peak %s, none reserved%s",
                    format_size(usage->memory_peak_bytes).text, cache);
}

static void add_gpu_figures(struct page *page, const struct usage_report *report)
{
    const struct usage *usage = &report->usage;
    double busy = (double)usage->gpu_busy_ms / (double)MAX(usage->gpu_watched_ms, 1);
    const char *memory =
        usage_lacks_gpu_memory(usage)
            ? ""
            : arena_printf(page->arena, "; peak %s of %s", format_size(usage->gpu_memory_peak_bytes).text,
                           format_size(usage->gpu_memory_size_bytes).text);
    if (usage->gpu_watched_ms)
        add_figuref(page, "GPU", busy, "%s busy %s of the time%s", format_count(usage->gpus, "GPU").text,
                    format_percent(busy).text, memory);
    else if (job_gpu_count(&report->job) && !usage->gpu_unknown_ms)
        add_figuref(page, "GPU", -1, "%s, not measured",
                    format_count(job_gpu_count(&report->job), "GPU").text);
    if (usage->gpu_unknown_ms)
        add_figuref(page, usage->gpu_watched_ms ? "" : "GPU", -1, "not measured for %s, when %s%s",
                    format_span((int64_t)usage->gpu_unknown_ms / MAX(usage->gpus, 1)).text,
                    usage->gpu_memory_peak_bytes ? "the driver gave no busy time for its processes"
                                                 : "its work could not be told from others'",
                    usage->gpu_watched_ms ? "" : memory);
    double sm = (double)usage->gpu_sm_ms / (double)MAX(usage->gpu_activity_ms, 1);
    if (usage->gpu_activity_ms)
        add_figuref(page, "Activity", sm, "%s of the SMs, %s of the tensor cores", format_percent(sm).text,
                    format_percent((double)usage->gpu_tensor_ms / (double)usage->gpu_activity_ms).text);
    if (usage->gpu_energy_ms)
        add_figuref(page, "Energy", -1, "%s, at %.0f W%s", gpu_text_energy(usage->gpu_energy_mj).text,
                    (double)usage->gpu_energy_mj / (double)usage->gpu_energy_ms,
                    usage->gpus > 1 ? " for each GPU" : "");
    else if (usage->gpu_watched_ms)
        add_figure(page, "Energy", -1, "not credited: the GPU was shared, or does not report it");
}

static struct short_text mean_text(uint64_t amount, uint64_t ms, const char *unit)
{
    return ms ? short_text_printf("%.0f%s", (double)amount / (double)ms, unit) : short_text_printf("-");
}

static void add_gpu_row(struct page *page, enum style style, const char *const cells[])
{
    static const int columns[] = { 12, -3, -6, -5, -7, -10, -7, -9 };
    page_break(page);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        page_cell(page, style, columns[i], cells[i]);
    page_add(page, style, "  %s", cells[COUNT_OF(columns)]);
}

static int compare_gpus(const void *left, const void *right)
{
    return COMPARE(((const struct gpu_use *)left)->busy_ms, ((const struct gpu_use *)right)->busy_ms);
}

/* Of many GPUs, the least busy are shown. */
static void add_each_gpu(struct page *page, gpu_use_vector gpus)
{
    if (gpus.count < 2)
        return;
    if (gpus.count > MAX_GPUS_SHOWN) {
        gpus.items = arena_copy(page->arena, gpus.items, gpus.count * sizeof *gpus.items);
        vector_sort(&gpus, compare_gpus);
    }
    page_break(page);
    add_gpu_row(
        page, STYLE_STRONG,
        (const char *[]){ "NODE", "GPU", "BUSY", "SM", "TENSOR", "MEMORY", "POWER", "ENERGY", "MODEL" });
    for (size_t i = 0; i < MIN(gpus.count, MAX_GPUS_SHOWN); i++) {
        const struct gpu_use *gpu = &gpus.items[i];
        add_gpu_row(page, gpu->watched_ms && !gpu->busy_ms ? STYLE_WARNING : STYLE_PLAIN,
                    (const char *[]){ text_or(gpu->node, ""), short_text_printf("%u", gpu->index).text,
                                      mean_text(100 * gpu->busy_ms, gpu->watched_ms, "%").text,
                                      mean_text(100 * gpu->sm_ms, gpu->activity_ms, "%").text,
                                      mean_text(100 * gpu->tensor_ms, gpu->activity_ms, "%").text,
                                      format_size(gpu->memory_peak_bytes).text,
                                      mean_text(gpu->energy_mj, gpu->energy_ms, " W").text,
                                      gpu->energy_ms ? gpu_text_energy(gpu->energy_mj).text : "-",
                                      text_or(gpu->model, "") });
    }
    if (gpus.count > MAX_GPUS_SHOWN) {
        page_break(page);
        page_add(page, STYLE_FAINT, "... and %zu busier, which --json lists.", gpus.count - MAX_GPUS_SHOWN);
    }
}

static void add_thread_figures(struct page *page, const struct usage *usage)
{
    const char *bound =
        usage->cores ? arena_printf(page->arena, ", on %s (%s)", format_count(usage->cores, "core").text,
                                    format_count(usage->hardware_threads, "hardware thread").text)
                     : "";
    if (usage->threads)
        add_figuref(page, "Threads", -1, "at most %u in %s%s", usage->threads,
                    format_count(usage->processes, "process").text, bound);
}

void view_figures(struct page *page, const struct usage_report *report)
{
    const struct job *job = &report->job;
    const struct usage *usage = &report->usage;
    int64_t elapsed_ms = job_elapsed_ms(job, report->now_ms);
    if (job->time_limit_s < DURATION_UNLIMITED)
        add_figuref(page, "Time", (double)elapsed_ms / 1000 / (double)MAX(job->time_limit_s, 1), "%s of %s",
                    format_span(elapsed_ms).text, format_span(1000 * job->time_limit_s).text);
    else
        add_figuref(page, "Time", -1, "%s, with no limit", format_span(elapsed_ms).text);
    if (usage->source == USAGE_NONE) {
        add_figure(page, "Use", -1, job_state_is_final(job->state) ? "not measured" : "not measured yet");
        return;
    }
    add_cpu_figures(page, report, elapsed_ms);
    add_memory_figures(page, report);
    add_gpu_figures(page, report);
    add_figuref(page, "I/O", -1, "read %s, wrote %s",
                format_size(MAX(usage->read_bytes, usage->disk_read_bytes)).text,
                format_size(MAX(usage->write_bytes, usage->disk_write_bytes)).text);
    add_thread_figures(page, usage);
    add_each_gpu(page, report->series.gpus);
}

enum quantity {
    QUANTITY_CPUS,
    QUANTITY_WAITING,
    QUANTITY_MEMORY,
    QUANTITY_GPUS,
    QUANTITY_GPU_MEMORY,
    QUANTITY_IO,
    QUANTITY_COUNT,
};

static const struct {
    const char *label, *unit;
    bool in_bytes;
    double least_shown; /* A chart whose values never reach this amount is left out. */
} quantities[QUANTITY_COUNT] = {
    [QUANTITY_CPUS] = { "CPU", " busy" },
    [QUANTITY_WAITING] = { "Waiting", " waiting", false, 0.25 },
    [QUANTITY_MEMORY] = { "Memory", "", true },
    [QUANTITY_GPUS] = { "GPU", " busy" },
    [QUANTITY_GPU_MEMORY] = { "GPU mem", "", true, 1 },
    [QUANTITY_IO] = { "I/O", "/s", true, 1e6 },
};

static double amount_of(enum quantity quantity, struct stretch stretch)
{
    const double amounts[QUANTITY_COUNT] = {
        [QUANTITY_CPUS] = stretch.cpus,
        [QUANTITY_WAITING] = stretch.waiting,
        [QUANTITY_MEMORY] = stretch.memory_bytes,
        [QUANTITY_GPUS] = stretch.gpus,
        [QUANTITY_GPU_MEMORY] = stretch.gpu_memory_bytes,
        [QUANTITY_IO] = stretch.read_per_s + stretch.write_per_s,
    };
    return amounts[quantity];
}

/* `given` is the amount that the job was given. That amount is the top of the scale, unless the values
 * exceed it. */
static void add_chart(struct page *page, const struct usage_series *series, enum quantity quantity,
                      double given, size_t columns)
{
    value_vector values = { 0 };
    double max = 0;
    for (size_t column = 0; column < columns; column++) {
        size_t from = column * series->points.count / columns,
               to = (column + 1) * series->points.count / columns;
        double value = 0;
        for (size_t i = from; i < MAX(to, from + 1); i++)
            value = MAX(value, amount_of(quantity, series_stretch(series, i)));
        arena_push(page->arena, &values, value);
        max = MAX(max, value);
    }
    if (max < quantities[quantity].least_shown)
        return;
    double top = MAX(given, max);
    page_break(page);
    page_cell(page, STYLE_STRONG, LABEL_COLUMNS, quantities[quantity].label);
    chart_sparkline(page, quantity == QUANTITY_WAITING ? STYLE_WARNING : STYLE_ACCENT, &values, top);
    page_add(page, STYLE_FAINT, "  0 to %s%s",
             quantities[quantity].in_bytes ? format_size((uint64_t)top).text : format_decimal(top).text,
             quantities[quantity].unit);
}

void view_charts(struct page *page, const struct usage_report *report)
{
    const struct usage_series *series = &report->series;
    if (series->points.count < MIN_POINTS_CHARTED ||
        page_layout_width(page) < LABEL_COLUMNS + 2 * SCALE_COLUMNS)
        return;
    const double given[QUANTITY_COUNT] = {
        [QUANTITY_CPUS] = job_cpu_count(&report->job),
        [QUANTITY_MEMORY] = (double)job_memory_bytes(&report->job),
        [QUANTITY_GPUS] = report->usage.gpus,
        [QUANTITY_GPU_MEMORY] = (double)report->usage.gpu_memory_size_bytes,
    };
    size_t columns = page_layout_width(page) - LABEL_COLUMNS - SCALE_COLUMNS - 1;
    page_break(page);
    for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        if (quantity != QUANTITY_GPUS || report->usage.gpus)
            add_chart(page, series, quantity, given[quantity], columns);
    }
    page_break(page);
    page_cell(page, STYLE_FAINT, LABEL_COLUMNS + 1, "         0");
    page_cell(page, STYLE_FAINT, 1 - (int)columns,
              format_span((int64_t)series->points.items[series->points.count - 1].at_ms).text);
}

static void add_step_row(struct page *page, enum style style, const char *const cells[])
{
    static const int columns[] = { 6, 16, 14, -11, -11, -10, -10 };
    page_break(page);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        page_cell(page, style, columns[i], cells[i]);
}

void view_steps(struct page *page, const struct usage_report *report)
{
    if (!report->steps.count)
        return;
    page_break(page);
    add_step_row(page, STYLE_STRONG,
                 (const char *[]){ "STEP", "NAME", "STATE", "TIME", "CPU TIME", "MEMORY", "I/O" });
    for (size_t i = 0; i < MIN(report->steps.count, MAX_STEPS_SHOWN); i++) {
        const struct job_step *step = &report->steps.items[i];
        const struct usage *usage = &step->outcome.usage;
        add_step_row(
            page, STYLE_PLAIN,
            (const char *[]){ short_text_printf("%u", step->id).text, text_or(step->name, ""),
                              job_state_name(step->state),
                              format_span(maybe_or(step->end_ms, step->start_ms) - step->start_ms).text,
                              format_span((int64_t)usage_cpu_us(usage) / 1000).text,
                              format_size(usage->memory_peak_bytes).text,
                              format_size(usage->read_bytes + usage->write_bytes).text });
    }
    if (report->steps.count > MAX_STEPS_SHOWN) {
        page_break(page);
        page_add(page, STYLE_FAINT, "... and %zu more, which --json and `sacct` list.",
                 report->steps.count - MAX_STEPS_SHOWN);
    }
}
