/* report.h: prints the results of a replay, as text or as JSON. */
#pragma once

#include "sim/replay.h"

#include <stdio.h>

void report_print(const struct workload *workload, const struct replay_result *result, const char *policy,
                  FILE *out);
void report_print_json(const struct workload *workload, const struct replay_result *result,
                       const char *policy, FILE *out);
/* Appends a table in CSV, with a row for each job that says when the job started. */
void report_list_starts(const struct workload *workload, struct buffer *out);
