#include "cli/rota/diagnosis/chart.h"

#include "base/buffer.h"

#include <sys/param.h>

enum {
    LEVELS = 8
};

static double within_bounds(double fraction)
{
    return fraction > 0 ? MIN(fraction, 1) : 0;
}

void chart_bar(struct page *page, enum style style, size_t columns, double fraction)
{
    size_t filled = (size_t)(within_bounds(fraction) * (double)columns + 0.5);
    AUTO_BUFFER struct buffer full = { 0 }, empty = { 0 };
    for (size_t i = 0; i < columns; i++) {
        if (i < filled)
            buffer_add(&full, page->unicode ? "█" : "#");
        else
            buffer_add(&empty, page->unicode ? "░" : ".");
    }
    page_put(page, style, buffer_text(&full));
    page_put(page, STYLE_FAINT, buffer_text(&empty));
}

void chart_sparkline(struct page *page, enum style style, const value_vector *values, double top)
{
    static const char *const blocks[LEVELS + 1] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
    static const char *const marks[LEVELS + 1] = { " ", "_", ".", ":", "-", "=", "+", "*", "#" };
    AUTO_BUFFER struct buffer line = { 0 };
    vector_each (value, values) {
        double height = top > 0 ? within_bounds(*value / top) : 0;
        size_t level = height <= 0 ? 0 : MAX((size_t)(height * LEVELS + 0.5), 1);
        buffer_add(&line, (page->unicode ? blocks : marks)[level]);
    }
    page_put(page, style, buffer_text(&line));
}
