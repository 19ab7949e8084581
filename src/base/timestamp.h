/* timestamp.h: points in time as users write them, in the local time zone. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Reads "now[{+|-}COUNT[UNIT]]", or a date, a time of day, or both:
 *
 *   dates  YYYY-MM-DD, MM/DD[/YY], MM.DD[.YY], MMDD[YY], today, tomorrow
 *   times  HH:MM[:SS] [AM|PM], midnight, elevenses, noon, fika, teatime
 *
 * A missing day or year is chosen to give the next such time in the future. With `prefer_past`, a missing day
 * is today, and a missing year is the latest in which the date is not after today. */
bool timestamp_parse(const char *text, int64_t now_s, bool prefer_past, int64_t *when_s, struct error *err);
