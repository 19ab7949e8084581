/* chart.h: draws bars and sparklines that are one line high. Each function adds to the page's last line. */
#pragma once

#include "cli/rota/diagnosis/styled_page.h"

typedef VECTOR(double) value_vector;

/* `fraction` is clamped to between 0 and 1. */
void chart_bar(struct page *page, enum style style, size_t columns, double fraction);
/* Draws a column for each value, on a scale from 0 to `top`. Only the value 0 is drawn blank. */
void chart_sparkline(struct page *page, enum style style, const value_vector *values, double top);
