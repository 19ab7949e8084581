/* number.h: strict parsing of whole numbers, and struct maybe, a number that may be absent. */
#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <sys/param.h> /* MIN and MAX */

struct maybe {
    bool set;
    int64_t value;
};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline struct maybe maybe_of(int64_t value)
{
    return (struct maybe){ true, value };
}

static inline int64_t maybe_or(struct maybe maybe, int64_t otherwise)
{
    return maybe.set ? maybe.value : otherwise;
}

/* Returns the smaller of the values that are set. The result is unset only if both are. */
static inline struct maybe maybe_min(struct maybe a, struct maybe b)
{
    return a.set && (!b.set || a.value < b.value) ? a : b;
}

/* Reads the digits at *cursor and moves past them. Returns false if there are no digits, or if the number
 * exceeds `max`. */
bool number_scan(const char **cursor, uint64_t max, uint64_t *value);
/* For these three, the whole text must be the number. No space is allowed, and only number_parse_i64 allows a
 * sign. */
bool number_parse_u64(const char *text, uint64_t *value);
bool number_parse_u32(const char *text, uint32_t *value);
bool number_parse_i64(const char *text, int64_t *value);
/* The product saturates at UINT64_MAX, so that an absurd request is refused, and does not wrap around to a
 * small one. */
uint64_t number_multiply(uint64_t a, uint64_t b);
uint64_t number_divide_up(uint64_t a, uint64_t b);
