/* signal_name.h: parsing the name of a signal. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Reads a name such as "USR1" or "SIGUSR1", in upper or lower case, or a number above 0. */
bool signal_name_parse(const char *text, uint32_t *number, struct error *err);
