/* money.h: handles amounts of money, in millionths of whatever currency the site uses. A price is the amount
 * for one hour. */
#pragma once

#include "base/error.h"

#include <stdint.h>

bool money_parse(const char *text, uint64_t *millionths, struct error *err);
double money_units(uint64_t millionths);
uint64_t money_for_time(uint64_t price, int64_t ms);
