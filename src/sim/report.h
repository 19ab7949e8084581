/* report.h: what came of a replay, as text, JSON and a plot. */
#pragma once

#include "sim/replay.h"

#include <stdio.h>

/* report.c */

void report_print(const struct workload *workload, const struct replay_result *result, const char *policy,
                  FILE *out);
void report_print_json(const struct workload *workload, const struct replay_result *result,
                       const char *policy, FILE *out);

/* plot.c */

/* Appends an SVG of the CPUs in use and the jobs waiting, over time. */
void plot_draw(const struct workload *workload, const struct replay_result *result, struct buffer *out);
