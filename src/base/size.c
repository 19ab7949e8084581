#include "base/size.h"

#include "base/number.h"

#include <ctype.h>
#include <string.h>

static const char units[] = "KMGTP";

static bool scan_unit(const char *text, bool small_is_decimal, uint64_t *unit_bytes)
{
    if (!*text)
        return true;
    if (text_equal_nocase(text, "b")) {
        *unit_bytes = 1;
        return true;
    }
    const char *unit = strchr(units, toupper((unsigned char)*text));
    if (!unit)
        return false;
    bool decimal =
        small_is_decimal && islower((unsigned char)*text) && tolower((unsigned char)text[1]) != 'i';
    *unit_bytes = 1;
    for (const char *step = units; step <= unit; step++)
        *unit_bytes *= decimal ? 1000 : KIB;
    return !text[1] || text_equal_nocase(text + 1, "b") || text_equal_nocase(text + 1, "ib");
}

static bool parse(const char *text, uint64_t unit_bytes, bool small_is_decimal, uint64_t *bytes,
                  struct error *err)
{
    const char *at = text;
    uint64_t whole = 0;
    double fraction = 0, place = 1;
    bool readable = number_scan(&at, UINT64_MAX, &whole);
    if (readable && *at == '.') {
        for (readable = false, at++; isdigit((unsigned char)*at); at++, readable = true)
            fraction += (*at - '0') / (place *= 10);
    }
    if (!readable || !scan_unit(at, small_is_decimal, &unit_bytes))
        return error_set(err, ERR_SYNTAX, "cannot read the size \"%.40s\"; write it as 500M, 1.5G or 2T",
                         text);
    if (number_multiply(whole, unit_bytes) > INT64_MAX / 2)
        return error_set(err, ERR_TOO_LARGE, "the size %.40s is more than any machine has; check its unit",
                         text);
    *bytes = whole * unit_bytes + (uint64_t)(fraction * (double)unit_bytes + 0.999);
    return true;
}

bool size_parse(const char *text, uint64_t unit_bytes, uint64_t *bytes, struct error *err)
{
    return parse(text, unit_bytes, false, bytes, err);
}

bool size_parse_grid_engine(const char *text, uint64_t *bytes, struct error *err)
{
    return parse(text, 1, true, bytes, err);
}

struct short_text size_text(uint64_t bytes)
{
    uint64_t amount = number_divide_up(bytes, MIB);
    const char *unit = strchr(units, 'M');
    for (; amount && amount % 1024 == 0 && unit[1]; unit++)
        amount /= 1024;
    return short_text_printf("%" PRIu64 "%.*s", amount, amount != 0, unit);
}
