/* size.h: amounts of memory and disk. Units are powers of 1024. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

/* Reads "300", "1.5G", "2gb" or "2GiB". A bare number counts `unit_bytes`. Fractions round up. */
bool size_parse(const char *text, uint64_t unit_bytes, uint64_t *bytes, struct error *err);
/* The same, but a bare number counts bytes, and "k", "m" and "g" in small letters are powers of 1000. */
bool size_parse_grid_engine(const char *text, uint64_t *bytes, struct error *err);
/* In the largest unit, from M up, that divides it: "3000M", "2G". Less than a MiB rounds up. */
struct short_text size_text(uint64_t bytes);
