/* duration.h: lengths of time in seconds, written as days-hours:minutes:seconds. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* This is longer than every other duration, and can be converted to milliseconds and added to a date without
 * overflow. */
#define DURATION_UNLIMITED (INT64_C(1) << 40)

/* Reads M, M:S, H:M:S, D-H, D-H:M, D-H:M:S, or UNLIMITED, INFINITE or -1 in any case. */
bool duration_parse(const char *text, int64_t *seconds, struct error *err);
/* Reads a time limit, which is a duration rounded up to whole minutes. A limit of 0 also means unlimited. */
bool duration_parse_limit(const char *text, int64_t *seconds, struct error *err);
/* Returns text such as "5:00", "1:30:00", "2-03:00:00" or "UNLIMITED". */
struct short_text duration_text(int64_t seconds);
/* As duration_text, but always with two digits for the hours: "00:05:00" and "01:30:00". */
struct short_text duration_padded_text(int64_t seconds);
