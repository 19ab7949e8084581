/* log_folding.h: which of a flood of like lines are worth writing. It does no I/O, and reads no clock.
 *
 * Lines are alike if they differ only in numbers. More loosely, so are all that come from one format, which
 * catches those that quote users' text. Lines about different nodes are never alike. */
#pragma once

#include "base/map.h"

#include <stdbool.h>

enum {
    LOG_FOLDING_PERIOD_MS = 60 * 1000,
    LOG_MAX_LIKE_LINES = 20, /* In a period. */
    LOG_MAX_LINES_OF_FORMAT = 200,
};

/* A zeroed one has seen nothing. */
struct log_folding {
    struct map groups;
};

/* 0 if the line is to be written. Otherwise how many lines like it have been left out, with this one. */
uint64_t log_folding_count(struct log_folding *folding, const char *format, const char *line);
/* Begins a new period, and tells of each group that had lines left out, with the first of those. */
void log_folding_reset(struct log_folding *folding, void (*report)(const char *line, uint64_t left_out));
