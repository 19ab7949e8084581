#include "model/money.h"

#include "base/number.h"

#define MILLION UINT64_C(1000000)

bool money_parse(const char *text, uint64_t *millionths, struct error *err)
{
    const char *at = text;
    uint64_t whole = 0;
    bool readable = number_scan(&at, 1000 * MILLION, &whole);
    *millionths = whole * MILLION;
    if (readable && *at == '.') {
        at++;
        for (uint64_t place = MILLION / 10; place && *at >= '0' && *at <= '9'; place /= 10)
            *millionths += place * (uint64_t)(*at++ - '0');
    }
    return (readable && !*at) ||
           error_set(err, ERR_SYNTAX,
                     "cannot read \"%.40s\"; write an amount such as 0.35, with no currency and at most six "
                     "decimals",
                     text);
}

double money_units(uint64_t millionths)
{
    return (double)millionths / (double)MILLION;
}

uint64_t money_for_time(uint64_t price, int64_t ms)
{
    return (uint64_t)MIN((double)price * (double)MAX(ms, 0) / 3.6e6, 1e18);
}
