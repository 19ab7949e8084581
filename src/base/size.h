/* size.h: amounts of memory and disk. Units are powers of 1024. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

/* Reads text such as "300", "1.5G", "2gb" or "2GiB". A number with no unit is multiplied by `unit_bytes`.
 * Fractions of a byte round up. */
bool size_parse(const char *text, uint64_t unit_bytes, uint64_t *bytes, struct error *err);
/* As size_parse, but a number with no unit counts bytes, and "k", "m" and "g" in lower case are powers of
 * 1000. */
bool size_parse_grid_engine(const char *text, uint64_t *bytes, struct error *err);
/* Formats the size in the largest unit, from M up, that divides it exactly: "3000M", "2G". A part of a MiB
 * rounds up. */
struct short_text size_text(uint64_t bytes);
