/* number.h: strict reading of whole numbers, and numbers that may be absent. */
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

/* Reads the digits at *cursor and moves past them. False if there are none, or they exceed `most`. */
bool number_scan(const char **cursor, uint64_t max, uint64_t *value);
/* The whole text must be the number: no space, and no sign but for the signed one. */
bool number_parse_u64(const char *text, uint64_t *value);
bool number_parse_u32(const char *text, uint32_t *value);
bool number_parse_i64(const char *text, int64_t *value);
/* Stops at UINT64_MAX, so that an absurd request is refused rather than wrapped into a small one. */
uint64_t number_multiply(uint64_t a, uint64_t b);
uint64_t number_divide_up(uint64_t a, uint64_t b);
