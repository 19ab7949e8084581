/* times.h: reads DRMAA's formats for a length of time and for a point in time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TIMES_SPAN_FORMAT "[[h:]m:]s"
#define TIMES_POINT_FORMAT "[[[[CC]YY/]MM/]DD] hh:mm[:ss] [{-|+}UU:uu]"

bool times_read_span(const char *text, int64_t *seconds);
/* A missing year, month or day is chosen to give the next such time. Without an offset from UTC, the time is
 * local. */
bool times_read_point(const char *text, int64_t now_s, int64_t *when_s);
