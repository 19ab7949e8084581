#include "drmaa/times.h"

#include "base/duration.h"
#include "base/number.h"

#include <string.h>
#include <time.h>

enum {
    MAX_FIELDS = 3,
    /* The 29th of February may be eight years away. */
    MAX_ADVANCES = 8,
};

struct fields {
    int values[MAX_FIELDS];
    size_t count;
};

/* Reads one to three numbers with `separator` between them, and then any spaces. */
static bool scan_fields(const char **at, char separator, struct fields *fields)
{
    *fields = (struct fields){ 0 };
    for (uint64_t value; fields->count < MAX_FIELDS && number_scan(at, INT32_MAX, &value); ++*at) {
        fields->values[fields->count++] = (int)value;
        if (**at != separator) {
            *at += strspn(*at, " ");
            return true;
        }
    }
    return false;
}

bool times_read_span(const char *text, int64_t *seconds)
{
    struct fields fields;
    if (!scan_fields(&text, ':', &fields) || *text)
        return false;
    *seconds = 0;
    for (size_t i = 0; i < fields.count; i++)
        *seconds = MIN(*seconds * 60 + fields.values[i], DURATION_UNLIMITED);
    return true;
}

static bool scan_clock(const char **at, struct fields *clock)
{
    return scan_fields(at, ':', clock) && clock->count >= 2 && clock->values[0] <= 23 &&
           clock->values[1] <= 59 && clock->values[2] <= 61;
}

static bool scan_offset(const char **at, struct maybe *offset_s)
{
    struct fields fields;
    if (**at != '+' && **at != '-')
        return true;
    int64_t sign = *(*at)++ == '-' ? -1 : 1;
    if (!scan_clock(at, &fields) || fields.count != 2)
        return false;
    *offset_s = maybe_of(sign * (fields.values[0] * 3600 + fields.values[1] * 60));
    return true;
}

/* Replaces the parts of `day` that the date gives. */
static bool put_date(const struct fields *date, struct tm *day)
{
    const int *end = date->values + date->count;
    if ((date->count >= 1 && (end[-1] < 1 || end[-1] > 31)) ||
        (date->count >= 2 && (end[-2] < 1 || end[-2] > 12)) || (date->count == 3 && end[-3] > 9999))
        return false;
    if (date->count >= 1)
        day->tm_mday = end[-1];
    if (date->count >= 2)
        day->tm_mon = end[-2] - 1;
    if (date->count == 3)
        day->tm_year = end[-3] < 100 ? day->tm_year / 100 * 100 + end[-3] : end[-3] - 1900;
    return true;
}

bool times_read_point(const char *text, int64_t now_s, int64_t *when_s)
{
    struct fields date = { 0 }, clock;
    struct maybe offset_s = { 0 };
    text += strspn(text, " ");
    bool has_date = text[strspn(text, "0123456789")] != ':';
    if ((has_date && !scan_fields(&text, '/', &date)) || !scan_clock(&text, &clock) ||
        !scan_offset(&text, &offset_s) || *text)
        return false;

    struct tm wanted;
    time_t now = now_s + maybe_or(offset_s, 0);
    if (!(offset_s.set ? gmtime_r : localtime_r)(&now, &wanted) || !put_date(&date, &wanted))
        return false;
    wanted.tm_hour = clock.values[0];
    wanted.tm_min = clock.values[1];
    wanted.tm_sec = MIN(clock.values[2], 59);
    wanted.tm_isdst = -1;

    int *const first_missing[] = { &wanted.tm_mday, &wanted.tm_mon, &wanted.tm_year };
    for (int advances = 0; advances <= MAX_ADVANCES; advances++) {
        struct tm normal = wanted;
        *when_s = offset_s.set ? timegm(&normal) - offset_s.value : mktime(&normal);
        bool exists = !date.count || normal.tm_mday == wanted.tm_mday;
        if (date.count == MAX_FIELDS || (exists && *when_s >= now_s))
            return exists;
        ++*first_missing[date.count];
    }
    return false;
}
