/* duration.h: lengths of time in seconds, written as days-hours:minutes:seconds. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Longer than every other duration, and safe to turn into milliseconds and add to a date. */
#define DURATION_UNLIMITED (INT64_C(1) << 40)

/* Reads M, M:S, H:M:S, D-H, D-H:M, D-H:M:S, or UNLIMITED, INFINITE or -1 in any case. */
bool duration_parse(const char *text, int64_t *seconds, struct error *err);
/* A time limit is a duration rounded up to whole minutes, in which 0 also means unlimited. */
bool duration_parse_limit(const char *text, int64_t *seconds, struct error *err);
struct short_text duration_text(int64_t seconds);        /* "5:00", "1:30:00", "2-03:00:00", "UNLIMITED" */
struct short_text duration_padded_text(int64_t seconds); /* The same, but "00:05:00" and "01:30:00" */
