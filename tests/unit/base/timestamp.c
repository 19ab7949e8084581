/* These tests cover parsing points in time. */
#include "base/timestamp.h"

#include "base/text.h"
#include "unit.h"

#include <time.h>

/* The tests take the time to be 2030-06-15T13:30:00 in UTC. */
#define NOW_S INT64_C(1907760600)

static struct short_text read_in(const char *zone, const char *text, bool prefer_past)
{
    setenv("TZ", zone, 1);
    tzset();
    struct short_text shown = { "refused" };
    struct error err;
    struct tm date;
    int64_t when_s;
    if (timestamp_parse(text, NOW_S, prefer_past, &when_s, &err))
        strftime(shown.text, sizeof shown.text, "%FT%T", gmtime_r(&(time_t){ when_s }, &date));
    return shown;
}

#define assert_reads(written, expected) assert_string_equal(read_in("UTC0", written, false).text, expected)
#define assert_reads_past(written, expected) \
    assert_string_equal(read_in("UTC0", written, true).text, expected)

TEST(an_offset_from_now_counts_seconds_unless_it_has_a_unit)
{
    assert_reads("now", "2030-06-15T13:30:00");
    assert_reads("now+2", "2030-06-15T13:30:02");
    assert_reads("now-10minutes", "2030-06-15T13:20:00");
    assert_reads("NOW+1hour", "2030-06-15T14:30:00");
    assert_reads("now+2weeks", "2030-06-29T13:30:00");
}

TEST(a_time_of_day_that_has_passed_means_tomorrow)
{
    assert_reads("teatime", "2030-06-15T16:00:00");
    assert_reads("noon", "2030-06-16T12:00:00");
    assert_reads("2:05:09 PM", "2030-06-15T14:05:09");
    assert_reads("12:10am", "2030-06-16T00:10:00");
    assert_reads_past("noon", "2030-06-15T12:00:00");
}

TEST(a_date_has_several_forms_and_may_have_a_time)
{
    assert_reads("2035-03-04", "2035-03-04T00:00:00");
    assert_reads("2035-03-04T05:06:07", "2035-03-04T05:06:07");
    assert_reads("030435", "2035-03-04T00:00:00");
    assert_reads("03/04/35-05:06", "2035-03-04T05:06:00");
    assert_reads("0704-05:06", "2030-07-04T05:06:00");
    assert_reads("today", "2030-06-15T00:00:00");
    assert_reads("tomorrow noon", "2030-06-16T12:00:00");
}

TEST(a_missing_year_is_the_nearest_in_the_direction_asked)
{
    assert_reads("03/04", "2031-03-04T00:00:00");
    assert_reads_past("03/04", "2030-03-04T00:00:00");
    assert_reads("1224", "2030-12-24T00:00:00");
    assert_reads_past("1224", "2029-12-24T00:00:00");
}

TEST(a_date_uses_the_offset_from_utc_that_holds_on_it)
{
    const char *zone = "CET-1CEST,M3.5.0,M10.5.0/3";
    assert_string_equal(read_in(zone, "2030-07-01T12:00", false).text, "2030-07-01T10:00:00");
    assert_string_equal(read_in(zone, "2030-12-01T12:00", false).text, "2030-12-01T11:00:00");
}

TEST(points_in_time_that_do_not_exist_are_refused)
{
    const char *texts[] = {
        "",           "soon",  "now+", "now+2fortnights", "25:00",     "13:00pm",
        "2030-02-30", "13/01", "123",  "2030-",           "noon noon", "today 2030-01-01"
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_reads(texts[i], "refused");
}
