#include "base/duration.h"

#include "base/number.h"

enum {
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR,
};

static bool scan(const char *at, uint64_t *seconds)
{
    uint64_t days = 0, parts[3] = { 0 };
    size_t count = 1;
    if (!number_scan(&at, UINT32_MAX, &parts[0]))
        return false;
    bool has_days = *at == '-';
    if (has_days && (days = parts[0], at++, !number_scan(&at, UINT32_MAX, &parts[0])))
        return false;
    for (; count < COUNT_OF(parts) && *at == ':'; count++) {
        if (at++, !number_scan(&at, UINT32_MAX, &parts[count]))
            return false;
    }
    if (has_days || count == 3)
        *seconds = days * DAY + parts[0] * HOUR + parts[1] * MINUTE + parts[2];
    else
        *seconds = parts[0] * MINUTE + parts[1];
    return !*at;
}

bool duration_parse(const char *text, int64_t *seconds, struct error *err)
{
    uint64_t total = DURATION_UNLIMITED;
    bool endless =
        text_equal_nocase(text, "unlimited") || text_equal_nocase(text, "infinite") || text_equal(text, "-1");
    if (!endless && !scan(text, &total))
        return error_set(
            err, ERR_SYNTAX,
            "cannot read the time \"%.40s\"; write minutes (90), hours:minutes:seconds (1:30:00) or "
            "days-hours (2-12)",
            text);
    *seconds = (int64_t)MIN(total, DURATION_UNLIMITED);
    return true;
}

bool duration_parse_limit(const char *text, int64_t *seconds, struct error *err)
{
    if (!duration_parse(text, seconds, err))
        return false;
    *seconds =
        *seconds ? MIN((*seconds + MINUTE - 1) / MINUTE * MINUTE, DURATION_UNLIMITED) : DURATION_UNLIMITED;
    return true;
}

static struct short_text format(int64_t total, bool padded)
{
    if (total >= DURATION_UNLIMITED)
        return (struct short_text){ "UNLIMITED" };
    total = MAX(total, 0);
    int hours = (int)(total % DAY / HOUR), minutes = (int)(total % HOUR / MINUTE),
        seconds = (int)(total % MINUTE);
    if (total >= DAY)
        return short_text_printf("%" PRId64 "-%02d:%02d:%02d", total / DAY, hours, minutes, seconds);
    if (padded || hours)
        return short_text_printf("%0*d:%02d:%02d", padded ? 2 : 1, hours, minutes, seconds);
    return short_text_printf("%d:%02d", minutes, seconds);
}

struct short_text duration_text(int64_t seconds)
{
    return format(seconds, false);
}

struct short_text duration_padded_text(int64_t seconds)
{
    return format(seconds, true);
}
