#include "base/number.h"

bool number_scan(const char **cursor, uint64_t max, uint64_t *value)
{
    const char *at = *cursor;
    uint64_t sum = 0;
    for (; *at >= '0' && *at <= '9'; at++) {
        if (__builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, *at - '0', &sum))
            return false;
    }
    if (at == *cursor || sum > max)
        return false;
    *cursor = at;
    *value = sum;
    return true;
}

bool number_parse_u64(const char *text, uint64_t *value)
{
    return number_scan(&text, UINT64_MAX, value) && !*text;
}

bool number_parse_u32(const char *text, uint32_t *value)
{
    uint64_t wide;
    if (!number_scan(&text, UINT32_MAX, &wide) || *text)
        return false;
    *value = (uint32_t)wide;
    return true;
}

bool number_parse_i64(const char *text, int64_t *value)
{
    bool negative = *text == '-';
    text += negative || *text == '+';
    uint64_t magnitude;
    if (!number_scan(&text, INT64_MAX, &magnitude) || *text)
        return false;
    *value = negative ? -(int64_t)magnitude : (int64_t)magnitude;
    return true;
}

uint64_t number_multiply(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

uint64_t number_divide_up(uint64_t a, uint64_t b)
{
    return a / b + (a % b != 0);
}
