/* signal_name.h: the names of signals. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Returns a name such as "USR1", or NULL for a number that has none, such as a real-time signal's. */
const char *signal_name_of(uint32_t number);
/* Reads a name such as "USR1" or "SIGUSR1", in upper or lower case, or a number above 0. */
bool signal_name_parse(const char *text, uint32_t *number, struct error *err);
