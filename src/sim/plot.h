/* plot.h: draws a replay as a picture. */
#pragma once

#include "sim/replay.h"

/* Appends an SVG of the CPUs in use and the jobs waiting, over time. */
void plot_draw(const struct workload *workload, const struct replay_result *result, struct buffer *out);
