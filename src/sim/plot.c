/* The picture has two panels over one time axis: the CPUs in use, and the jobs that wait. */
#include "sim/plot.h"

#include <math.h>

enum {
    BINS = 400,
    LEFT = 60,
    WIDTH = 2 * BINS,
    PANEL_HEIGHT = 150,
    PANEL_STEP = PANEL_HEIGHT + 50,
    TOP = 35,
    TICKS = 8,
};

struct series {
    int64_t from_ms;
    double bin_ms;
    double means[BINS];
};

static void add(struct series *series, int64_t from_ms, int64_t until_ms, double amount)
{
    double from = (double)(from_ms - series->from_ms) / series->bin_ms,
           until = (double)(until_ms - series->from_ms) / series->bin_ms;
    for (int bin = (int)from; bin < BINS && bin < until; bin++)
        series->means[bin] += amount * (MIN(until, bin + 1) - MAX(from, bin));
}

/* Rounds the value up to 1, 2 or 5 times a power of ten. */
static double round_up(double value)
{
    double power = pow(10, floor(log10(value)));
    return power * (value <= power ? 1 : value <= 2 * power ? 2 : value <= 5 * power ? 5 : 10);
}

static void draw_panel(const struct series *series, int top, double maximum, const char *title,
                       const char *colour, struct buffer *out)
{
    int bottom = top + PANEL_HEIGHT;
    buffer_printf(out, "<text x='%d' y='%d' font-weight='bold'>%s</text>\n", LEFT, top - 12, title);
    for (int half = 0; half <= 2; half++) {
        int y = bottom - half * PANEL_HEIGHT / 2;
        buffer_printf(out,
                      "<path d='M%d %dh%d' stroke='#ddd'/><text x='%d' y='%d' text-anchor='end'>%g</text>\n",
                      LEFT, y, WIDTH, LEFT - 8, y + 4, maximum * half / 2);
    }
    buffer_printf(out, "<path fill='%s' d='M%d %d", colour, LEFT, bottom);
    for (int bin = 0; bin < BINS; bin++)
        buffer_printf(out, "V%.1fh%d", bottom - PANEL_HEIGHT * MIN(series->means[bin] / maximum, 1),
                      WIDTH / BINS);
    buffer_printf(out, "V%dz'/>\n", bottom);
}

static void draw_axis(double length_s, int y, struct buffer *out)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = { { "Days", 86400 }, { "Hours", 3600 }, { "Minutes", 60 }, { "Seconds", 1 } };
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && length_s < 3 * units[unit].seconds)
        unit++;
    double length = length_s / units[unit].seconds, step = round_up(length / TICKS);
    for (int tick = 0; tick * step <= length; tick++)
        buffer_printf(out, "<text x='%.1f' y='%d' text-anchor='middle'>%g</text>\n",
                      LEFT + WIDTH * tick * step / length, y, tick * step);
    buffer_printf(out, "<text x='%d' y='%d' text-anchor='middle'>%s from the first arrival</text>\n",
                  LEFT + WIDTH / 2, y + 20, units[unit].name);
}

void plot_draw(const struct workload *workload, const struct replay_result *result, struct buffer *out)
{
    int64_t from_ms = workload->jobs.count ? workload->jobs.items[0].submit_ms : 0, until_ms = from_ms + 1;
    vector_each (job, &workload->jobs)
        until_ms = MAX(until_ms, maybe_or(job->replayed.start_ms, 0) + job->replayed.run_ms);
    struct series busy = { from_ms, (double)(until_ms - from_ms) / BINS }, waiting = busy;
    vector_each (job, &workload->jobs) {
        const struct timing *timing = &job->replayed;
        if (!timing->start_ms.set)
            continue;
        add(&waiting, job->submit_ms, timing->start_ms.value, 1);
        add(&busy, timing->start_ms.value, timing->start_ms.value + timing->run_ms,
            100.0 * timing->cpus / (double)result->cpus);
    }
    double max_waiting = 1;
    for (int bin = 0; bin < BINS; bin++)
        max_waiting = MAX(max_waiting, waiting.means[bin]);

    int width = LEFT + WIDTH + 30, height = TOP + 2 * PANEL_STEP;
    buffer_printf(
        out,
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' font-family='sans-serif' font-size='13' "
        "fill='#333'>\n"
        "<title>CPUs in use and jobs waiting</title>\n<rect width='%d' height='%d' fill='white'/>\n",
        width, height, width, height);
    draw_panel(&busy, TOP, 100, short_text_printf("Per cent of %" PRIu64 " CPUs in use", result->cpus).text,
               "#3b75af", out);
    draw_panel(&waiting, TOP + PANEL_STEP, round_up(max_waiting), "Jobs waiting", "#d9822b", out);
    draw_axis((double)(until_ms - from_ms) / 1000, TOP + PANEL_STEP + PANEL_HEIGHT + 20, out);
    buffer_add(out, "</svg>\n");
}
