/* log_folding.h: deciding which lines of a flood of similar lines to write. This module does no I/O and reads
 * no clock.
 *
 * Two lines are alike if they differ only in their numbers. A higher limit applies to all the lines that come
 * from one format string, which catches lines that quote a user's text. Lines about different nodes are
 * always counted separately. */
#pragma once

#include "base/map.h"

#include <stdbool.h>

enum {
    LOG_FOLDING_PERIOD_MS = 60 * 1000,
    LOG_MAX_LIKE_LINES = 20, /* This limit and the next apply to one period. */
    LOG_MAX_LINES_OF_FORMAT = 200,
};

/* A zeroed log_folding has seen no lines. */
struct log_folding {
    struct map groups;
};

/* Returns 0 if the line is to be written. Otherwise returns how many lines like it have been left out,
 * including this line. */
uint64_t log_folding_count(struct log_folding *folding, const char *format, const char *line);
/* Begins a new period. For each group of lines of which some were left out, calls `report` with the first
 * line that was left out. */
void log_folding_reset(struct log_folding *folding, void (*report)(const char *line, uint64_t left_out));
