#include "base/timestamp.h"

#include "base/number.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define DAY_S INT64_C(86400)

/* A moment holds the parts of a date and time that the text gave. */
struct moment {
    struct maybe days_from_today;
    struct maybe year, month, day;
    struct maybe second_of_day;
};

static bool skip(const char **cursor, const char *word)
{
    const char *rest = text_after_nocase(*cursor, word);
    if (rest)
        *cursor = rest;
    return rest != NULL;
}

/* Reads the text that follows "now". A unit may be abbreviated, and a count with no unit is in seconds. */
static bool read_offset(const char *text, int64_t *offset_s)
{
    static const struct {
        const char *name;
        int64_t seconds;
    } units[] = {
        { "seconds", 1 }, { "minutes", 60 }, { "hours", 3600 }, { "days", DAY_S }, { "weeks", 7 * DAY_S },
    };
    text += strspn(text, " ");
    *offset_s = 0;
    if (!*text)
        return true;
    int sign = skip(&text, "-") ? -1 : skip(&text, "+");
    uint64_t count;
    if (!sign || !number_scan(&text, INT32_MAX, &count))
        return false;
    text += strspn(text, " ");
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strncasecmp(units[i].name, text, strlen(text)) == 0) {
            *offset_s = sign * (int64_t)count * units[i].seconds;
            return true;
        }
    }
    return false;
}

static bool read_word(const char **cursor, struct moment *moment)
{
    static const struct {
        const char *name;
        int64_t hour;
    } hours[] = { { "midnight", 0 }, { "elevenses", 11 }, { "noon", 12 }, { "fika", 15 }, { "teatime", 16 } };
    for (size_t i = 0; i < COUNT_OF(hours); i++) {
        if (!moment->second_of_day.set && skip(cursor, hours[i].name)) {
            moment->second_of_day = maybe_of(hours[i].hour * 3600);
            return true;
        }
    }
    if (moment->days_from_today.set || moment->day.set)
        return false;
    if (skip(cursor, "today"))
        moment->days_from_today = maybe_of(0);
    else if (skip(cursor, "tomorrow"))
        moment->days_from_today = maybe_of(1);
    return moment->days_from_today.set;
}

static bool read_clock(const char **cursor, struct moment *moment)
{
    uint64_t hour, minute, second = 0;
    if (moment->second_of_day.set || !number_scan(cursor, 23, &hour) || !skip(cursor, ":") ||
        !number_scan(cursor, 59, &minute) || (skip(cursor, ":") && !number_scan(cursor, 59, &second)))
        return false;
    *cursor += strspn(*cursor, " ");
    bool afternoon = skip(cursor, "pm");
    if (afternoon || skip(cursor, "am")) {
        if (hour > 12)
            return false;
        hour = hour % 12 + (afternoon ? 12 : 0);
    }
    moment->second_of_day = maybe_of((int64_t)(hour * 3600 + minute * 60 + second));
    return true;
}

static bool read_part(const char **cursor, struct maybe *part)
{
    uint64_t value;
    if (!number_scan(cursor, 9999, &value))
        return false;
    *part = maybe_of((int64_t)value);
    return true;
}

static struct maybe take_two_digits(const char **cursor)
{
    const char *digits = *cursor;
    *cursor += 2;
    return maybe_of((digits[0] - '0') * 10 + (digits[1] - '0'));
}

static bool read_date(const char **cursor, size_t digits, struct moment *moment)
{
    char mark[] = { (*cursor)[digits], '\0' };
    if (moment->days_from_today.set || moment->day.set)
        return false;
    /* In MMDD-HH:MM the number after the dash ends at a colon. */
    if (digits == 4 && *mark == '-' && (*cursor)[5 + strspn(*cursor + 5, "0123456789")] == '-')
        return read_part(cursor, &moment->year) && skip(cursor, "-") && read_part(cursor, &moment->month) &&
               skip(cursor, "-") && read_part(cursor, &moment->day);
    if (*mark == '/' || *mark == '.')
        return read_part(cursor, &moment->month) && skip(cursor, mark) && read_part(cursor, &moment->day) &&
               (!skip(cursor, mark) || read_part(cursor, &moment->year));
    if (digits != 4 && digits != 6)
        return false;
    moment->month = take_two_digits(cursor);
    moment->day = take_two_digits(cursor);
    if (digits == 6)
        moment->year = take_two_digits(cursor);
    return true;
}

static bool read_moment(const char *cursor, struct moment *moment)
{
    do {
        size_t digits = strspn(cursor, "0123456789");
        bool read = digits == 0             ? read_word(&cursor, moment)
                    : cursor[digits] == ':' ? read_clock(&cursor, moment)
                                            : read_date(&cursor, digits, moment);
        if (!read)
            return false;
        cursor += strspn(cursor, " -");
        if (*cursor == 'T' && isdigit((unsigned char)cursor[1]))
            cursor++;
    } while (*cursor);
    return true;
}

/* Returns the Unix time of that second on that date, and leaves `date` normalised. */
static int64_t local_time_on(struct tm *date, int64_t second_of_day)
{
    date->tm_hour = (int)(second_of_day / 3600);
    date->tm_min = (int)(second_of_day / 60 % 60);
    date->tm_sec = (int)(second_of_day % 60);
    date->tm_isdst = -1;
    return mktime(date);
}

static bool resolve(const struct moment *moment, time_t now_s, bool prefer_past, int64_t *when_s)
{
    struct tm date;
    if (!localtime_r(&now_s, &date))
        return false;
    int64_t second = maybe_or(moment->second_of_day, 0);
    bool earlier_today = second < date.tm_hour * 3600 + date.tm_min * 60 + date.tm_sec;
    if (!moment->day.set) {
        date.tm_mday += (int)maybe_or(moment->days_from_today, earlier_today && !prefer_past);
        *when_s = local_time_on(&date, second);
        return true;
    }

    int month = (int)moment->month.value - 1, day = (int)moment->day.value;
    int order = month != date.tm_mon ? COMPARE(month, date.tm_mon) : COMPARE(day, date.tm_mday);
    if (moment->year.set)
        date.tm_year = (int)moment->year.value + (moment->year.value < 100 ? 2000 : 0) - 1900;
    else if (prefer_past)
        date.tm_year -= order > 0;
    else
        date.tm_year += order < 0 || (order == 0 && earlier_today);
    date.tm_mon = month;
    date.tm_mday = day;
    *when_s = local_time_on(&date, second);
    return date.tm_mon == month && date.tm_mday == day;
}

bool timestamp_parse(const char *text, int64_t now_s, bool prefer_past, int64_t *when_s, struct error *err)
{
    const char *offset = text_after_nocase(text, "now");
    struct moment moment = { 0 };
    int64_t offset_s;
    if (offset && read_offset(offset, &offset_s)) {
        *when_s = now_s + offset_s;
        return true;
    }
    if (!offset && read_moment(text, &moment) && resolve(&moment, now_s, prefer_past, when_s))
        return true;
    return error_set(
        err, ERR_SYNTAX,
        "'%s' is not a point in time; write it like 2030-01-31T16:00, 16:00, tomorrow or now+2hours", text);
}
