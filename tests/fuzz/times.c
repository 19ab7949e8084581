/* This target fuzzes the parsers of durations and of points in time. */
#include "base/duration.h"
#include "base/timestamp.h"
#include "fuzz.h"

FUZZ(times, "2-03:04:05", "UNLIMITED", "now+3hours", "2031-02-28T23:59:59", "12/31/30 11:30 PM", "teatime")
{
    const int64_t now_s = 1800000000;
    int64_t seconds, again;
    if (duration_parse(text, &seconds, err))
        assert(duration_parse(duration_text(seconds).text, &again, err) && again == seconds);
    duration_parse_limit(text, &seconds, err);
    /* Callers convert the result to milliseconds. */
    if (timestamp_parse(text, now_s, size % 2, &seconds, err))
        assert(!__builtin_mul_overflow(seconds, 1000, &again));
}
